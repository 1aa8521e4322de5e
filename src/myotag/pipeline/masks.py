"""The user's own wall, as an input of the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from myotag.core.arrays import Labels
from myotag.core.errors import InputError
from myotag.core.study import Slice, Study
from myotag.core.wall import Label
from myotag.io.files import input_files
from myotag.tags import TagPattern

MaskSource = str | PathLike[str] | np.ndarray | Sequence[np.ndarray]


@dataclass(frozen=True, eq=False)
class Masks:
    """Masks of the wall, on one frame, on some or on all.

    Attributes
    ----------
    source
        Anything that `myotag.io.load_view_masks` reads, or an array for each view, of shape (frames, rows,
        columns) or (rows, columns). A frame without myocardium is unlabelled.
    frame
        The frame that masks of one frame lie on; by default the reference frame. Given as one for each
        slice, it leaves the masks of long-axis views on theirs.
    cavity, myocardium
        Their values in the masks.
    """

    source: MaskSource
    frame: int | Sequence[int] | None = None
    cavity: int = 1
    myocardium: int = 2

    @property
    def files(self) -> list[Path]:
        """What is read, so that it is never overwritten."""
        return input_files(Path(self.source)) if isinstance(self.source, str | PathLike) else []

    def read(self, study: Study, tags: Sequence[TagPattern | None]) -> list[Labels]:
        """For each view, `Label` values of shape (frames, rows, columns)."""
        # They need libraries that are slow to import.
        from myotag.io.mask_grid import checked_frames
        from myotag.io.masks import load_view_masks

        frames = [pattern.reference_frame if pattern else 0 for pattern in tags]
        if self.frame is not None:
            chosen = Study(study.slices or study.long_axis)
            try:
                frames[: len(chosen.slices)] = checked_frames(self.frame, chosen)
            except InputError as error:
                raise error.renamed(frame="mask_frame") from error
            if np.size(self.frame) == 1:
                # A view that is too short for it cannot have a mask there.
                frames = [
                    frames[0] if frames[0] < len(cine.frames) else own
                    for cine, own in zip(study.views, frames, strict=True)
                ]
        if isinstance(self.source, str | PathLike):
            labels = load_view_masks(
                self.source, study, cavity=self.cavity, myocardium=self.myocardium, frame=frames
            )
        else:
            lone = len(study.views) == 1 and len(self.source) > 1 and np.ndim(self.source[0]) < 3
            arrays = [np.asarray(self.source)] if lone else list(self.source)
            if len(arrays) == len(study.slices):
                arrays += [np.zeros(cine.frames.shape) for cine in study.long_axis]
            if len(arrays) != len(study.views):
                raise InputError(f"`masks` holds {len(arrays)} arrays, for {len(study.views)} views.")
            labels = list(map(self._placed, arrays, study.views, frames))
        if not any((array == Label.MYOCARDIUM).any() for array in labels):
            raise InputError("`masks` holds no myocardium. Give its value with `myocardium`.")
        return labels

    def _placed(self, array: np.ndarray, cine: Slice, frame: int) -> Labels:
        if np.shape(array) not in (cine.frames.shape, cine.frames.shape[1:]):
            raise InputError(
                f"An array of `masks` has shape {np.shape(array)}, but its slice has {cine.frames.shape}: "
                "frames, rows and columns."
            )
        labels = np.zeros(cine.frames.shape, np.uint8)
        drawn = labels if np.ndim(array) == 3 else labels[frame]
        drawn[np.equal(array, self.cavity)] = Label.CAVITY
        drawn[np.equal(array, self.myocardium)] = Label.MYOCARDIUM
        return labels
