import nibabel as nib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from myotag.core.errors import InputError
from myotag.io import load
from tests.io.exports import SHAPE, STEP_MM, TIMES, tagged

PIXEL_MM = 1.5
# About ap, fh and rl, as are the offcentres.
ANGLES, MIDDLE = (40.0, -35.0, 10.0), np.array([-20.0, 12.0, 30.0])


def write(path, *, angles=(ANGLES,) * 3, number=5, patient="phantom"):
    """Three slices, each as magnitude and phase, in shuffled order."""
    normal = Rotation.from_euler("ZXY", np.array(ANGLES)[[2, 0, 1]], degrees=True).apply([0, 1, 0])
    general = {
        "Patient name": patient,
        "Examination name": "test",
        "Protocol name": "grid sax",
        "Examination date/time": "2020.01.01 / 10:15:00",
        "Acquisition nr": number,
        "Reconstruction nr": 1,
        "Max. number of cardiac phases": 5,
        "Max. number of echoes": 1,
        "Max. number of slices/locations": 3,
        "Max. number of dynamics": 1,
        "Patient position": "Head First Supine",
        "Repetition time [ms]": 5.3,
        "Angulation midslice(ap,fh,rl)[degr]": " ".join(map(str, ANGLES)),
        "Off Centre midslice(ap,fh,rl) [mm]": " ".join(map(str, MIDDLE)),
        "Dynamic scan      <0=no 1=yes> ?": 0,
    }
    lines = ["# === DATA DESCRIPTION FILE ===", "# CLINICAL TRYOUT  Research image export tool     V4", "#"]
    lines += [f".    {key:<35}:   {value}" for key, value in general.items()] + ["#", ""]
    pixels = []
    for index, n in enumerate(np.random.default_rng(0).permutation(30)):
        level, frame, part = np.unravel_index(n, (3, 5, 2))
        centre = np.round(MIDDLE + (level - 1) * STEP_MM * normal, 2)
        row = [level + 1, 1, 1, frame + 1, 3 * part, 2, index, 16, 100, *SHAPE[::-1], 0, 0.5, 1, 1, 1]
        row += [*angles[level], *centre, 6, 2, 0, 1, 0, 2, PIXEL_MM, PIXEL_MM, 2, 0, TIMES[frame], 0, 1, 10]
        lines.append(" ".join(map(str, [*row, 60, 0, 0, 1, 0])))
        pixels.append(2 * tagged(9 if part else level)[frame])
    path.write_text("\n".join([*lines, "", "# === END OF DATA DESCRIPTION FILE ===", ""]))
    np.array(pixels, "<u2").tofile(path.with_suffix(".REC"))
    return path


@pytest.mark.parametrize("given", ["a.PAR", "a.REC", "."])
def test_slices_have_their_pixels_their_times_and_the_place_that_nibabel_gives(tmp_path, given):
    with write(tmp_path / "a.PAR").open() as file:
        affine = np.diag([-1, -1, 1, 1]) @ nib.parrec.PARRECHeader.from_fileobj(file).get_affine()
    study = load(tmp_path / given)
    assert {file.name for file in study.files} == {"a.PAR", "a.REC"}
    levels = [np.linalg.solve(affine, [*part.plane.origin, 1])[:3] for part in study.slices]
    np.testing.assert_allclose(
        sorted(map(list, np.round(levels, 2) + 0)), [[0, 0, z] for z in range(3)], atol=0.01
    )
    for part, (_, _, level) in zip(study.slices, levels, strict=True):
        np.testing.assert_array_equal(part.frames, tagged(round(level)))
        np.testing.assert_allclose(part.times_ms, TIMES)
        assert part.warnings == ()


def test_slices_keep_angles_of_their_own(tmp_path):
    study = load(write(tmp_path / "a.PAR", angles=[ANGLES, (44.0, -35.0, 10.0), ANGLES]))
    normals = [part.plane.normal for part in study.slices]
    assert 3 < np.degrees(np.arccos(normals[0] @ normals[1])) < 4.01


def test_two_patients_and_missing_pixels_are_refused(tmp_path):
    write(tmp_path / "a.PAR"), write(tmp_path / "b.PAR", number=6, patient="other")
    with pytest.raises(InputError, match="2 patients"):
        load(tmp_path)
    (tmp_path / "a.REC").write_bytes((tmp_path / "a.REC").read_bytes()[:50_000])
    with pytest.raises(InputError, match="truncated"):
        load(tmp_path / "a.PAR")
    (tmp_path / "a.REC").unlink()
    with pytest.raises(InputError, match="no REC file"):
        load(tmp_path / "a.PAR")
