"""The gentlest change of a motion that moves some points, each in one frame, by given amounts.

It is the mean of a Gaussian process that is smooth along the wall, and in time waxes and wanes with the beat.
"""

import numpy as np

from myotag.core.arrays import Floats, Indices
from myotag.motion.field import PROFILES
from myotag.motion.mesh import Mesh

# A bend reaches about one segment to either side: its standard deviation, as a share of the wall's length.
REACH = 0.09
# The size of a change in each profile. The wall moves as a whole, unless two points across it say otherwise.
PROFILE_SIZES = np.array([1.0, 0.25, 0.0, 0.0])
# The part of a bend that is apart from the beat: its size, and its duration as a share of the sequence.
PASSING, PASSING_TIME = 0.35, 0.1
# Keeps the equations solvable when two points all but coincide.
SLACK = 1e-5


def bending(
    mesh: Mesh, unknowns: Floats, reference: int, points: Floats, frames: Indices, moves: Floats
) -> Floats:
    """What to add to `unknowns`, shape (frames, size). The reference frame stays as it is."""
    rows = mesh.design(points).reshape(-1, mesh.size)
    in_time = _in_time(mesh, unknowns, reference)[:, frames.repeat(2)]
    in_space = rows @ _in_space(mesh)
    covariance = in_time[frames.repeat(2)] * (in_space @ rows.T) + SLACK * np.eye(len(rows))
    return (in_time * np.linalg.solve(covariance, moves.ravel())) @ in_space


def _in_space(mesh: Mesh) -> Floats:
    apart = mesh.knots_along[:, None] - mesh.knots_along
    if mesh.chart.closed:
        apart = 2 * np.sin(apart / 2)
    along = np.exp(-0.5 * (apart / (2 * np.pi * REACH)) ** 2)
    return np.kron(along, np.diag(PROFILE_SIZES.repeat(2) ** 2))


def _in_time(mesh: Mesh, unknowns: Floats, reference: int) -> Floats:
    moved = unknowns.reshape(len(unknowns), mesh.knots, PROFILES, 2)[:, :, 0]
    beat = np.linalg.norm(moved - moved.mean(axis=1, keepdims=True), axis=(1, 2))
    beat /= beat.max() + 1e-9
    time = np.arange(len(beat)) / len(beat)
    passing = np.exp(-np.abs(time[:, None] - time) / PASSING_TIME)
    passing -= np.outer(passing[reference], passing[reference])
    return np.outer(beat, beat) + PASSING**2 * passing
