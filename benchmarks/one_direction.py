"""What simulated lines in one direction give. `benchmarks.tracking` runs it."""

from types import SimpleNamespace

import numpy as np

from benchmarks.long_axis_tracking import SEEDS
from benchmarks.tables import print_header, print_row
from myotag.motion import strain_across_lines, track
from myotag.simulation import Tagging, random_scan
from myotag.tags import find_tags

ALONG = (np.arange(60) + 0.5) * (np.pi / 30)
# The wall crosses the lines where its tangent is within this of their normal.
CROSSING_DEG = 25.0
STEP_MM = 0.1


def errors(seed: int, view: str) -> list[float]:
    """At end-systole: RMS across and along the lines, and the strain error where the wall crosses them."""
    scan = random_scan(seed, view, tagging=Tagging.LINES)
    wall, end = scan.contours(scan.reference_frame), scan.end_systole
    motion, points = track(scan.slice, find_tags(scan.slice), wall), wall.at(ALONG, np.zeros(1))[:, 0]
    normal = motion.directions[0]
    misses = (motion.positions(points) - scan.track(points))[end] @ np.c_[normal, normal[::-1] * [-1, 1]]
    steps = [scan.track(points + step) - scan.track(points - step) for step in STEP_MM * np.eye(2)]
    true = SimpleNamespace(directions=normal[None], gradients=lambda _: np.stack(steps, -1) / (2 * STEP_MM))
    strain_misses = (strain_across_lines(motion, points) - strain_across_lines(true, points))[end, :, 0]
    crossing = np.abs(wall.tangents(ALONG) @ normal) > np.cos(np.radians(CROSSING_DEG))
    return [*np.sqrt(np.mean(misses**2, axis=0)), abs(strain_misses[crossing].mean())]


def check_one_direction() -> None:
    print(f"Lines in one direction, {len(SEEDS)} views of each kind\n")
    print_header("View", "Across the lines, mm", "Along them, mm", "Strain across them", "Worst")
    for view in ("short-axis", "long-axis"):
        table = np.array([errors(seed, view) for seed in SEEDS])
        across, along, strain = table.mean(axis=0)
        print_row(view, f"{across:.2f}", f"{along:.2f}", f"{strain:.3f}", f"{table[:, 2].max():.3f}")
