"""The measures of one view, by frame, segment and layer."""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.labelled import Labelled
from myotag.core.motion import Motion
from myotag.core.options import StrainDefinition
from myotag.core.reasons import Reason
from myotag.core.wall import Wall
from myotag.measures.catalogue import Imaging, measures_of, values_of
from myotag.measures.course import Course, Phases, peak_of
from myotag.measures.kinematics import Kinematics
from myotag.measures.long_axis import ArchLayout, valve_descent_mm
from myotag.measures.segments import SegmentLayout
from myotag.measures.summaries import SUMMARIES, systole_reasons

LAYERS = ("endo", "mid", "epi", "wall")
MID = LAYERS.index("mid")
GLOBAL = "global"
# The middles of the wall's thirds, from -1 at the endocardium to 1 at the epicardium.
DEPTHS = np.array([-2 / 3, 0, 2 / 3])
SPOKES = 96
MIN_CONFIDENCE = 0.5
# The whole slice's value stands while no more than this share of its segments is lost.
MAX_LOST_SHARE = 1 / 3


Layout = SegmentLayout | ArchLayout


@dataclass(frozen=True, eq=False)
class SliceStrain:
    """Curves and their summaries. `DEFINITIONS` says what each means; what is unknown is NaN.

    The segments are "global", then the layout's.

    Attributes
    ----------
    curves, rates
        By measure, frame, segment and layer. Rates are per second.
    confidence, trusted
        By frame and segment.
    summaries
        By summary, measure, segment and layer, from trusted values only.
    reasons
        Doubts about the whole, and which segments were lost.
    valve_descent_mm
        In a long-axis view, for each frame. It is NaN where the tags were lost at either end of the wall.
    errors
        Half-widths of the 95% intervals of the `summaries`. The pipeline adds them.
    definition
        Of its strains.
    """

    reference_frame: int
    end_systolic_frame: int
    times_ms: Floats
    curves: Labelled
    rates: Labelled
    confidence: Labelled
    trusted: Labelled
    summaries: Labelled
    reasons: tuple[Reason, ...]
    valve_descent_mm: Floats | None = None
    errors: Labelled | None = None
    definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE

    @property
    def measures(self) -> tuple[str, ...]:
        """The names of those that were taken."""
        return self.curves.labels("measure")

    @property
    def segments(self) -> tuple[str, ...]:
        """Their names."""
        return self.curves.labels("segment")

    @property
    def usable(self) -> Mask:
        """By frame and segment, what the `summaries` were taken from."""
        return _usable(self.trusted.values, self.reference_frame, self.end_systolic_frame)

    @property
    def phases(self) -> Phases:
        """Those of the mid-wall's strain along the wall."""
        shortening = self.curve(self.measures[0])
        return Phases.of(shortening, self.usable[:, 0], self.times_ms, self.end_systolic_frame)

    @property
    def peak_ecc(self) -> float | None:
        """The most negative mid-wall mean circumferential strain, unless the tags were lost."""
        return self.summary("peak", "ecc")

    @property
    def peak_valve_descent_mm(self) -> float | None:
        """The valve plane's greatest descent, unless the tags were lost at end-systole."""
        descent = self.valve_descent_mm
        if (
            descent is None
            or self.summary("peak", "ell") is None
            or np.isnan(descent[self.end_systolic_frame])
        ):
            return None
        known = np.isfinite(descent) & (np.arange(len(descent)) >= self.reference_frame)
        return peak_of(descent, known, self.times_ms, 1)

    def curve(self, measure: str, segment: str = GLOBAL, layer: str = "mid") -> Floats:
        """One value for each frame, trusted or not."""
        return self.curves.at(measure=measure, segment=segment, layer=layer).values

    def trusted_frames(self, segment: str = GLOBAL) -> Mask:
        """For each frame, whether a segment's values can be used."""
        return self.trusted.at(segment=segment).values

    def summary(self, summary: str, measure: str, segment: str = GLOBAL, layer: str = "mid") -> float | None:
        """One of `SUMMARIES`, if it is known."""
        if measure not in self.measures:
            return None
        value = float(self.summaries.at(summary=summary, measure=measure, segment=segment, layer=layer))
        return None if np.isnan(value) else value


