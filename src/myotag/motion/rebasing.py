"""The same motion, measured from another frame."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from myotag.motion.field import PROFILES, WallMotion
from myotag.motion.mesh import Mesh


def rebased(motion: WallMotion, frame: int, mesh: Mesh) -> WallMotion:
    """The motion of a wall that lies on this frame, fitted by least squares to that of its tissue."""
    points = mesh.points.reshape(-1, 2)
    origins = motion.origins(points, frame)
    paths = np.concatenate([motion.as_tagged().positions(origins), motion.positions(origins)])
    moves = (paths - paths[1 + frame]).reshape(len(paths), -1)
    design = mesh.design(points).reshape(-1, mesh.size)
    unknowns = linalg.solve(design.T @ design + mesh.inertia, design.T @ moves.T, assume_a="pos").T
    coefficients = unknowns.reshape(len(paths), -1, PROFILES, 2)

    stations = mesh.chart.points(mesh.chart.stations(len(mesh.along)), np.zeros(1))[:, 0]
    along = motion.chart.locate(motion.origins(stations, frame))[0]
    assert motion.noise_mm is not None
    assert motion.slip_chance is not None
    quality, noise_mm, slip_chance = (
        motion.chart.interpolate(each, along)
        for each in (motion.quality, motion.noise_mm, motion.slip_chance)
    )
    noise_mm, slip_chance = np.hypot(noise_mm, noise_mm[frame]), np.maximum(slip_chance, slip_chance[frame])
    noise_mm[frame] = slip_chance[frame] = 0
    return replace(
        motion,
        reference_frame=frame,
        chart=mesh.chart,
        coefficients=coefficients[1:],
        quality=np.minimum(quality, quality[frame]),
        bend=-coefficients[0],
        noise_mm=noise_mm,
        slip_chance=slip_chance,
    )
