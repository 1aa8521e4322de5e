"""What was found in a study. Positions are in image mm."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from myotag.core.arrays import Floats, Labels
from myotag.core.errors import InputError
from myotag.core.estimate import Estimate
from myotag.core.options import Options
from myotag.core.reasons import Reason
from myotag.core.study import Slice, Study
from myotag.core.wall import Label, Wall
from myotag.correction import Corrections
from myotag.heart import Heart, HeartMesh, HeartStrain, heart_mesh
from myotag.heart.stand_ins import StandIn, stand_in_measures
from myotag.measures import Twist, Volumes
from myotag.measures.maps import wall_maps
from myotag.uncertainty.study import MERELY_POOR, beyond_the_ventricle
from myotag.version import __version__
from myotag.view_result import SliceResult, Status

if TYPE_CHECKING:
    from pandas import DataFrame

    from myotag.report.figures import Figures


NOT_FITTED = Reason("not-fitted", "No heart was fitted. Analyze the study to get one.")


@dataclass(frozen=True, eq=False)
class Result:
    """A study and all that was found in it. In a notebook it shows its report.

    Attributes
    ----------
    slices, long_axis
        One for each of the study's.
    scale
        The size of the heart against the adult one that the models were shown; see `Wall`.
    analyzed
        Whether motion and strain were asked for.
    volumes
        Or why the stack gives none.
    heart, heart_strain
        The model that was fitted to all views, or why there is none; and its numbers.
    automatic
        Once a person has made corrections: what was found without them.
    """

    study: Study
    slices: tuple[SliceResult, ...]
    options: Options
    model_hash: str
    scale: float = 1.0
    version: str = __version__
    analyzed: bool = False
    volumes: Volumes | Reason = Reason("not-measured", "Volumes have not been measured.")  # noqa: RUF009 (a str)
    twist: Twist | None = None
    automatic: "Result | None" = None
    long_axis: tuple[SliceResult, ...] = ()
    heart: Heart | Reason = NOT_FITTED
    heart_strain: HeartStrain | None = None

    @cached_property
    def heart_mesh(self) -> HeartMesh | None:
        """The fitted heart's wall through the beat."""
        return None if isinstance(self.heart, Reason) else heart_mesh(self.heart, self.options.strain)

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        """The study's row, as in heart.csv: the fitted heart's measures, or else what single views give."""
        if self.heart_strain:
            return self.heart_strain.measures
        views = [
            StandIn(view.strain, view.contours, next(iter(view.reasons), None))
            for view in self.views
            if view.strain
        ]
        return stand_in_measures(views, self.heart if isinstance(self.heart, Reason) else NOT_FITTED)

    @property
    def status(self) -> Status:
        """The study's: `review` if it has `reasons`, and `no-ventricle` if no view shows one."""
        if not any(view.contours for view in self.views):
            return Status.NO_VENTRICLE
        return Status.REVIEW if self.reasons else Status.OK

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why a person should look at the study. Each sentence starts with the place to look at."""
        doubts = [("Heart", reason) for reason in (self.heart_strain.reasons if self.heart_strain else ())]
        for index in self.to_look_at:
            doubts += [(self.study.name_of(index).capitalize(), doubt) for doubt in self.views[index].reasons]
        return tuple(Reason(reason.code, f"{place}: {reason}") for place, reason in doubts)

    @property
    def to_look_at(self) -> list[int]:
        """The `views` that make the study `review`.

        Slices beyond the ventricle do not. Nor do merely poor views, if the others give a sound heart.
        """
        codes = [{reason.code for reason in view.reasons} if view.contours else None for view in self.views]
        count, heart = len(self.slices), self.heart
        places = heart.places[:count] if isinstance(heart, Heart) and "volume" in heart.shows else None
        beyond = beyond_the_ventricle(codes[:count], places)
        outweighed = MERELY_POOR if self.heart_strain and not self.heart_strain.reasons else frozenset()
        return [index for index, own in enumerate(codes) if own and own - outweighed and index not in beyond]

    def is_trusted(self, measure: str, slices: Iterable[int] | None = None) -> bool:
        """Whether twist or volumes can be used: as the heart's `measure` can, or else these slices."""
        estimate = self.heart_strain.measures[measure] if self.heart_strain else None
        if estimate and estimate.value is not None:
            return estimate.trusted
        # A sum over the model's own rings may count the atrium in systole.
        return (measure != "ejection_fraction" or self.options.masks) and not self.to_review(slices)

    @property
    def cavity_times_ms(self) -> Floats | None:
        """The times of the frames that `volumes` has: the heart's, or else the middle slice's."""
        frames = len(self.volumes.cavity_ml) if isinstance(self.volumes, Volumes) else None
        if isinstance(self.heart, Heart) and len(self.heart.coefficients) == frames:
            return self.heart.times_ms
        present = [index for index, view in enumerate(self.slices) if view.contours]
        return self.study.slices[(present[0] + present[-1]) // 2].times_ms if present else None

    @property
    def views(self) -> tuple[SliceResult, ...]:
        """The slices, then the long-axis views. One index counts through both."""
        return self.slices + self.long_axis

    def with_views(self, views: Sequence[SliceResult]) -> "Result":
        """This result with these in place of its `views`."""
        count = len(self.study.slices)
        return replace(self, slices=tuple(views[:count]), long_axis=tuple(views[count:]))

    @property
    def corrections(self) -> Corrections:
        """What a person did in review."""
        return {index: view.correction for index, view in enumerate(self.views) if view.correction}

    def to_review(self, indices: Iterable[int] | None = None) -> list[int]:
        """Which of these slices, by default all, have the status `review`."""
        chosen = range(len(self.slices)) if indices is None else indices
        return [index for index in chosen if self.slices[index].status == Status.REVIEW]

    def labels(self, index: int) -> Labels:
        """One of `views` as labels, shape (frames, rows, columns): 0 background, 1 cavity, 2 myocardium."""
        return labels_of(self.study.views[index], self.views[index].contours)

    def maps(self, index: int, *, on_reference: bool = False) -> dict[str, Floats]:
        """Strain and displacement on the grid of one of `views`: by name, shape (frames, rows, columns).

        The names are the view's strains, such as "ecc"; "dx_mm" and "dy_mm", the displacement since the
        reference frame along x and y; and "confidence". Values are NaN outside the myocardium of
        `labels`, and where the tags were lost.

        Parameters
        ----------
        on_reference
            Whether a pixel follows the tissue that it held in the reference frame. By default it shows the
            tissue that is in it in each frame.
        """
        cine, view = self.study.slice_at(index), self.views[index]
        if not (view.strain and view.motion and view.wall):
            raise InputError(f"{self.study.name_of(index).capitalize()} has no strain, and so no maps.")
        inside = self.labels(index) == Label.MYOCARDIUM
        return wall_maps(
            view.motion, view.wall, inside, cine.spacing_mm, view.strain.definition, on_reference=on_reference
        )

    def table(self, name: str = "heart") -> "DataFrame":
        """One of the tables that `save` writes, such as "heart", "heart-segments" or "peaks", in pandas."""
        from myotag.export.tables import data_frame

        return data_frame(self, name)

    def save(
        self,
        directory: Path | str,
        *,
        export: Collection[str] = (),
        report: bool = True,
        overwrite: bool = False,
    ) -> "Result":
        """Write the result's files. They replace an earlier result as a whole, and nothing else.

        Corrections that a person made in that folder are kept and applied. Returns what was written.

        Parameters
        ----------
        export
            Any of "seg" (DICOM-SEG), "points" (the tracked wall as CSV), "vtk", "maps" (NIfTI) and
            "animation" (GIF).
        report
            Whether a result of `analyze` gets its report.html.
        overwrite
            Whether to replace a result of other images, or one with strain by one without.
        """
        from myotag.saving import save_result

        return save_result(self, Path(directory), export=export, report=report, overwrite=overwrite)

    @property
    def figures(self) -> "Figures":
        """The report's figures in Matplotlib, such as ``result.figures.bullseye()``."""
        from myotag.report.figures import Figures

        return Figures(self)

    def __repr__(self) -> str:
        return f"<myotag.Result: {', '.join(view.status for view in self.views)}>"

    def _repr_html_(self) -> str:
        from myotag.report.page import notebook_html

        return notebook_html(self)


def labels_of(cine: Slice, walls: Sequence[Wall]) -> Labels:
    """The labels of a slice's frames; all background if there are no walls."""
    labels = np.zeros(cine.frames.shape, np.uint8)
    for frame, wall in enumerate(walls):
        labels[frame] = wall.labels(cine.frames[frame].shape, cine.spacing_mm)
    return labels
