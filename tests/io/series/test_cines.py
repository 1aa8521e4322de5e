import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.io import load, survey
from tests.io.exports import TIMES, assert_clean, cine, enhanced, save, stack, tagged

SHUFFLED = np.random.default_rng(1).permutation(15).tolist()

QUIRKS = {
    "nothing": lambda image, n: {},
    "study time changes by a second": lambda image, n: {"StudyTime": f"10150{n % 2}"},
    "instance numbers run against time": lambda image, n: {"InstanceNumber": 15 - n},
    "instance numbers are shuffled": lambda image, n: {"InstanceNumber": SHUFFLED[n]},
    "instance numbers are all one": lambda image, n: {"InstanceNumber": 1},
    "acquisition number counts frames": lambda image, n: {"AcquisitionNumber": n},
    "acquisition number counts heartbeats": lambda image, n: {"AcquisitionNumber": n % 5 // 3},
    "trigger times differ between slices": lambda image, n: {"TriggerTime": image.TriggerTime + n // 5},
    "some trigger times are missing": lambda image, n: {"TriggerTime": None} if n in (0, 7) else {},
    "positions jitter": lambda image, n: {
        "ImagePositionPatient": [round(value + 0.003 * (n % 3), 4) for value in image.ImagePositionPatient]
    },
    "every file has its own series UID": lambda image, n: {"SeriesInstanceUID": f"1.9.{n}"},
    "every file has the same instance UID": lambda image, n: {"SOPInstanceUID": "1.9"},
}


@pytest.mark.parametrize("one_series", [False, True])
@pytest.mark.parametrize("quirk", QUIRKS)
def test_header_quirks_give_the_clean_study(tmp_path, quirk, one_series):
    images = stack(one_series=one_series)
    for n, image in enumerate(images):
        image.update(QUIRKS[quirk](image, n))
    assert_clean(load(save(tmp_path, images)))


@pytest.mark.parametrize("trigger_time", [None, 0])
def test_without_trigger_times_instance_numbers_order_the_frames_with_a_warning(tmp_path, trigger_time):
    study = load(save(tmp_path, stack(TriggerTime=trigger_time)))
    assert_clean(study, times=None)
    assert study.slices[0].warnings[0].code == "no-trigger-times"
    assert load(tmp_path, frame_time=30).slices[0].times_ms.tolist() == [0, 30, 60, 90, 120]


def test_frames_with_nothing_to_order_them_are_refused(tmp_path):
    with pytest.raises(InputError, match="no trigger times or instance numbers"):
        load(save(tmp_path, cine(TriggerTime=None, InstanceNumber=1)))


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("per_file", ["series", "slice", "phase"])
def test_enhanced_frames_out_of_order_and_indexed_from_three_give_the_clean_study(tmp_path, per_file, timed):
    images = stack()
    file_of = {"series": lambda n: 0, "slice": lambda n: n // 5, "phase": lambda n: n % 5}[per_file]
    files = [
        enhanced([images[n] for n in SHUFFLED if file_of(n) == file], first_index=3, timed=timed)
        for file in set(map(file_of, SHUFFLED))
    ]
    study = load(save(tmp_path, files))
    assert_clean(study, times=TIMES if timed else None)
    assert study.slices[0].thickness_mm == 6


def test_files_that_are_there_twice_count_once(tmp_path):
    save(tmp_path / "first", stack())
    save(tmp_path / "again", stack()[3:9])
    found = survey(tmp_path)
    assert_clean(found.study)
    assert found.ignored == {"second copies of images": 6}


@pytest.mark.parametrize("stretch", [1, 1.04])
@pytest.mark.parametrize("told_by", ["SeriesNumber", "AcquisitionNumber", "InstanceNumber"])
def test_of_a_slice_acquired_twice_the_later_is_used(tmp_path, told_by, stretch):
    first_try = cine(tagged(9), level=1, number=5, times=TIMES * stretch)
    images = stack(one_series=True, SeriesNumber=5, SeriesInstanceUID="1.2.3.5.5", AcquisitionNumber=2)
    for n, image in enumerate(first_try):
        image.update({"AcquisitionNumber": 2} | {told_by: 50 + n if told_by == "InstanceNumber" else 1})
    found = survey(save(tmp_path, first_try + images))
    assert_clean(found.study)
    assert [finding.verdict for finding in found.findings if not finding.used] == [
        "repeats slice 1, for which series 5 was preferred"
    ]


def test_a_repeat_that_was_cut_short_is_not_used(tmp_path):
    assert_clean(load(save(tmp_path, stack() + cine(tagged(9)[:2], level=1, number=9))))


def test_repeats_that_nothing_tells_apart_are_refused(tmp_path):
    with pytest.raises(InputError, match="repeats trigger times"):
        load(save(tmp_path, cine(InstanceNumber=1) + cine(tagged(9), InstanceNumber=1)))


def test_slices_keep_their_own_numbers_of_frames(tmp_path):
    study = load(save(tmp_path, stack(one_series=True)[:-2]))
    np.testing.assert_array_equal(study.slices[2].frames, tagged(2)[:3])
    assert [len(part.frames) for part in study.slices] == [5, 5, 3]


@pytest.mark.parametrize(
    ("lost", "attributes", "warning"),
    [
        (7, {}, "missing-frame"),
        (5, {}, "missing-first-frame"),
        (9, {"CardiacNumberOfImages": 5}, "missing-frame"),
    ],
)
def test_a_missing_frame_is_named_and_the_others_keep_their_times(tmp_path, lost, attributes, warning):
    images = stack(**attributes)
    del images[lost]
    first, second, _ = load(save(tmp_path, images)).slices
    assert first.warnings == ()
    assert second.warnings[0].code == warning
    np.testing.assert_array_equal(second.times_ms, np.delete(TIMES, lost - 5))
    np.testing.assert_array_equal(second.frames, np.delete(tagged(1), lost - 5, axis=0))


@pytest.mark.parametrize("spacing", [(1.8, 1.4), (1.4, 1.8)])
def test_pixel_spacing_is_read_as_between_rows_then_columns(tmp_path, spacing):
    assert_clean(load(save(tmp_path, stack(spacing=spacing))), spacing=spacing)


def test_dicom_without_a_spacing_needs_one(tmp_path):
    save(tmp_path, cine(PixelSpacing=None))
    with pytest.raises(InputError, match="`spacing`"):
        load(tmp_path)
    assert load(tmp_path, spacing=1.5).slices[0].spacing_mm == (1.5, 1.5)


def test_the_ge_sample_has_ten_slices_of_twenty_frames_in_order(data):
    study = load(data / "cine/sunnybrook-dicom")
    assert [part.frames.shape for part in study.slices] == [(20, 256, 256)] * 10
    numbers = [header.InstanceNumber for part in study.slices for header, _ in part.dicom_frames]
    assert numbers == list(range(1, 201))


def test_the_philips_sample_has_eight_slices_of_four_frames_in_order(data):
    from pydicom import dcmread

    path = data / "dicom/philips-enhanced-4d.dcm"
    frames = np.stack([part.frames for part in load(path).slices])
    np.testing.assert_allclose(
        frames, dcmread(path).pixel_array.reshape(8, 4, 64, 64) * 1.85934066, rtol=1e-6
    )
