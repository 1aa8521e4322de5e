from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag.review.session import Session
from tests.review.hand import drag_point
from tests.sizes import HEARTS, sized
from tests.studies import analyzed, three_slices, wall_dice
from tests.test_analysis import true_peak_ecc


@pytest.mark.parametrize("factor", [0.1, 1 / 3, 0.6, 1.3])
def test_the_same_pixels_give_the_same_result_at_any_spacing(factor):
    result = myotag.analyze(three_slices().study.scaled(factor))
    for view, adult in zip(result.slices, analyzed().slices, strict=True):
        assert (view.status, view.layout.level) == (adult.status, adult.layout.level)
        assert view.peak_ecc == pytest.approx(adult.peak_ecc, abs=1e-3)
        assert view.wall.points == pytest.approx(factor * adult.wall.points, abs=0.1 * factor)


@pytest.mark.parametrize("factor", [0.1, 1.3])
def test_real_pixels_give_the_same_result_at_any_spacing(data, factor):
    study = myotag.load(data / "tagged/ndm/images/apical.nii.gz")
    (view,), (own,) = myotag.analyze(study.scaled(factor)).slices, myotag.analyze(study).slices
    assert (view.status, view.peak_ecc) == (own.status, pytest.approx(own.peak_ecc, abs=1e-3))


@pytest.mark.parametrize("name", ["mouse", "rat", "child", "giant"])
def test_hearts_of_other_sizes_are_outlined_and_tracked(name):
    study, phantom = sized(HEARTS[name], 1, frames=12)
    result = myotag.analyze(study)
    assert wall_dice(result.labels(0), phantom.labels).mean() > 0.85
    assert result.slices[0].peak_ecc == pytest.approx(true_peak_ecc(phantom), abs=0.02)
    assert not result.slices[0].notes


@pytest.mark.parametrize("folder", ["0047", "0061"])
def test_a_cell_of_the_grid_is_not_taken_for_a_small_heart(data, folder):
    (cine,) = myotag.load(data / "tagged/amrg/short-axis" / folder).slices
    (view,) = myotag.segment(myotag.Study((replace(cine, plane=None),))).views
    assert view.status == myotag.Status.NO_VENTRICLE


def test_a_childs_mid_wall_is_not_drawn_out_like_an_apex():
    pairs = [sized(HEARTS["child"], seed, frames=12) for seed in (100, 101, 102)]
    errors = [myotag.analyze(study).slices[0].peak_ecc - true_peak_ecc(phantom) for study, phantom in pairs]
    assert abs(sum(errors) / 3) < 0.011


def test_a_given_size_outranks_the_one_found():
    study, _ = sized(HEARTS["mouse"], 1, frames=12)
    assert myotag.segment(study, heart_size=6.5).slices[0].contours
    assert not myotag.segment(study, heart_size=65).slices[0].contours
    with pytest.raises(myotag.InputError, match="heart_size"):
        myotag.segment(study, heart_size=-1)


def test_pixels_that_were_interpolated_threefold_give_the_same_strain():
    from scipy.ndimage import zoom

    cine = three_slices().study.slices[1]
    fine = replace(cine, frames=zoom(cine.frames, (1, 3, 3), grid_mode=True, mode="nearest"))
    study = myotag.Study((replace(fine, spacing_mm=tuple(np.divide(cine.spacing_mm, 3))),))
    assert myotag.analyze(study).slices[0].peak_ecc == pytest.approx(analyzed().slices[1].peak_ecc, abs=0.008)


def test_a_pin_does_in_a_mouse_what_it_does_in_a_person(tmp_path):
    walls = []
    for factor in (1, 0.1):
        result = myotag.analyze(three_slices().study.scaled(factor)).save(tmp_path / str(factor))
        to_mm = tuple(result.slices[1].wall.points[16] + [4 * factor, 0])
        drag_point(Session(tmp_path / str(factor)), 1, to_mm)
        walls.append(Session(tmp_path / str(factor)).result().slices[1].contours[5].points / factor)
    assert walls[1] == pytest.approx(walls[0], abs=0.2)
