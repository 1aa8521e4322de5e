import numpy as np
import pytest

from myotag.io import load, survey
from myotag.measures.orientation import lay_out_segments
from myotag.measures.strain import measure_strain
from myotag.motion import track
from myotag.simulation import Protocol, Tagging, View, simulate_study
from myotag.tags import find_tags
from tests.io.exports import SPACING, TIMES, X_AXIS, Y_AXIS, cine, save, tagged

ALONG_X, ALONG_Y = tagged(1, angles=[0]), tagged(2, angles=[90])
OPPOSITE_X, OPPOSITE_Y = tagged(3, angles=[0], sign=-1), tagged(4, angles=[90], sign=-1)


def series(*sequences):
    return [image for number, frames in enumerate(sequences, 1) for image in cine(frames, number=number)]


def test_line_tags_in_two_directions_become_one_slice_that_shows_a_grid(tmp_path):
    found = survey(save(tmp_path, series(ALONG_X, ALONG_Y)))
    (part,) = found.study.slices
    np.testing.assert_array_equal(part.tag_sources, [ALONG_X, ALONG_Y])
    assert len(find_tags(load(part.frames, spacing=SPACING).slices[0]).wave_vectors) == 2
    assert all("line-tagged pair" in finding.verdict for finding in found.findings)


def test_a_line_pair_with_rows_and_columns_swapped_is_put_on_one_grid(tmp_path):
    swapped = cine(ALONG_Y.swapaxes(1, 2).copy(), number=2, spacing=SPACING[::-1], axes=(Y_AXIS, X_AXIS))
    (part,) = load(save(tmp_path, cine(ALONG_X) + swapped)).slices
    np.testing.assert_allclose(part.tag_sources[1], ALONG_Y, atol=0.1)


def test_line_tags_in_one_direction_twice_are_a_repeat(tmp_path):
    again = tagged(5, angles=[0])
    (part,) = load(save(tmp_path, series(ALONG_X, again))).slices
    assert part.tag_sources == ()
    np.testing.assert_array_equal(part.frames, again)


@pytest.mark.parametrize("numbering", ["two series", "one after the other", "interleaved"])
def test_a_complementary_pair_is_subtracted(tmp_path, numbering):
    images = series(ALONG_X, OPPOSITE_X)
    for n, image in enumerate(images if numbering != "two series" else []):
        image.SeriesNumber, image.SeriesInstanceUID = 1, "1.9"
        image.InstanceNumber = 2 * (n % 5) + n // 5 if numbering == "interleaved" else n
    (part,) = load(save(tmp_path, images)).slices
    np.testing.assert_array_equal(part.frames, ALONG_X)
    np.testing.assert_array_equal(part.tag_sources, [ALONG_X.astype(float) - OPPOSITE_X])


def test_complementary_pairs_in_two_directions_give_two_differences(tmp_path):
    (part,) = load(save(tmp_path, series(ALONG_X, ALONG_Y, OPPOSITE_X, OPPOSITE_Y))).slices
    np.testing.assert_array_equal(
        part.tag_sources, [ALONG_X.astype(float) - OPPOSITE_X, ALONG_Y.astype(float) - OPPOSITE_Y]
    )


def test_frames_of_a_pair_are_matched_by_time(tmp_path):
    second = cine(ALONG_Y, number=2, times=TIMES + 2)
    del second[2]
    (part,) = load(save(tmp_path, cine(ALONG_X) + second)).slices
    np.testing.assert_array_equal(part.tag_sources, np.delete([ALONG_X, ALONG_Y], 2, axis=1))
    assert part.warnings[-1].code == "unpaired-frames"


@pytest.mark.parametrize("tagging", [Tagging.CSPAMM, Tagging.CSPAMM_MAGNITUDE, Tagging.LINE_PAIR])
def test_simulated_pairs_and_magnitude_cspamm_give_their_true_strain_from_dicom(tmp_path, tagging):
    view = View(shape=(112, 112))
    (phantom,) = simulate_study(slices=1, protocol=Protocol(tagging=tagging, frames=10), view=view).phantoms
    simulated = phantom.slice
    sequences = simulated.tag_images
    if tagging == Tagging.CSPAMM:
        sequences = (simulated.frames, simulated.frames - simulated.tag_sources[0])
    images = [
        image
        for number, frames in enumerate(sequences, 1)
        for image in cine(
            np.rint(np.abs(frames) * 4000 / np.max(sequences)).astype(np.uint16),
            number=number,
            times=simulated.times_ms,
            spacing=view.spacing_mm,
        )
    ]
    study = load(save(tmp_path, images))
    (part,) = study.slices
    assert len(part.tag_sources) == len(simulated.tag_sources)

    wall = phantom.contours(0)
    motion = track(part, find_tags(part), wall)
    strain = measure_strain(motion, wall, part.times_ms, lay_out_segments(study, [wall])[0])
    middle = phantom.track((wall.endocardium + wall.epicardium) / 2)
    lengths = np.linalg.norm(middle - np.roll(middle, 1, axis=1), axis=2)
    truth = np.average((lengths / lengths[0]) ** 2 - 1, axis=1, weights=lengths[0]).min() / 2
    assert truth < -0.1
    assert strain.peak_ecc == pytest.approx(truth, abs=0.02)


def test_lines_and_a_grid_at_one_position_are_not_subtracted(tmp_path):
    (part,) = load(save(tmp_path, series(tagged(), ALONG_X))).slices
    assert part.tag_sources == ()


def test_a_complementary_pair_of_magnitude_images_is_told_at_half_its_apparent_frequency(tmp_path):
    x = np.indices(ALONG_X.shape)[2] * SPACING[0]
    depth = np.exp(-TIMES / 850)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 20, (2, *x.shape))
    pair = [np.abs(1000 * (1 - depth + sign * depth * np.cos(2 * np.pi * x / 12))) for sign in (1, -1)]
    (part,) = load(save(tmp_path, series(*np.abs(pair + noise).astype(np.uint16)))).slices
    assert len(part.tag_sources) == 1