def measure_strain(
    motion: Motion,
    wall: Wall,
    times_ms: Floats | None,
    layout: Layout,
    end_systole: int | None = None,
    *,
    definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE,
) -> SliceStrain:
    """Measure the wall that the contours outline on the motion's reference frame.

    End-systole is by default the frame of greatest shortening. Peaks do not depend on it.
    """
    along = layout.start_angle + (np.arange(SPOKES) + 0.5) * (2 * np.pi / SPOKES)
    tissue, reference = Kinematics(motion, wall, along, DEPTHS, layout.turn), motion.reference_frame
    measures = measures_of(Imaging.of(wall, motion))
    inside = layout.segment_of(along) == np.arange(len(layout.names))[:, None]
    values = np.stack([*values_of(tissue, measures, definition).values()])
    segmental, areas = _by_segment(values, inside, tissue)

    on_mid_line = np.vstack([np.ones(SPOKES), inside]) * tissue.lengths[:, MID]
    confidence = motion.confidence(tissue.points[:, MID]) @ (on_mid_line.T / on_mid_line.sum(axis=1))
    sound = confidence[:, 1:] >= MIN_CONFIDENCE
    whole = (confidence[:, 0] >= MIN_CONFIDENCE) & (np.mean(~sound, axis=1) <= MAX_LOST_SHARE)
    trusted = np.c_[whole, sound]

    timed = times_ms is not None and len(times_ms) > 1 and np.all(np.diff(times_ms) > 0)
    times = np.asarray(times_ms, np.float64) if timed else np.full(len(trusted), np.nan)
    curves = _with_global(segmental, areas, sound)
    # Global changes are means of the segments', or a segment that drops out would look like one.
    changes = _with_global(np.diff(segmental, axis=1), areas, sound[1:] & sound[:-1])

    frame_axes = {"frame": None, "segment": (GLOBAL, *layout.names)}
    axes = {"measure": tuple(each.name for each in measures), **frame_axes, "layer": LAYERS}
    leading = Labelled(curves, axes).at(measure=0, layer="mid").values
    if len(motion.directions) == 1:
        leading = np.broadcast_to(_narrowing(tissue)[:, None], leading.shape)
    shortening = leading[:, 0]
    followed = trusted[:, 0] & (np.arange(len(trusted)) >= reference)
    end = int(np.argmin(np.where(followed, shortening, np.inf))) if followed.any() else reference
    usable = _usable(trusted, reference, end)
    phases = Phases.of(shortening, usable[:, 0], times, end_systole or end)
    course = Course(curves, usable, phases, changes)
    summaries = course.summaries(np.array([measure.peaks for measure in measures]))
    summary_axes = {"summary": SUMMARIES} | {name: axes[name] for name in ("measure", "segment", "layer")}
    descent = None
    if isinstance(layout, ArchLayout) and len(motion.directions) > 1:
        descent = np.where(sound[:, 0] & sound[:, -1], valve_descent_mm(motion, wall, layout), np.nan)
    return SliceStrain(
        reference_frame=reference,
        end_systolic_frame=end_systole or end,
        times_ms=times,
        curves=Labelled(curves, axes),
        rates=Labelled(course.rates(), axes),
        confidence=Labelled(confidence, frame_axes),
        trusted=Labelled(trusted, frame_axes),
        summaries=Labelled(summaries, summary_axes),
        reasons=systole_reasons(trusted, leading, layout.names, reference, end),
        valve_descent_mm=descent,
        definition=definition,
    )


def _usable(trusted: Mask, reference: int, end: int) -> Mask:
    """A segment that is lost at end-systole has no peak: the frames before would pass for a weak beat."""
    usable = trusted & (np.arange(len(trusted)) >= reference)[:, None]
    return usable & usable[end] & usable[reference + 1 :, 0].any()


def _narrowing(tissue: Kinematics) -> Floats:
    """The strain of the whole wall's width across lines, which shows the beat as Ecc does."""
    widths = np.std(tissue.positions[:, :, MID] @ tissue.motion.directions[0], axis=1)
    return ((widths / widths[tissue.motion.reference_frame]) ** 2 - 1) / 2


def _by_segment(values: Floats, inside: Mask, tissue: Kinematics) -> tuple[Floats, Floats]:
    """Means of shape (measures, frames, segments, LAYERS), and the areas, shape (segments, LAYERS)."""
    members = inside.astype(np.float64)
    sums, areas = members @ (values * tissue.lengths), members @ tissue.lengths
    sums, areas = (
        np.concatenate([total, total.sum(axis=-1, keepdims=True)], axis=-1) for total in (sums, areas)
    )
    return sums / areas, areas


def _with_global(segmental: Floats, areas: Floats, sound: Mask) -> Floats:
    """Put first the mean over each frame's sound segments; over all, if too few are sound."""
    counted = sound | (np.mean(~sound, axis=1, keepdims=True) > MAX_LOST_SHARE)
    weights = counted[..., None] * areas
    mean = (segmental * weights).sum(axis=2, keepdims=True) / weights.sum(axis=1, keepdims=True)
    return np.concatenate([mean, segmental], axis=2)
