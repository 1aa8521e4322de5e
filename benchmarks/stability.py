"""How far the real study's numbers move when its images are turned, mirrored, cropped or given slight noise.

python -m benchmarks.stability

Needs MYOTAG_DATA, and takes about a minute.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

import myotag
from benchmarks.tables import print_header, print_row, run_sections
from myotag.core.arrays import Floats
from myotag.core.polygons import area
from myotag.core.study import Plane, Slice
from myotag.result import Result
from myotag.simulation.canvas import rotation

# Series 0051 to 0058.
CLOSED_RINGS = range(4, 12)


def turned(cine: Slice, degrees: float, *, mirrored: bool = False) -> Slice:
    """The same anatomy in the same place, on a square grid that is turned about its middle."""
    assert cine.plane is not None
    size = np.array(cine.frames.shape[:0:-1])
    axes = rotation(np.radians(degrees)) * [-1 if mirrored else 1, 1]
    corner = (size - 1) / 2 - axes @ np.full(2, (size.max() - 1) / 2)
    order = 0 if degrees % 90 == 0 else 5
    frames = [
        ndimage.affine_transform(frame, axes[::-1, ::-1], corner[::-1], (size.max(),) * 2, order=order)
        for frame in cine.frames
    ]
    x_axis, y_axis = axes.T @ np.stack([cine.plane.x_axis, cine.plane.y_axis])
    plane = Plane(cine.plane.to_patient(corner * cine.spacing_mm), x_axis, y_axis)
    return replace(cine, frames=np.maximum(frames, 0), plane=plane)


def cropped(cine: Slice, left: int, top: int) -> Slice:
    """Without this many pixels on each side."""
    assert cine.plane is not None
    plane = replace(cine.plane, origin=cine.plane.to_patient(np.multiply([left, top], cine.spacing_mm)))
    return replace(cine, frames=cine.frames[:, top:-top, left:-left].copy(), plane=plane)


def noisy(cine: Slice, levels: float, seed: int) -> Slice:
    """With Gaussian noise of this many grey levels."""
    noise = np.random.default_rng([seed, cine.series_number or 0]).normal(0, levels, cine.frames.shape)
    return replace(cine, frames=np.abs(cine.frames + noise).astype(np.float32))


CHANGES: dict[str, Callable[[Slice], Slice]] = {
    "turned 90°": partial(turned, degrees=90),
    "mirrored": partial(turned, degrees=0, mirrored=True),
    "transposed": partial(turned, degrees=270, mirrored=True),
    "turned 30°": partial(turned, degrees=30),
    "turned 137°, mirrored": partial(turned, degrees=137, mirrored=True),
    "cropped by 7 and 12 pixels": partial(cropped, left=7, top=12),
    "cropped by 37 and 51 pixels": partial(cropped, left=37, top=51),
    "noise of 1 grey level": partial(noisy, levels=1, seed=1),
    "noise of 2 grey levels": partial(noisy, levels=2, seed=2),
}


def peaks(result: Result, index: int) -> Floats:
    """Peak Ecc of a slice, and then of its segments."""
    strain = result.slices[index].strain
    assert strain is not None
    return strain.summaries.at(summary="peak", measure="ecc", layer="mid").values


def wall_area(result: Result, index: int) -> float:
    wall = result.slices[index].wall
    assert wall is not None
    return area(wall.epicardium) - area(wall.endocardium)


def amrg(data: Path) -> None:
    study = myotag.load(data / "tagged/amrg")
    base = myotag.analyze(study)
    print_header(
        "Largest change", "slice Ecc", "segment Ecc", "wall area", "EF (points)", "levels", "statuses"
    )
    for name, change in CHANGES.items():
        slices, long_axis = (tuple(map(change, cines)) for cines in (study.slices, study.long_axis))
        other = myotag.analyze(replace(study, slices=slices, long_axis=long_axis))
        pairs = [(base.slices[index], other.slices[index]) for index in CLOSED_RINGS]
        alike = [
            index
            for index, (a, b) in zip(CLOSED_RINGS, pairs, strict=True)
            if a.layout.level == b.layout.level
        ]
        moves = [np.abs(peaks(other, index) - peaks(base, index)) for index in alike]
        fractions = [result.heart_strain.measures["ejection_fraction"].value for result in (base, other)]
        print_row(
            name,
            f"{max(move[0] for move in moves):.4f}",
            f"{max(np.nanmax(move[1:]) for move in moves):.4f}",
            f"{max(abs(wall_area(other, index) / wall_area(base, index) - 1) for index in CLOSED_RINGS):.1%}",
            f"{100 * abs(fractions[1] - fractions[0]):.1f}",
            len(pairs) - len(alike),
            sum(a.status != b.status for a, b in pairs),
        )


if __name__ == "__main__":
    run_sections(amrg)
