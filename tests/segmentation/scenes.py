"""Evidence whose answer is known."""

import cv2
import numpy as np

from myotag.core.polygons import headings
from myotag.core.wall import Wall
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window
from myotag.segmentation.shape.control_points import resampled

CENTER = np.array([70.0, 64.0])
WINDOW = Window.around(CENTER)


def ring_evidence(inner_mm, outer_mm):
    y, x = STEP_MM * (np.indices((SIZE, SIZE)) - (SIZE - 1) / 2)
    radius = np.hypot(x, y)
    maps = [2 * (radius - outer_mm), 2 * (inner_mm - radius), 0 * radius, 0 * radius - 20]
    return Evidence(WINDOW, np.array(maps, np.float32))


def random_evidence(seed):
    coarse = np.random.default_rng(seed).normal(0, 4, (3, SIZE // 8, SIZE // 8))
    return Evidence(WINDOW, np.kron(coarse, np.ones((8, 8))).astype(np.float32))


def arch(width_mm=24.0, length_mm=85.0, thickness_mm=9.0, angle=0.6):
    """Half an ellipse about `CENTER`, turned by `angle` from apex down."""
    turns = np.linspace(0, np.pi, 200)
    inner, outer = (
        np.c_[(width_mm + more) * np.cos(turns), (length_mm + more) * np.sin(turns) - length_mm / 2]
        @ headings(angle + np.array([0, np.pi / 2]))
        + CENTER
        for more in (0, thickness_mm)
    )
    return resampled(Wall(inner, outer, closed=False))


def turned_window(angle=0.6, zoom=1.1):
    turn = headings(angle + np.array([0, np.pi / 2])).T / zoom
    return Window(CENTER @ turn - STEP_MM * np.array([39.5, 47.5]), (96, 80), turn)


def wall_evidence(wall, window):
    """Evidence that is sure of this wall, but for a pixel either side of its borders."""
    labels = wall.through(4 * window.to_pixels(wall.points) + 1.5).labels(4 * np.array(window.shape), (1, 1))
    shares = [cv2.GaussianBlur((labels == label).astype(np.float32), (0, 0), 2) for label in range(3)]
    return Evidence(
        window, np.log(np.reshape(shares, (3, window.shape[0], 4, -1, 4)).mean(axis=(2, 4)) + 1e-4)
    )
