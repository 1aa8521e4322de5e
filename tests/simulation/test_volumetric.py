import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from myotag.simulation import Beat, Build, Protocol, Tagging, draw_subject, scan_volume

SPACING_MM = 14.0


def sampled(volume, frame, points):
    first = volume.slices[0]
    x, y = (first.plane.to_image(points) / first.spacing_mm).T
    z = (points - first.plane.origin) @ first.plane.normal / volume.positions_mm[1]
    return map_coordinates(
        np.stack([cine.frames[frame] for cine in volume.slices]), [z, y, x], mode="nearest"
    )


@pytest.mark.parametrize(
    ("tagging", "step_mm"), [(Tagging.GRID, None), (Tagging.LINES, None), (Tagging.LINES, 7.0)]
)
def test_tag_planes_in_three_directions_move_with_the_true_tracks(tagging, step_mm):
    subject = draw_subject(1, build=Build.HYPERTROPHIC, beat=Beat())
    protocol = Protocol(
        tagging, SPACING_MM, frames=2, first_frame_ms=0, frame_ms=300, snr=200, fading_ms=2000, shading=0
    )
    exam = scan_volume(
        subject,
        protocol=protocol,
        field_mm=108,
        voxel_mm=3,
        step_mm=step_mm,
        breathing_mm=3,
        tilt_deg=(20, 0),
    )
    tracks = exam.truth.track(exam.truth.wall_points(400))
    directions = [exam.normals] if tagging == Tagging.GRID else exam.normals[:, None]
    for volume, shift, normals in zip(exam.volumes, exam.shifts_mm, directions, strict=True):
        before, after = (sampled(volume, frame, tracks[frame] + shift) for frame in (0, 1))
        assert np.corrcoef(before, after)[0, 1] > 0.85
        waves = np.exp(2j * np.pi * normals @ tracks[0].T / SPACING_MM)
        assert np.abs(waves @ (before - before.mean())).min() > 0.2 * before.sum()
