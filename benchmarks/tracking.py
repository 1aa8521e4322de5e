"""Accuracy and CPU time of the tracker, beside its peers. Prints Markdown tables.

python -m benchmarks.tracking [PART ...] [--cache DIR]

Needs the `benchmark` extra and MYOTAG_DATA. The peers take ten minutes; --cache keeps their tracks.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.landmarks import compare_on_landmarks
from benchmarks.line_phantoms import check_line_phantoms
from benchmarks.long_axis_tracking import compare_on_long_axis
from benchmarks.one_direction import check_one_direction
from benchmarks.peers import FLOW_PEERS, PEERS, Peers
from benchmarks.phantoms import SEED, frozen_cases
from benchmarks.tables import print_header, print_row
from benchmarks.timing import threads
from benchmarks.tracking_stability import check_stability
from myotag.core.arrays import Floats
from myotag.core.polygons import radii_along, spokes
from myotag.core.wall import Label, Wall
from myotag.io import load
from myotag.measures import SegmentLayout, lay_out_segments, measure_strain, measure_twist
from myotag.measures.kinematics import green_lagrange
from myotag.motion import WallMotion, carry_wall, track
from myotag.segmentation.long_axis import trace_open_wall
from myotag.segmentation.shape.control_points import resampled
from myotag.segmentation.shape.tracing import trace_contours
from myotag.simulation import Beat, Protocol, Scan, View, simulate_study
from myotag.tags import find_tags

SPOKES, LAYERS, SEGMENTS = 72, 9, 6
STACKS = 8


def wall_points(wall: Wall) -> Floats:
    """Shape (SPOKES, LAYERS, 2), from the endocardium itself to the epicardium itself."""
    even = resampled(wall, SPOKES, SPOKES)
    return np.linspace(even.endocardium, even.epicardium, LAYERS, axis=1)


def point_strains(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """Each segment's mid-wall Ecc and whole-wall Err, from differences between neighbouring points."""

    def steps(points: Floats) -> Floats:
        along = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
        return np.stack([(along[:, 1:] + along[:, :-1]) / 2, np.diff(points, axis=1)], axis=-1)

    middle = before[:, LAYERS // 2]
    tangents = np.roll(middle, -1, axis=0) - np.roll(middle, 1, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    strain = green_lagrange(steps(after) @ np.linalg.inv(steps(before)), tangents[:, None])
    ecc, err = strain.along, strain.across
    ecc = ecc[:, LAYERS // 2 - 1 : LAYERS // 2 + 1]
    return ecc.reshape(SEGMENTS, -1).mean(axis=1), err.reshape(SEGMENTS, -1).mean(axis=1)


def errors(points: Floats, found: Floats, true: Floats) -> list[float]:
    """RMS distance, then the absolute error of Ecc and of Err, for the slice and for a segment."""
    found, true = found.reshape(points.shape), true.reshape(points.shape)
    row = [np.sqrt(np.mean(np.sum((found - true) ** 2, axis=-1)))]
    for miss in np.subtract(point_strains(points, found), point_strains(points, true)):
        row += [abs(miss.mean()), np.abs(miss).mean()]
    return row


def misplaced(wall: Wall, rng: np.random.Generator) -> Wall:
    """Contours that are each about 1 mm off, as a segmenter's are."""
    radii = []
    for line, count in ((wall.endocardium, 16), (wall.epicardium, 24)):
        turns = np.outer(np.arange(count) * 2 * np.pi / count, [1, 2, 3]) + rng.uniform(0, 2 * np.pi, 3)
        error = rng.normal(0, 0.8) + np.cos(turns) @ rng.normal(0, 0.6, 3)
        radii.append(radii_along(line, wall.center, spokes(count)) + error)
    return Wall.from_radii(wall.center, *radii)


def within_the_noise(motion: WallMotion, phantom: Scan, points: Floats) -> float:
    """The share of errors, across each tag direction in each later frame, that a 95% interval holds."""
    misses = np.abs((motion.positions(points) - phantom.track(points)) @ motion.directions.T)
    noise_mm = motion.chart.interpolate(motion.noise_mm, motion.chart.locate(points)[0]).mT
    return np.mean((misses < 1.96 * noise_mm)[motion.reference_frame + 1 :])


def compare_on_phantoms(data: Path, peers: Peers) -> None:
    rows: dict[str, list[list[float]]] = {}
    hard, covered, rng = [], [], np.random.default_rng(SEED)
    for case in frozen_cases(data):
        phantom, part, end = case.phantom, case.phantom.slice, case.phantom.end_systole
        tags, wall = find_tags(part), phantom.contours(phantom.reference_frame)
        points = wall_points(wall)
        flat = points.reshape(-1, 2)
        true = phantom.track(flat)[end]
        hard.append(case.hard)
        if not rows:
            track(part, tags, wall)  # Compile before anything is timed.
        for name, given in (("myotag", wall), ("myotag, contours 1 mm off", misplaced(wall, rng))):
            start = time.process_time()
            motion = track(part, tags, given)
            measure_strain(motion, given, part.times_ms, SegmentLayout())
            ms = 1e3 * (time.process_time() - start) / len(part.frames)
            rows.setdefault(name, []).append([*errors(points, motion.positions(flat)[end], true), ms])
        covered.append(within_the_noise(motion, phantom, points[:, LAYERS // 2]))
        for name in PEERS:
            tracks, ms = peers.run(name, part, tags, flat, end)
            rows.setdefault(name, []).append([*errors(points, tracks[-1], true), ms])
    print(f"End-systole of {len(hard)} phantoms, {sum(hard)} of them hard\n")
    strains = ("Ecc, slice", "Ecc, segment", "Err, slice", "Err, segment")
    print_header("Tracker", "RMS, mm", "Hard cases", "Worst", *strains, "ms a frame")
    for name, results in rows.items():
        table = np.array(results)
        distances = (
            f"{value:.2f}" for value in (table[:, 0].mean(), table[hard, 0].mean(), table[:, 0].max())
        )
        means = (
            f"{value:.{digits}f}"
            for value, digits in zip(table.mean(axis=0)[1:], (4, 4, 3, 3, 1), strict=True)
        )
        print_row(name, *distances, *means)
    print(f"\nWith contours 1 mm off, {np.mean(covered):.0%} of mid-wall errors are within 1.96 `noise_mm`.")


def true_curves(phantom: Scan) -> tuple[Floats, Floats]:
    """Mid-wall Ecc and image rotation in degrees, in each frame."""
    ring = phantom.track(wall_points(phantom.contours(phantom.reference_frame))[:, LAYERS // 2]) @ [1, 1j]
    lengths = np.abs(np.roll(ring, 1, axis=1) - np.roll(ring, -1, axis=1))
    weights = lengths[phantom.reference_frame]
    ring -= np.average(ring, axis=1, weights=weights)[:, None]
    turns = np.angle(ring / ring[phantom.reference_frame], deg=True)
    return tuple(np.average([((lengths / weights) ** 2 - 1) / 2, turns], axis=2, weights=weights))


def check_stacks(data: Path, peers: Peers) -> None:
    twists, rates = [], []
    for seed in range(SEED, SEED + STACKS):
        rng = np.random.default_rng(seed)
        beat = Beat(shortening=rng.uniform(0.1, 0.22), seed=seed)
        view = View((128, 128), angle_deg=rng.uniform(0, 360), mirrored=bool(seed % 2))
        protocol = Protocol(tag_spacing_mm=rng.uniform(6, 8))
        stack = simulate_study(seed, beat=beat, protocol=protocol, view=view)
        walls = [phantom.contours(0) for phantom in stack.phantoms]
        layouts = lay_out_segments(stack.study, walls)
        strains = [
            measure_strain(track(part, find_tags(part), wall), wall, part.times_ms, layout)
            for part, wall, layout in zip(stack.study.slices, walls, layouts, strict=True)
        ]
        # Truth is sampled every 4 ms, so that the frame rate's blunting of a peak counts as error.
        fine = replace(protocol, frames=150, frame_ms=4.0)
        truths = [true_curves(replace(phantom, protocol=fine)) for phantom in stack.phantoms]
        true_twist = (truths[-1][1] - truths[0][1]) * (1 if view.mirrored else -1)
        twists.append(measure_twist(strains, layouts).peak_deg - true_twist.max())
        for strain, (ecc, _) in zip(strains, truths, strict=True):
            rate = np.diff(ecc) / 0.004
            rates.append(
                [
                    strain.summary("systolic_rate", "ecc") / rate.min(),
                    (strain.summary("early_diastolic_rate", "ecc") or np.nan) / rate.max(),
                ]
            )
    print(f"{STACKS} stacks of three slices\n")
    print_header("Error in", "Mean", "Worst")
    columns = {"Peak twist, degrees": np.abs(twists)}
    columns["Peak systolic Ecc rate, %"], columns["Peak early-diastolic Ecc rate, %"] = 100 * np.abs(
        np.array(rates).T - 1
    )
    for name, misses in columns.items():
        print_row(name, f"{misses.mean():.2f}", f"{misses.max():.2f}")


def overlap(carried: list[Wall], labels: np.ndarray, spacing_mm: tuple[float, float]) -> float:
    """Mean Dice of the myocardium over the frames."""
    found = np.array([wall.labels(labels.shape[1:], spacing_mm) for wall in carried]) == Label.MYOCARDIUM
    true = labels == Label.MYOCARDIUM
    return np.mean(2 * (found & true).sum(axis=(1, 2)) / (found.sum(axis=(1, 2)) + true.sum(axis=(1, 2))))


def compare_on_ndm(data: Path, peers: Peers) -> None:
    compare_on_masks(data / "tagged" / "ndm", peers, PEERS)
    print()
    compare_on_masks(data / "tagged" / "ndm-long-axis", peers, (*FLOW_PEERS, "HARP"))


def compare_on_masks(folder: Path, peers: Peers, names: Iterable[str]) -> None:
    import nibabel as nib

    files = sorted(folder.glob("images/*.nii.gz"))
    rows: dict[str, list[float]] = {}
    for file in files:
        (part,) = load(file).slices
        tags = find_tags(part)
        first = tags.reference_frame
        labels = np.squeeze(nib.load(file.parents[1] / "labels" / file.name).dataobj).T
        ring = np.where(labels[first] <= Label.MYOCARDIUM, labels[first], 0).astype(np.uint8)
        wall = trace_open_wall(ring, part.spacing_mm)
        wall = wall or trace_contours(ring, part.spacing_mm, inner=SPOKES, outer=SPOKES)
        motion = track(part, tags, wall)
        tracks = {
            "myotag, `carry_wall`": [each.points for each in carry_wall(part, tags, motion, wall)[first:]],
            "myotag, tissue alone": motion.positions(wall.points)[first:],
        } | {name: peers.run(name, part, tags, wall.points, len(labels) - 1)[0] for name in names}
        for name, points in tracks.items():
            carried = [wall.through(np.ascontiguousarray(each)) for each in points[1:]]
            rows.setdefault(name, []).append(overlap(carried, labels[first + 1 :], part.spacing_mm))
    print("Dice of the reference frame's myocardium, carried to each later frame\n")
    print_header("Carried by", *(file.name.removesuffix(".nii.gz") for file in files), "Mean")
    for name, scores in rows.items():
        print_row(name, *(f"{score:.3f}" for score in (*scores, np.mean(scores))))


PARTS: dict[str, Callable[[Path, Peers], None]] = {
    "phantoms": compare_on_phantoms,
    "stacks": check_stacks,
    "lines": lambda data, _: check_line_phantoms(data),
    "one-direction": lambda *_: check_one_direction(),
    "long-axis": lambda _, peers: compare_on_long_axis(peers),
    "ndm": compare_on_ndm,
    "landmarks": compare_on_landmarks,
    "stability": lambda data, _: check_stability(data),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    if not os.environ.get("MYOTAG_DATA"):
        parser.error("set MYOTAG_DATA to the folder of reference data")
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    with threads(1):
        for name in options.parts or PARTS:
            PARTS[name](Path(os.environ["MYOTAG_DATA"]), Peers(options.cache))
            print()


if __name__ == "__main__":
    main()
