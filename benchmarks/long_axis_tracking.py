"""The tracker and three peers on simulated long-axis views. `benchmarks.tracking` runs it."""

import time

import numpy as np

import myotag
from benchmarks.peers import LONG_AXIS_PEERS, Peers
from benchmarks.tables import print_header, print_row
from myotag.core.arrays import Floats
from myotag.core.polygons import resample
from myotag.core.wall import Wall
from myotag.motion import track
from myotag.simulation import Tagging, random_scan
from myotag.tags import find_tags

# The tracker was tuned on seeds under 100.
SEEDS = range(20_110_904, 20_110_904 + 24)
ALONG, DEPTHS, SEGMENTS = np.linspace(0, 2 * np.pi, 61), np.linspace(-1, 1, 5), 6
# Shortening can peak after end-systole, so every tracker runs on for this many frames.
LATE_FRAMES = 2


def strains(tracks: Floats) -> tuple[Floats, Floats]:
    """Mid-wall strain along the wall and strain across all of it, from the tracks of a mesh."""
    mesh = tracks.reshape(len(tracks), len(ALONG), len(DEPTHS), 2)
    steps = np.diff(mesh[:, :, len(DEPTHS) // 2], axis=1), mesh[:, :, -1] - mesh[:, :, 0]
    along, across = ((np.vecdot(each, each) / np.vecdot(each[0], each[0]) - 1) / 2 for each in steps)
    return along, across


def errors(found: Floats, true: Floats, end: int) -> list[float]:
    """RMS distance, and the absolute error of peak Ell, of a segment's Ell and of transverse strain."""
    (along, across), (true_along, true_across) = strains(found), strains(true)
    return [
        np.sqrt(np.mean(np.sum((found[end] - true[end]) ** 2, axis=-1))),
        abs(along.mean(axis=1).min() - true_along.mean(axis=1).min()),
        np.abs((along - true_along)[end].reshape(SEGMENTS, -1).mean(axis=1)).mean(),
        abs((across - true_across)[end].mean()),
    ]


def misplaced(wall: Wall, rng: np.random.Generator) -> Wall:
    """Contours that are each about 1 mm off, as a segmenter's are."""
    borders = []
    for line in (resample(border, len(ALONG)) for border in (wall.endocardium, wall.epicardium)):
        turns = np.outer(ALONG, [1, 2, 3]) + rng.uniform(0, 2 * np.pi, 3)
        error = rng.normal(0, 0.8) + np.cos(turns) @ rng.normal(0, 0.6, 3)
        borders.append(line + error[:, None] * wall.chart.normals(ALONG))
    return Wall(*borders, closed=False)


def compare_on_long_axis(peers: Peers) -> None:
    rows: dict[str, list[list[float]]] = {}
    for seed in SEEDS:
        scan = random_scan(seed, tagging=Tagging.GRID)
        cine, tags = scan.slice, find_tags(scan.slice)
        first, wall = tags.reference_frame, scan.contours(scan.reference_frame)
        end, last = scan.end_systole - first, min(scan.end_systole + LATE_FRAMES, len(cine.frames) - 1)
        true = scan.track(wall.at(ALONG, DEPTHS).reshape(-1, 2))[first : last + 1]
        if not rows:
            track(cine, tags, wall)  # Compile before anything is timed.
        wall = scan.contours(first)
        walls = {"myotag": wall, "myotag, contours 1 mm off": misplaced(wall, np.random.default_rng(seed))}
        for name, given in walls.items():
            start = time.process_time()
            found = track(cine, tags, given).positions(true[0])[first : last + 1]
            ms = 1e3 * (time.process_time() - start) / len(cine.frames)
            rows.setdefault(name, []).append([*errors(found, true, end), ms])
        start = time.process_time()
        (view,) = myotag.analyze(myotag.Study((cine,))).views
        ms = 1e3 * (time.process_time() - start) / len(cine.frames)
        if view.peak_ell is not None:
            unaided = errors(view.motion.positions(true[0])[first : last + 1], true, end)
            # The number that users get, over the wall that myotag drew.
            unaided[1] = abs(view.peak_ell - strains(true)[0].mean(axis=1).min())
            rows.setdefault("myotag, unaided", []).append([*unaided, ms])
        for name in LONG_AXIS_PEERS:
            found, ms = peers.run(name, cine, tags, true[0], last)
            rows.setdefault(name, []).append([*errors(found, true, end), ms])
    print(f"{len(SEEDS)} long-axis views, of which {len(rows['myotag, unaided'])} have strain unaided\n")
    print_header(
        "Tracker", "RMS, mm", "Worst", "Peak Ell", "Worst", "Ell, segment", "Transverse", "ms a frame"
    )
    for name, results in rows.items():
        mean, worst = np.mean(results, axis=0), np.max(results, axis=0)
        values = mean[0], worst[0], mean[1], worst[1], *mean[2:]
        print_row(name, *(f"{value:.{n}f}" for value, n in zip(values, (2, 2, 4, 4, 4, 3, 1), strict=True)))
