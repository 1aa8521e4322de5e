"""Masks that say where they lie, from DICOM-SEG or from volumes, put on the pixels of a study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Mask
from myotag.core.errors import InputError
from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Label
from myotag.io.pairs import same_plane

_GRID_TOLERANCE_PX = 0.1
# The first that matches counts. A filled epicardium does for myocardium, as the cavity is laid over it.
_MEANINGS = tuple(
    (re.compile(rf"(?<![a-z])({words})(?![a-z])", re.I), label)
    for words, label in (
        (r"right|rv[a-z]*|[lr]a|atri[a-z]+|aort[a-z]+|papillary|scar|infarct[a-z]*", Label.BACKGROUND),
        (r"(lv)?(myo|epi)(cardium|cardial)?|lvm|wall", Label.MYOCARDIUM),
        (r"(lv)?endo(cardium|cardial)?|cavity|blood(pool)?|lumen|lv(c|bp)?|left[ _]ventricle", Label.CAVITY),
    )
)


@dataclass(frozen=True, eq=False)
class Drawing:
    """One segment on one image, and all that its file says of its place.

    `sources` are the (slice, frame) of the images that it refers to.
    """

    segment: int
    meaning: Label | None
    pixels: Mask
    plane: Plane | None
    spacing_mm: tuple[float, float] | None
    phase: int | None
    time_ms: float | None = None
    sources: frozenset[tuple[int, int]] = frozenset()


def meaning_of(*names: str) -> Label | None:
    """What the first of a segment's names that says anything says that it is."""
    return next((label for name in names for pattern, label in _MEANINGS if pattern.search(name)), None)


def painted(
    name: str, drawings: Sequence[Drawing], study: Study, chosen: tuple[int, int], frames: list[int] | None
) -> list[NDArray]:
    """One (frames, rows, columns) array a slice, with the values `chosen` for cavity and myocardium.

    Those are segment numbers, unless they are the usual 1 and 2 and the segments say what they are. What says
    nothing of its time goes on its slice's entry in `frames`.
    """
    by_meaning = chosen == (Label.CAVITY, Label.MYOCARDIUM) and any(
        drawing.meaning == Label.MYOCARDIUM for drawing in drawings
    )
    layers = []
    for drawing in drawings:
        value = (drawing.meaning or 0) if by_meaning else drawing.segment
        if value and (index := _slice_of(drawing, study)) is not None:
            frame = _frame_of(drawing, study.slices[index], [t for z, t in drawing.sources if z == index])
            if frame is None:
                if frames is None:
                    raise InputError(f"{name} does not say which frame it is drawn on. Give it with `frame`.")
                frame = frames[index]
            layers.append((value, index, frame, drawing))
    if drawings and not layers:
        raise InputError(f"{name} lies on none of the study's slices. Give the masks of these images.")
    if len({(*place, drawing.segment) for *place, drawing in layers}) < len(layers):
        raise InputError(
            f"{name} has a segment twice on one image, or does not say which frames they were drawn on. "
            "Give one object."
        )

    arrays = [np.zeros(cine.frames.shape, np.uint16) for cine in study.slices]
    # Segments may overlap: the cavity lies on top, and the myocardium under it.
    layers.sort(key=lambda layer: (layer[0] == chosen[0], layer[0] == chosen[1]))
    for value, index, frame, drawing in layers:
        arrays[index][frame][_on_grid(name, drawing, study.slices[index])] = value
    return arrays


def _slice_of(drawing: Drawing, study: Study) -> int | None:
    """By geometry where there is any: an object may list all its sources at once, not frame by frame."""
    indices = {index for index, _ in drawing.sources}
    if drawing.plane and all(cine.plane for cine in study.slices):
        indices = {
            index
            for index, cine in enumerate(study.slices)
            if cine.plane and same_plane(cine.plane, drawing.plane, drawing.pixels.shape, drawing.spacing_mm)
        }
    return indices.pop() if len(indices) == 1 else None


def _frame_of(drawing: Drawing, cine: Slice, referenced: list[int]) -> int | None:
    """By the one image that it refers to, else by its phase, else by its trigger time."""
    if len(cine.frames) == 1:
        return 0
    if len(referenced) == 1:
        return referenced[0]
    if drawing.phase is not None and drawing.phase < len(cine.frames):
        return drawing.phase
    if drawing.time_ms is not None and cine.times_ms is not None:
        apart = np.abs(cine.times_ms - drawing.time_ms)
        if apart.min() <= np.median(np.diff(cine.times_ms)) / 2:
            return int(apart.argmin())
    return None


def _on_grid(name: str, drawing: Drawing, cine: Slice) -> Mask:
    """Its pixels may be the slice's flipped, transposed or cropped, but not resampled."""
    shape, placed = cine.frames.shape[1:], np.zeros(cine.frames.shape[1:], bool)
    if drawing.plane is None or drawing.spacing_mm is None or cine.plane is None:
        if drawing.pixels.shape == shape:
            return drawing.pixels
    else:
        drawn = np.argwhere(drawing.pixels)[:, ::-1]
        points = np.vstack([[[0, 0], [1, 0], [0, 1]], drawn]) * drawing.spacing_mm
        exact = cine.plane.to_image(drawing.plane.to_patient(points)) / cine.spacing_mm
        nearest = np.rint(exact).astype(int)
        unit_steps = (np.abs(nearest[1:3] - nearest[0]).sum(axis=1) == 1).all()
        if unit_steps and np.abs(exact - nearest).max() < _GRID_TOLERANCE_PX:
            x, y = nearest[3:][((nearest[3:] >= 0) & (nearest[3:] < shape[::-1])).all(axis=1)].T
            placed[y, x] = True
            return placed
    raise InputError(f"{name} was drawn on other pixels than these images'. Resample it onto their grid.")
