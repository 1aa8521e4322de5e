from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import myotag
from myotag import Study
from myotag.checks.stack import order_reasons
from myotag.core.options import Options
from myotag.segmentation.shape.control_points import circles
from myotag.simulation import simulate_study
from tests.studies import SHORT_PROTOCOL, SMALL_VIEW, three_slices


@cache
def amrg(data):
    return myotag.load(data / "tagged/amrg/short-axis")


def stored(cines, order=None, change=lambda frames: frames):
    """Other pixels, under the same geometry."""
    sources = cines if order is None else [cines[index] for index in order]
    pairs = zip(cines, sources, strict=True)
    return Study(
        tuple(replace(own, frames=np.ascontiguousarray(change(other.frames))) for own, other in pairs)
    )


def codes(result):
    """What every slice with strain is doubted for."""
    return set.intersection(
        *({reason.code for reason in view.reasons} for view in result.slices if view.strain)
    )


@pytest.fixture(params=["simulated", "real"])
def cines(request):
    if request.param == "simulated":
        return three_slices().study.slices
    return amrg(request.getfixturevalue("data")).slices[4:11:3]


@pytest.mark.parametrize(
    ("order", "code"),
    [([2, 1, 0], "slices-reversed"), ([0, 2, 1], "slices-out-of-order"), ([1, 0, 2], "slices-out-of-order")],
)
def test_slices_in_another_order_are_flagged_and_give_no_twist(cines, order, code):
    result = myotag.analyze(stored(cines, order))
    assert code in codes(result)
    assert result.twist is None
    assert not any(view.layout.level for view in result.slices)


@pytest.mark.parametrize("change", [np.fliplr, lambda frames: frames[..., ::-1]], ids=["rows", "columns"])
def test_mirrored_pixels_are_flagged(cines, change):
    assert codes(myotag.analyze(stored(cines, change=change))) & {"mirrored", "twists-backwards"}


def test_mirrored_pixels_come_right_once_the_view_is_given(cines):
    result = myotag.analyze(
        stored(cines, change=lambda frames: frames[..., ::-1]), seen_from_apex=False, base_first=True
    )
    assert not codes(result)
    assert result.twist.peak_deg == pytest.approx(myotag.analyze(Study(cines)).twist.peak_deg, abs=1)


@pytest.mark.parametrize(("step_mm", "flagged"), [(0.1, False), (1.5, True)])
def test_pictures_alone_do_not_put_rings_of_one_width_out_of_order(step_mm, flagged):
    order = [0, 1, 3, 2, 4, 5]
    first, last = np.random.default_rng(0).random((2, 1, 48, 48), np.float32)
    cine = replace(three_slices().study.slices[0], plane=None, times_ms=None)
    study = Study(tuple(replace(cine, frames=first + (last - first) * place / 5) for place in order))
    walls = [circles(np.zeros(2), 20, 32 - step_mm * place) for place in order]
    assert bool(order_reasons(study, walls, [None] * 6, Options())) == flagged


def test_slices_sorted_as_text_are_flagged(data):
    order = [int(name) - 1 for name in sorted(map(str, range(1, 16)))]
    result = myotag.analyze(stored(amrg(data).slices, order))
    assert "slices-out-of-order" in codes(result)
    assert result.twist is None


@pytest.mark.parametrize("chosen", [(4, 5, 6), (6, 7, 8), (8, 9, 10), (4, 6), (4, 5, 6, 7, 8)])
def test_real_slices_that_span_too_little_keep_their_strain_but_get_no_level_or_twist(data, chosen):
    result = myotag.analyze(Study(tuple(amrg(data).slices[index] for index in chosen)))
    assert all(
        view.status == "ok" and view.peak_ecc < -0.15 and not view.layout.level for view in result.slices
    )
    assert result.twist is None


def test_neighbouring_slices_of_a_phantom_get_no_level_or_twist():
    stack = simulate_study(1, slices=13, protocol=replace(SHORT_PROTOCOL, frames=8), view=SMALL_VIEW)
    result = myotag.analyze(Study(stack.study.slices[3:6]))
    assert [view.layout.level for view in result.slices] == [None] * 3
    assert result.twist is None


def test_a_mid_and_an_apical_slice_give_no_twist():
    assert myotag.analyze(Study(three_slices().study.slices[1:])).twist is None
