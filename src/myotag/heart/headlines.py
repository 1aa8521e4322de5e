"""One number for each measure of the whole heart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.labelled import Labelled
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.heart.beat import Beat, Gauges
from myotag.heart.catalogue import HEART_MEASURES
from myotag.heart.definitions import AHA_SEGMENTS, NUMBERED_SEGMENTS, TENSOR
from myotag.heart.readings import Readings, uniformity
from myotag.heart.shape import enclosed_ml
from myotag.measures.course import Course, Phases, peak_of
from myotag.measures.strain import GLOBAL, LAYERS, MID
from myotag.measures.summaries import SUMMARIES
from myotag.measures.volumes import MUSCLE_G_PER_ML

# Whether each component of `TENSOR` peaks at its highest value, or its lowest; 0 for whichever is further.
_PEAKS = np.array([-1, -1, 1, 0, 0, 0, 1, 0, -1, 1])


@dataclass(frozen=True, eq=False)
class Headlines:
    """`usable` is by frame and segment, `end` is end-systole, and `reasons` are the heart's.

    The end-systolic volume is the smallest, or that of the frame `given_end`.
    """

    gauges: Gauges
    beat: Beat
    usable: Mask
    end: int
    reasons: tuple[Reason, ...]
    given_end: int | None = None

    @cached_property
    def enclosed_ml(self) -> Floats:
        """For the shape, then each draw: within both borders, and the shape's cavity up to that valve."""
        heart, shape = self.gauges.heart, self.gauges.heart.shape
        borders, valves = np.r_[[shape.borders], heart.border_draws], np.r_[[shape.valve], heart.valve_draws]
        return np.c_[
            enclosed_ml(heart.basis, borders, valves), enclosed_ml(heart.basis, shape.borders, valves)[:, 0]
        ]

    @cached_property
    def phases(self) -> Phases:
        """Of the wall's shortening around it or, where the views do not show that, along it."""
        heart = self.gauges.heart
        times_ms = np.full(len(self.usable), np.nan) if heart.times_ms is None else heart.times_ms
        return Phases.of(self.beat.shortening(heart), self.usable[:, 0], times_ms, self.given_end or self.end)

    @cached_property
    def strain(self) -> Labelled:
        """By measure, frame, segment and layer, whether or not the views determine it."""
        segments = (GLOBAL, *(NUMBERED_SEGMENTS if self.gauges.heart.insertion is None else AHA_SEGMENTS))
        axes = {"measure": tuple(TENSOR), "frame": None, "segment": segments, "layer": LAYERS}
        return Labelled(self.beat.strain, axes)

    @cached_property
    def peaks(self) -> Labelled:
        """Its summaries, by summary, measure, segment and layer."""
        axes = {"summary": SUMMARIES} | {name: own for name, own in self.strain.axes.items() if own}
        course = Course(self.beat.strain, self.usable & self.usable[self.end], self.phases)
        return Labelled(course.summaries(_PEAKS), axes)

    def missing(self, name: str) -> Reason | None:
        """Why the views do not determine a measure."""
        heart = self.gauges.heart
        known = {
            "times": self.phases.timed,
            "atrial": self.phases.atrial,
            "walls": heart.insertion is not None,
        }
        shown = {*heart.shows, *Level, "wall", *(need for need, holds in known.items() if holds)}
        return HEART_MEASURES[name].lacking(shown)

    def curves(self, beat: Beat, enclosed: Floats) -> dict[str, Floats]:
        """What some measures are the peaks of. `enclosed` has one row, or one for each of the beat's."""
        (inner, outer, moved), (ecc, ell, err) = enclosed.T, beat.strain[:3, :, 0, MID]
        # The tags show the stroke volume, whatever the borders: a wider cavity is only emptied less.
        emptied = (1 - beat.filling) * moved
        return {
            "gcs": ecc,
            "gls": ell,
            "grs": err,
            "edv_ml": inner,
            "esv_ml": inner - emptied,
            "ejection_fraction": emptied / inner,
            "mass_g": MUSCLE_G_PER_ML * (outer - inner),
            "wall_thickening": beat.thickening,
            "twist_deg": beat.twist_deg,
            "torsion_deg_per_cm": beat.twist_deg / (self.gauges.twist_distance_mm / 10),
            "shear_angle_deg": beat.shear_angle_deg,
            "cure": uniformity(beat.ecc_around[:, None]),
        }

    def values(self) -> dict[str, float]:
        """For each of `HEART_MEASURES`, whether or not the views determine it."""
        (inner, outer, _), beat, gauges = self.enclosed_ml[0], self.beat, self.gauges
        followed = self.usable[:, 0] | (np.arange(len(self.usable)) == self.end)
        smallest = peak_of(beat.filling, followed, self.phases.times, -1)
        filling = smallest if self.given_end is None else beat.filling[self.given_end]
        readings = Readings(
            self.phases,
            self.strain.at(layer="mid"),
            self.peaks.at(layer="mid"),
            self.usable,
            gauges.areas,
            beat.ecc_around,
            float(gauges.thickness_mm[0]),
            beat.thickening,
            twist_deg=beat.twist_deg,
            shear_angle_deg=beat.shear_angle_deg,
            filled_ml=inner,
            emptied_ml=inner * filling,
            wall_ml=outer - inner,
            twist_distance_mm=gauges.twist_distance_mm,
        )
        return {name: float(measure.function(readings)) for name, measure in HEART_MEASURES.items()}
