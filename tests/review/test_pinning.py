from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myotag.core.errors import InputError
from myotag.correction import Correction, Pin
from myotag.review.edits import SliceEditor
from myotag.segmentation.model import load_model
from myotag.segmentation.spokes import spoke_radii
from myotag.segmentation.validity import is_valid
from tests.report.results import bare
from tests.review.hand import FAULTS, correct, spoiled
from tests.studies import one_slice


@pytest.fixture(scope="module")
def editor():
    return SliceEditor(bare(), 0, load_model())


def pulled(editor, correction, pin, outward_mm):
    pair = (correction.drawing or bare().slices[0].segmentation).walls[pin.frame]
    spoke = pair.points[pin.point] - pair.center
    to_mm = pair.points[pin.point] + outward_mm * spoke / np.linalg.norm(spoke)
    return editor.carry(editor.pin(correction, pin, tuple(to_mm)))


def growth_mm(correction):
    """Shape (frames, contour, spokes)."""
    pairs = zip(correction.drawing.walls, bare().slices[0].contours, strict=True)
    return np.array([spoke_radii(new, old.center) - spoke_radii(old, old.center) for new, old in pairs])


@pytest.mark.parametrize("fault", FAULTS)
def test_five_pins_restore_a_wrong_result(fault):
    scores = correct(spoiled(bare(), fault, 1.0), one_slice().phantoms[0], load_model(), 5)
    assert scores[0] < 0.8
    assert scores[-1] >= 0.85


def test_pin_against_the_image_reaches_every_frame_and_spares_the_far_side(editor):
    growth = growth_mm(pulled(editor, Correction(), Pin(3, 16), 5.0))
    assert growth[:, 1, 0].min() > 2
    assert np.abs(growth[:, :, 18:31]).max() < 1.5


def test_pin_that_mends_one_frame_leaves_the_right_ones():
    (right,), (wrong,) = bare().slices, spoiled(bare(), "too large", 0.0).slices
    mixed = replace(
        bare(),
        slices=(
            replace(
                right,
                segmentation=replace(
                    right.segmentation, walls=(*right.contours[:4], wrong.contours[4], *right.contours[5:])
                ),
            ),
        ),
    )
    editor = SliceEditor(mixed, 0, load_model())
    mended = editor.carry(editor.pin(Correction(), Pin(4, 16), tuple(right.contours[4].points[16])))
    # Copying the move to them would put them 5 mm off.
    assert np.delete(np.abs(growth_mm(mended)), 4, axis=0).mean(axis=(1, 2)).max() < 1.25


def test_later_pin_on_another_frame_keeps_the_earlier_correction(editor):
    first = pulled(editor, Correction(), Pin(1, 16), 5.0)
    second = pulled(editor, first, Pin(5, 28), 3.0)
    np.testing.assert_array_equal(second.drawing.walls[1].points[16], first.drawing.walls[1].points[16])
    assert growth_mm(second)[:, 1, 0].min() > 2


offsets = st.floats(-14, 14)


@given(st.lists(st.tuples(st.integers(0, 39), offsets, offsets), min_size=1, max_size=3))
def test_pins_lie_where_they_were_put_and_contours_never_cross(editor, drags):
    correction, placed = Correction(), {}
    for point, *offset in drags:
        to_mm = tuple(bare().slices[0].contours[2].points[point] + offset)
        try:
            correction = editor.pin(correction, Pin(2, point), to_mm)
        except InputError:
            assert placed, "only another pin can stand in the way"
            continue
        placed[point], points = to_mm, correction.drawing.walls[2].points
        assert is_valid(points)
        np.testing.assert_array_equal(points[list(placed)], list(placed.values()))


def test_releasing_the_last_pin_gives_back_the_automatic_contours(editor):
    assert editor.release(pulled(editor, Correction(), Pin(1, 3), 2.0), Pin(1, 3)).drawing is None
