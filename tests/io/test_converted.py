"""Folders of NIfTI files, written by nibabel and by dcm2niix."""

import json

import nibabel as nib
import nrrd
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from myotag.core.errors import InputError
from myotag.export.nifti import write_labels
from myotag.io import load, load_masks
from tests.io.converting import assert_same_in_the_patient, dcm2niix
from tests.io.exports import (
    SPACING,
    STEP_MM,
    TIMES,
    assert_clean,
    cine,
    fan,
    ring_labels,
    save,
    stack,
    tagged,
)
from tests.io.test_nifti import AFFINE, VOLUME

STEPS = 40 * np.arange(5)
LABELS = np.array([np.roll(ring_labels(), level, axis=1) for level in range(3)])


def write(path, array=VOLUME, affine=AFFINE, level=0, **sidecar):
    image = nib.Nifti1Image(array, affine @ nib.affines.from_matvec(np.eye(3), [0, 0, level]))
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 40
    path.parent.mkdir(exist_ok=True)
    nib.save(image, path)
    if sidecar:
        path.with_suffix(".json").write_text(json.dumps(sidecar))


def by_slice(folder, array=VOLUME, levels=(0, 1, 2)):
    for level in levels:
        write(folder / f"grid_{(7, 11, 9)[level]}.nii", array[:, :, [level]], level=level)
    return folder


@pytest.mark.parametrize("options", [(), ("-z", "y", "-ba", "n", "-f", "%s")], ids=["usual", "named"])
@pytest.mark.parametrize("manufacturer", ["SIEMENS", "Philips Medical Systems"])
def test_an_examination_from_dcm2niix_is_the_study_that_its_dicom_is(tmp_path, manufacturer, options):
    others = [
        *cine(tagged(angles=()), number=8, SeriesDescription="cine"),
        *cine(tagged(9), number=20, ImageType=["ORIGINAL", "PRIMARY", "P"]),
        *cine(tagged(9), number=21, ImageType=["DERIVED", "SECONDARY", "M"]),
    ]
    images = stack(one_series=manufacturer != "SIEMENS") + fan((0, 90)) + others
    for image in images:
        image.update({"Manufacturer": manufacturer, "RepetitionTime": 40, "StudyDate": "20200101"})
        image.TriggerTime -= 20
    dicom = save(tmp_path / "dicom", images)
    assert_same_in_the_patient(load(dcm2niix(dicom, tmp_path / "nifti", *options)), load(dicom))


def test_a_file_a_slice_is_assembled_by_its_affines(tmp_path):
    study = load(by_slice(tmp_path))
    assert_clean(study, times=STEPS)
    by_slice(tmp_path / "masks", LABELS.transpose(3, 2, 0, 1))
    np.testing.assert_array_equal(load_masks(tmp_path / "masks", study), LABELS)


def test_an_earlier_result_in_the_folder_is_no_input(tmp_path):
    (tmp_path / "result").mkdir()
    write_labels(tmp_path / "result", load(by_slice(tmp_path)), LABELS)
    assert len(load(tmp_path).files) == 3


@pytest.mark.parametrize(
    ("name", "times"),
    [("grid_t{time:.0f}", TIMES), ("grid_frame{n:02}_v2", None), ("grid_t{n}", None), ("vol000{n}", None)],
)
def test_a_file_a_phase_is_ordered_by_its_name(tmp_path, name, times):
    for n, time in enumerate(TIMES):
        write(tmp_path / f"{name.format(n=n, time=time)}.nii", VOLUME[..., n])
        write(tmp_path / f".masks/{name.format(n=n, time=time)}.nii", LABELS[:, n].T)
    study = load(tmp_path)
    assert_clean(study, times=times)
    np.testing.assert_array_equal(load_masks(tmp_path / ".masks", study), LABELS)
    (tmp_path / f"{name.format(n=2, time=TIMES[2])}.nii").unlink()
    assert load(tmp_path).slices[0].warnings[0].code == "missing-frame"


def test_files_without_geometry_are_one_cine_only_if_their_names_say_so(tmp_path):
    for n in range(5):
        for folder, name in (("cine", "phase"), ("cohort", "patient")):
            write(tmp_path / folder / f"{name}{n}.nii", VOLUME[..., n], np.diag([*SPACING, STEP_MM, 1]))
    study = load(tmp_path / "cine")
    np.testing.assert_array_equal([part.frames for part in study.slices], VOLUME.transpose(2, 3, 1, 0))
    assert study.slice_step_mm == STEP_MM
    with pytest.raises(InputError, match="no patient geometry"):
        load(tmp_path / "cohort")


