"""Tables in pandas, values on the image's grid, and the animation."""

from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from myotag import InputError
from myotag.heart import AHA_SEGMENTS
from myotag.report.animation import PANEL_PX
from tests.exams import clinical, clinical_result


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    clinical_result().save(folder, export=["maps", "animation"], report=False)
    return folder


def test_a_data_frame_has_the_files_numbers_and_real_truth_values(saved):
    result = clinical_result()
    row, segments = result.table(), result.table("heart-segments")
    assert row["gls"].item() == pd.read_csv(saved / "heart.csv")["gls"].item()
    assert row["gls_error"].item() == pytest.approx(result.measures["gls"].error)
    assert (tuple(segments["segment"]), segments["aha_segment"].tolist()) == (AHA_SEGMENTS, [*range(1, 18)])
    assert segments["level"].value_counts().to_dict() == {"basal": 6, "mid": 6, "apical": 4, "apex": 1}
    sound = segments[segments["peak_ecc_trusted"]]
    misses = sound["peak_ecc"] - clinical().truth.peaks("ecc")[sound["aha_segment"]]
    assert len(sound) > 14
    assert (misses.abs() < sound["peak_ecc_error"]).mean() > 0.85
    with pytest.raises(InputError, match="peaks-heart"):
        result.table("segments")


@pytest.mark.parametrize("index", [1, 3])
def test_displacements_on_the_grid_are_the_true_ones(index):
    result, scan = clinical_result(), (*clinical().phantoms, *clinical().long_axis)[index]
    end, spacing = result.views[index].systolic_frame, scan.slice.spacing_mm
    for on_reference in (True, False):
        maps = result.maps(index, on_reference=on_reference)
        known = np.isfinite(maps["dx_mm"][end])
        myocardium = result.labels(index)[0 if on_reference else end] == 2
        assert not (known & ~myocardium).any()
        assert known.sum() > 0.9 * myocardium.sum()
        shifts = np.c_[maps["dx_mm"][end][known], maps["dy_mm"][end][known]]
        starts = np.argwhere(known)[:, ::-1] * spacing - (0 if on_reference else shifts)
        assert np.median(np.linalg.norm(scan.track(starts)[end] - starts - shifts, axis=1)) < 0.5
    measure = result.views[index].strain.measures[0]
    mean = result.views[index].strain.curve(measure, layer="wall")[end]
    assert np.nanmean(result.maps(index, on_reference=True)[measure][end]) == pytest.approx(mean, abs=0.005)


def test_lost_tags_leave_a_hole_and_a_view_without_strain_has_no_maps():
    result, view = clinical_result(), clinical_result().slices[0]
    lost = replace(view, motion=replace(view.motion, quality=0 * view.motion.quality))
    result = result.with_views([lost, replace(view, strain=None), *result.views[2:]])
    maps = result.maps(0)
    assert np.isnan(maps["ecc"]).all()
    assert np.nanmax(maps["confidence"]) == 0
    with pytest.raises(InputError, match="no strain"):
        result.maps(1)


@pytest.mark.parametrize(
    ("name", "ending", "slot", "index"), [("ecc", "", 2, 2), ("ell", "-long-axis-1", 0, 4)]
)
def test_a_map_lies_on_its_labels(saved, name, ending, slot, index):
    image, labels = (
        nib.load(saved / "maps" / f"{name}{ending}.nii.gz"),
        nib.load(saved / f"labels{ending}.nii.gz"),
    )
    assert (image.shape, image.header.get_zooms()) == (labels.shape, labels.header.get_zooms())
    assert np.array_equal(image.affine, labels.affine)
    assert b"green-lagrange" in image.header["descrip"].item()
    values = np.asarray(image.dataobj)
    assert set(np.asarray(labels.dataobj)[np.isfinite(values)]) == {2}
    assert np.array_equal(values[:, :, slot].T, clinical_result().maps(index)[name], equal_nan=True)


def test_the_animation_loops_and_turns_blue_in_systole(saved):
    with Image.open(saved / "animation.gif") as film:
        assert (film.n_frames, film.info["loop"], film.width) == (12, 0, 3 * PANEL_PX)
        blue = []
        for frame in (0, clinical_result().slices[1].systolic_frame):
            film.seek(frame)
            colours = np.asarray(film.convert("RGB"), int)[:PANEL_PX]
            blue.append(np.mean(colours[..., 2] - colours[..., 0] > 50))
    assert blue[0] == 0 < 0.05 < blue[1]
