"""A cup that shortens and twists in closed form, as tagged volumes. It shares nothing with the simulator."""

import nibabel as nib
import numpy as np
from scipy.spatial.transform import Rotation

from tests.io import exports

TIMES = 20.0 + 50.0 * np.arange(8)
ACTIVATION = np.sin(np.linspace(0, 0.8 * np.pi, len(TIMES))) ** 2
# Columns are the heart's axes in the patient; z runs to the base.
HEART_AXES = np.stack([exports.X_AXIS, exports.Y_AXIS, exports.NORMAL], axis=1)
EQUATOR = np.array([20.0, -30.0, 45.0])
CAVITY_MM, WALL_MM, VALVE_MM = np.array([22.0, 22.0, 58.0]), 10.0, 14.0
APEX = EQUATOR - (CAVITY_MM[2] + WALL_MM / 2) * exports.NORMAL
TAGS_MM = 8.0


def origins(points, activation):
    """Where the tissue at these patient points lay at first, in the heart's frame. It keeps its volume."""
    x, y, z = np.moveaxis((points - EQUATOR) @ HEART_AXES, -1, 0)
    z = (z + CAVITY_MM[2]) / _beat(0, activation)[0] - CAVITY_MM[2]
    stretch, ejected, turn = _beat(z, activation)
    radius, angle = np.sqrt((x * x + y * y) * stretch + ejected), np.arctan2(y, x) - turn
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=-1)


def wall_tracks():
    """Patient mm of points throughout the wall, shape (frames, n, 3)."""
    starts = np.random.default_rng(0).uniform([-33, -33, -70], [33, 33, VALVE_MM], (2000, 3))
    x, y, z = starts[in_wall(starts)].T
    stretch, ejected, turn = _beat(z, ACTIVATION[:, None])
    radius, angle = np.sqrt((x * x + y * y - ejected) / stretch), np.arctan2(y, x) + turn
    height = (z + CAVITY_MM[2]) * stretch - CAVITY_MM[2]
    return EQUATOR + np.stack([radius * np.cos(angle), radius * np.sin(angle), height], -1) @ HEART_AXES.T


def _beat(z, activation):
    """For tissue from this height: the stretch along the axis, the loss of radius squared, and the turn."""
    cavity = CAVITY_MM[0] ** 2 * np.maximum(1 - (z / CAVITY_MM[2]) ** 2, 0)
    return 1 - 0.13 * activation, 0.55 * activation * cavity, 0.003 * activation * z


def in_wall(origins):
    inner, outer = (np.linalg.norm(origins / (CAVITY_MM + more), axis=-1) for more in (0, WALL_MM))
    return (inner > 1) & (outer < 1) & (origins[..., 2] < VALVE_MM)


def tag_axes(tilt_deg=0.0):
    """Columns are the normals of the tag planes."""
    return HEART_AXES @ Rotation.from_euler("ZX", [25, tilt_deg], degrees=True).as_matrix()


def volume(normals, axes=None, voxel_mm=(2.0, 2.0, 2.0), *, sign=1, folded=False, field_mm=112, shift_mm=0):
    """Voxels (i, j, k, frames), and their matrix to patient mm. `normals` has a row for each set of tags."""
    axes = tag_axes() if axes is None else axes
    shape = np.rint(field_mm / np.array(voxel_mm)).astype(int)
    affine = np.eye(4)
    affine[:3, :3] = axes * voxel_mm
    affine[:3, 3] = EQUATOR - 24 * exports.NORMAL - affine[:3, :3] @ (shape - 1) / 2
    points = np.moveaxis(np.indices(shape), 0, -1) @ affine[:3, :3].T + affine[:3, 3] - shift_mm
    still = origins(points, 0)
    chest, body = still[..., 1] > 42, np.linalg.norm(still[..., :2] / 30, axis=-1) < 1
    frames = []
    for time, activation in zip(TIMES, ACTIVATION, strict=True):
        start = np.where(chest[..., None], still, origins(points, activation))
        tissue = chest | in_wall(start)
        waves = sign * np.cos(2 * np.pi / TAGS_MM * (start @ HEART_AXES.T + EQUATOR) @ np.transpose(normals))
        fading = np.exp(-time / 700)
        pattern = fading * np.abs(waves) if folded else 1 - 0.5 * fading * (1 + waves)
        frames.append(np.where(tissue, pattern.prod(axis=-1), body * (0 if folded else 0.7)))
    noise = np.random.default_rng(0).normal(0, 0.02, (*shape, len(TIMES)))
    return np.rint(1000 * np.abs(np.stack(frames, axis=-1) + noise)).astype(np.uint16), affine


def thick_volumes(tilt_deg=0.0, shifts_mm=(0, 0, 0), **options):
    """Three volumes of thick slices, each turned so that its tags lie across its first axis."""
    turned = [np.roll(tag_axes(tilt_deg), -index, axis=1) for index in range(3)]
    return [
        volume(axes.T[:1], axes, (2.0, 2.0, 7.0), shift_mm=shift, **options)
        for axes, shift in zip(turned, shifts_mm, strict=True)
    ]


def save_nifti(folder, volumes):
    folder.mkdir(exist_ok=True)
    for index, (voxels, affine) in enumerate(volumes):
        image = nib.Nifti1Image(voxels, np.diag([-1, -1, 1, 1]) @ affine)
        image.header.set_xyzt_units("mm", "msec")
        image.header["pixdim"][4], image.header["toffset"] = TIMES[1] - TIMES[0], TIMES[0]
        nib.save(image, folder / f"tags-{index}.nii")
    return folder


def series(number, voxels, affine, **attributes):
    """A volume as classic DICOM images."""
    sizes = np.linalg.norm(affine[:3, :3], axis=0)
    return [
        image
        for level, frames in enumerate(voxels.transpose(2, 3, 1, 0))
        for image in exports.cine(
            frames,
            level=level,
            number=number,
            times=TIMES,
            spacing=tuple(sizes[:2].round(6)),
            axes=(affine[:3, :2] / sizes[:2]).T,
            ImagePositionPatient=(affine @ [0, 0, level, 1])[:3].round(6).tolist(),
            **{"SliceThickness": round(sizes[2], 6)} | attributes,
        )
    ]
