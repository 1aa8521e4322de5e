"""Tracks against the published landmarks of four real sequences. `benchmarks.tracking` runs it."""

from pathlib import Path

import numpy as np
from scipy import ndimage

import myotag
from benchmarks.peers import FLOW_PEERS, Peers, sample
from benchmarks.tables import print_header, print_row
from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.tags import TagPattern, find_tags

# The tags' phase at a point is read over a Gaussian window of this many tag spacings.
WINDOW = 0.5


def off_the_tags_mm(cine: Slice, tags: TagPattern, tracks: Floats) -> float:
    """How far tracks stray from the tag phase on which they began: the median over points and frames.

    This needs no reference, so it can judge the landmarks too. It includes the noise of the phase, and is
    blind to a slip by a whole tag.
    """
    frames = cine.frames[tags.reference_frame :].astype(np.float64)
    window = (0, *(WINDOW * tags.spacing_mm / np.array(cine.spacing_mm[::-1])))
    detail = frames - ndimage.gaussian_filter(frames, window)
    pixels = np.moveaxis(np.indices(frames.shape[1:])[::-1], 0, -1) * cine.spacing_mm
    strays = []
    for wave in tags.wave_vectors:
        slow = ndimage.gaussian_filter(detail * np.exp(-1j * pixels @ wave), window)
        phasors = np.array(list(map(sample, slow, tracks / cine.spacing_mm))) * np.exp(1j * tracks @ wave)
        strays.append(np.angle(phasors[1:] * phasors[0].conj()) / np.linalg.norm(wave))
    return float(np.median(np.hypot(*strays)))


def compare_on_landmarks(data: Path, peers: Peers) -> None:
    files = sorted((data / "tagged" / "landmarks").glob("*.csv"))
    distances: dict[str, list[float]] = {}
    strays: dict[str, list[float]] = {}
    for file in files:
        study = myotag.load(file.with_suffix(".nii.gz"))
        (cine,) = study.slices
        tags, table = find_tags(cine), np.loadtxt(file, delimiter=",", skiprows=1)
        first, last = tags.reference_frame, len(cine.frames) - 1
        given = table[np.lexsort(table[:, :2].T), 2:].reshape(last + 1, -1, 2)[first:]
        landmarks = given * cine.spacing_mm
        tracks = {"myotag": myotag.track(study, given[0])[0][first:] * cine.spacing_mm}
        tracks |= {name: peers.run(name, cine, tags, landmarks[0], last)[0] for name in FLOW_PEERS}
        for name, found in tracks.items():
            distances.setdefault(name, []).append(np.linalg.norm(found - landmarks, axis=-1)[1:].mean())
        for name, found in (tracks | {"The landmarks": landmarks}).items():
            strays.setdefault(name, []).append(off_the_tags_mm(cine, tags, found))
    for title, rows in (("Mean distance from the landmarks", distances), ("Straying from the tags", strays)):
        print(f"{title}, mm\n")
        print_header("Tracks", *(file.stem for file in files), "Mean")
        for name, values in rows.items():
            print_row(name, *(f"{value:.2f}" for value in (*values, np.mean(values))))
        print()
