"""Small simulated studies that many tests share, each made once."""

from functools import cache

import numpy as np

import myotag
from myotag.simulation import Protocol, View, simulate_study

SMALL_VIEW = View((96, 104), (1.5, 1.4), offset_mm=(6.0, -4.0))
SHORT_PROTOCOL = Protocol(frames=10, frame_ms=60.0)


@cache
def three_slices():
    return simulate_study(1, protocol=SHORT_PROTOCOL, view=SMALL_VIEW)


@cache
def one_slice():
    return simulate_study(1, slices=1, protocol=SHORT_PROTOCOL, view=SMALL_VIEW)


@cache
def analyzed():
    return myotag.analyze(three_slices().study)


def turn_deg(scan):
    """How far the mid-wall has truly turned at end-systole, counter-clockwise as displayed."""
    wall = scan.contours(0)
    spots = scan.track((wall.endocardium + wall.epicardium) / 2) @ [1, -1j]
    spots -= spots.mean(axis=1, keepdims=True)
    return np.angle(spots[scan.end_systole] / spots[0], deg=True).mean()


def wall_dice(found, truth):
    """Myocardial Dice of each frame."""
    found, truth = found == 2, truth == 2
    return 2 * np.sum(found & truth, axis=(-2, -1)) / (found.sum(axis=(-2, -1)) + truth.sum(axis=(-2, -1)))