@pytest.mark.parametrize(
    ("names", "tilt_deg", "sidecar", "message"),
    [
        (("a", "b"), 4, {}, "different angles"),
        (("a", "b"), 0, {}, "Leave one out"),
        (("sub-01_tag", "sub-02_tag"), 0, {}, "2 patients"),
        (("x_20200101101500_5", "x_20210101101500_5"), 0, {}, "2 examinations"),
        (("a", "b"), 0, {"PatientID": "P"}, "2 patients"),
    ],
)
def test_the_files_of_two_subjects_are_never_merged(tmp_path, names, tilt_deg, sidecar, message):
    tilt = nib.affines.from_matvec(Rotation.from_euler("x", tilt_deg, degrees=True).as_matrix())
    for n, name in enumerate(names):
        own = {key: f"{value}{n}" for key, value in sidecar.items()}
        write(tmp_path / f"{name}.nii", VOLUME + n, tilt @ AFFINE if n else AFFINE, 2 * n, **own)
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_a_damaged_file_stops_the_study_unless_it_is_of_another_kind(tmp_path):
    (by_slice(tmp_path) / "localizer.nii").write_bytes(bytes(400))
    assert_clean(load(tmp_path), times=STEPS)
    for length in (-100, 100):
        (tmp_path / "grid_9.nii").write_bytes((tmp_path / "grid_9.nii").read_bytes()[:length])
        with pytest.raises(InputError, match=r"grid_9\.nii is truncated"):
            load(tmp_path)


@pytest.mark.parametrize("layered", [False, True])
@pytest.mark.parametrize("affine", [AFFINE, np.diag([*SPACING, STEP_MM, 1])], ids=["placed", "made up"])
def test_a_cropped_segmentation_of_3d_slicer_is_put_on_its_frame(tmp_path, affine, layered):
    write(tmp_path / "images.nii", affine=affine)
    labels = LABELS[1:, 2].T[4:40, 15:]
    layers = np.array([labels > 0, labels == 1], np.uint8) if layered else np.choose(labels, [0, 7, 1])
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([np.full((int(layered), 3), np.nan), affine[:3, :3].T * [-1, -1, 1]]),
        "space origin": (affine @ [4, 15, 1, 1])[:3] * [-1, -1, 1],
        "kinds": ["list"] * layered + ["domain"] * 3,
    }
    for n, (name, value) in enumerate([("Epicardium", 1), ("LV blood", 1 if layered else 7)]):
        header |= {
            f"Segment{n}_Name": name,
            f"Segment{n}_Layer": n * layered,
            f"Segment{n}_LabelValue": value,
        }
    nrrd.write(str(tmp_path / "wall.seg.nrrd"), layers, header)
    expected = np.zeros_like(LABELS)
    expected[1:, 2] = LABELS[1:, 2]
    np.testing.assert_array_equal(load_masks(tmp_path / "wall.seg.nrrd", load(tmp_path), frame=2), expected)


@pytest.mark.parametrize("frames", [slice(0, 5), slice(2, 4), slice(3, 4)], ids=str)
def test_a_segmentation_of_a_cine_with_time_as_its_third_axis_keeps_its_frames(tmp_path, frames):
    affine = AFFINE @ np.diag([1, 1, 1 / STEP_MM, 1])
    header = {"space": "RAS", "space directions": affine[:3, :3].T}
    header |= {"space origin": affine[:3] @ [0, 0, frames.start, 1]}
    for n, name in enumerate(["cavity", "wall"]):
        header |= {f"Segment{n}_Name": name, f"Segment{n}_Layer": 0, f"Segment{n}_LabelValue": n + 1}
    nrrd.write(str(tmp_path / "a.seg.nrrd"), LABELS[0, frames].T, header)
    expected = np.zeros_like(LABELS)
    expected[0, frames] = LABELS[0, frames]
    study = load(by_slice(tmp_path))
    np.testing.assert_array_equal(load_masks(tmp_path / "a.seg.nrrd", study, frame=0), expected)


def test_a_mask_of_one_file_of_the_folder_goes_on_its_slice(tmp_path):
    study = load(by_slice(tmp_path))
    masks = load_masks(by_slice(tmp_path / "masks", LABELS.transpose(3, 2, 0, 1), [1]) / "grid_11.nii", study)
    np.testing.assert_array_equal(masks, LABELS * np.reshape([0, 1, 0], (3, 1, 1, 1)))
