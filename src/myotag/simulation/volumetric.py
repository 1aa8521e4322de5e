"""Volumes that are tagged along all three axes."""

from dataclasses import dataclass, replace

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import Plane, Slice, Study
from myotag.io.limits import MAX_PIXELS
from myotag.simulation.exam import BREATHING
from myotag.simulation.protocol import Protocol, Tagging, View
from myotag.simulation.scan import scan_plane
from myotag.simulation.scanner import TagPlanes
from myotag.simulation.subject import Subject
from myotag.simulation.truth import Truth


@dataclass(frozen=True, eq=False)
class VolumeExam:
    """Stacks of touching slices, with their truth.

    Attributes
    ----------
    volumes
        One with a grid, or three with one set of tag planes each.
    normals
        Unit vectors across the three sets of tag planes, in the patient, shape (3, 3).
    shifts_mm
        Where the subject lay during each volume, shape (volumes, 3).
    """

    volumes: tuple[Study, ...]
    normals: Floats
    shifts_mm: Floats
    truth: Truth


def scan_volume(
    subject: Subject,
    seed: int = 0,
    *,
    protocol: Protocol = Protocol(tagging=Tagging.LINES),  # noqa: B008 (frozen)
    field_mm: float = 128.0,
    voxel_mm: float = 2.0,
    step_mm: float | None = None,
    breathing_mm: float = 0.0,
    tilt_deg: tuple[float, float] = (0.0, 0.0),
) -> VolumeExam:
    """Image a cube about the ventricle, whose slices are short-axis but for `tilt_deg`.

    A grid gives one volume. ``lines`` and ``cspamm-magnitude`` give three, each in its own breath-hold. They
    share their voxels, unless `step_mm` asks for thick slices: then each volume is turned so that its tags
    lie across its x, as they are acquired.
    """
    rng = np.random.default_rng([seed, 6])
    middle = subject.short_axis(0.45, tilt_deg=tilt_deg)
    normals = np.stack([middle.x_axis, middle.y_axis, middle.normal])
    size, thickness = 2 * round(field_mm / voxel_mm / 2), step_mm or voxel_mm
    count = round(size * voxel_mm / thickness)
    if size * size * count * protocol.frames > MAX_PIXELS:
        raise InputError(
            f"The volume would hold over {MAX_PIXELS:,} voxels. Raise `pixel`, or lower `frames`."
        )
    view, protocol = View((size, size), (voxel_mm, voxel_mm)), replace(protocol, thickness_mm=thickness)
    directions = [[0, 1, 2]] if protocol.tagging == Tagging.GRID else [[0], [1], [2]]
    shifts = breathing_mm * BREATHING * rng.standard_normal((len(directions), 3))
    shifts -= shifts.mean(axis=0)

    def volume(tagged: list[int], shift: Floats) -> Study:
        x_axis, y_axis, normal = np.roll(normals, -tagged[0] if step_mm else 0, axis=0)
        tags = TagPlanes(normals[tagged], rng.uniform(0, 2 * np.pi, len(tagged)))
        setting, noises = int(rng.integers(2**62)), rng.spawn(count)

        def cine(index: int) -> Slice:
            plane = Plane(middle.origin + ((count - 1) / 2 - index) * thickness * normal, x_axis, y_axis)
            same = np.random.default_rng(setting)
            return scan_plane(
                subject, plane, protocol, view, same, shift_mm=shift, tags=tags, noise=noises[index]
            ).slice

        return Study(tuple(in_parallel(cine, range(count))))

    volumes = tuple(map(volume, directions, shifts))
    return VolumeExam(volumes, normals, shifts, Truth(subject, protocol.times_ms, protocol.reference_frame))
