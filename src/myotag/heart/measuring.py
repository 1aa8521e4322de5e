"""The strain, volumes and twist of a fitted heart."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.estimate import Estimate
from myotag.core.labelled import Labelled
from myotag.core.options import StrainDefinition
from myotag.core.reasons import Reason
from myotag.heart.akinesis import with_akinesis
from myotag.heart.beat import Gauges
from myotag.heart.catalogue import HEART_MEASURES
from myotag.heart.definitions import TENSOR
from myotag.heart.errors import heart_errors, wide_reasons
from myotag.heart.headlines import Headlines
from myotag.heart.mesh import undetermined
from myotag.heart.model import Heart
from myotag.measures.engineering import slopes
from myotag.measures.strain import GLOBAL, MAX_LOST_SHARE, MIN_CONFIDENCE
from myotag.measures.summaries import systole_reasons
from myotag.uncertainty.estimates import Estimates, fault_among


@dataclass(frozen=True, eq=False)
class HeartStrain:
    """Curves, their summaries and the headline measures. What the views do not determine is NaN.

    The segments are "global", which is AHA segments 1 to 16 by area, and then all 17.

    Attributes
    ----------
    curves
        By measure (see `TENSOR`), frame, segment and layer.
    peaks, errors
        By summary, measure, segment and layer: values from trusted frames only, and the half-widths of their
        95% intervals.
    confidence, trusted
        By frame and segment.
    thickness_mm
        By segment, on the reference frame.
    twist_distance_mm
        Between the two levels of twist.
    measures
        An estimate for each of `HEART_MEASURES`.
    reasons
        Why the heart should be reviewed.
    definition
        Of its strains.
    """

    reference_frame: int
    end_systolic_frame: int
    times_ms: Floats
    curves: Labelled
    peaks: Labelled
    errors: Labelled
    confidence: Labelled
    trusted: Labelled
    thickness_mm: Labelled
    cavity_ml: Floats
    twist_deg: Floats
    torsion_deg_per_cm: Floats
    shear_angle_deg: Floats
    twist_distance_mm: float
    measures: dict[str, Estimate]
    reasons: tuple[Reason, ...]
    definition: StrainDefinition = StrainDefinition.GREEN_LAGRANGE

    @property
    def trusted_peaks(self) -> Labelled:
        """Whether each of the `peaks` can be used."""
        return self._estimates.trusted

    def estimate(self, summary: str, measure: str, segment: str = GLOBAL, layer: str = "mid") -> Estimate:
        """One of the `peaks`, with its interval and its trust."""
        return self._estimates.at(summary, measure, segment, layer)

    @cached_property
    def _estimates(self) -> Estimates:
        systole_ms = self.times_ms[self.end_systolic_frame]
        return Estimates(self.peaks, self.errors, systole_ms, fault_among(self.reasons), self.definition)


@one_blas_thread()
def measure_heart(heart: Heart, end_systole: int | None = None) -> HeartStrain:
    """Measure the wall as it lies on the reference frame. By default, end-systole is its shortest."""
    gauges, reference = Gauges.on(heart), heart.reference_frame
    beat, confidence = gauges.read(heart.coefficients), gauges.confidence()
    trusted = confidence >= MIN_CONFIDENCE
    trusted[:, 0] &= np.mean(~trusted[:, 1:-1], axis=1) <= MAX_LOST_SHARE
    usable = trusted & (np.arange(len(trusted)) >= reference)[:, None]
    shortening = beat.shortening(heart)
    followed = usable[reference + 1 :, 0].any()
    end = reference + int(np.argmin(np.where(usable[:, 0] | ~followed, shortening, np.inf)[reference:]))
    # One lost segment is filled in from its neighbours, and is marked. It casts no doubt on the whole.
    reasons = heart.reasons + systole_reasons(trusted[:, :1], shortening[:, None], (), reference, end)

    times = np.full(len(trusted), np.nan) if heart.times_ms is None else heart.times_ms
    headlines = Headlines(gauges, beat, usable, end, reasons, end_systole)
    known = np.ones((len(TENSOR), 1, 1))
    known[undetermined(heart)] = np.nan
    curves = replace(headlines.strain, values=beat.strain * known[..., None])
    summaries = replace(headlines.peaks, values=headlines.peaks.values * known)
    frame_axes = {name: curves.axes[name] for name in ("frame", "segment")}
    twisting = np.nan if headlines.missing("twist_deg") else 1.0
    measures, errors = heart_errors(headlines, summaries)
    measures = {name: with_akinesis(name, estimate, summaries) for name, estimate in measures.items()}
    return HeartStrain(
        reference_frame=reference,
        end_systolic_frame=end_systole or end,
        times_ms=times,
        curves=curves,
        peaks=summaries,
        errors=errors,
        confidence=Labelled(confidence, frame_axes),
        trusted=Labelled(trusted, frame_axes),
        thickness_mm=Labelled(gauges.thickness_mm, {"segment": curves.axes["segment"]}),
        cavity_ml=beat.filling * (np.nan if headlines.missing("edv_ml") else headlines.enclosed_ml[0, 0]),
        twist_deg=twisting * beat.twist_deg,
        torsion_deg_per_cm=twisting * beat.twist_deg / (gauges.twist_distance_mm / 10),
        shear_angle_deg=twisting * beat.shear_angle_deg,
        twist_distance_mm=gauges.twist_distance_mm,
        measures=measures,
        reasons=reasons + wide_reasons(measures),
    )


@one_blas_thread()
def heart_strain_in(definition: StrainDefinition, heart: Heart, judged: HeartStrain) -> HeartStrain:
    """What `measure_heart` gave, in another definition. Intervals follow, and trust stays."""
    gauges, trusted = Gauges.on(heart), judged.trusted.values
    usable = trusted & (np.arange(len(trusted)) >= judged.reference_frame)[:, None]
    beat = gauges.read(heart.coefficients, definition)
    headlines = Headlines(gauges, beat, usable, judged.end_systolic_frame, judged.reasons)
    curves, peaks = (
        replace(old, values=np.where(np.isnan(old.values), np.nan, new.values))
        for old, new in ((judged.curves, headlines.strain), (judged.peaks, headlines.peaks))
    )
    factors, measures = slopes(peaks, definition), dict(judged.measures)
    for name, value in headlines.values().items():
        measure, estimate = HEART_MEASURES[name], measures[name]
        if measure.of_strain and estimate.value is not None and np.isfinite(value):
            error = estimate.error and estimate.error * measure.among(factors, otherwise=1)
            measures[name] = replace(estimate, value=value, error=error)
    errors = replace(judged.errors, values=judged.errors.values * factors.values)
    return replace(
        judged, curves=curves, peaks=peaks, errors=errors, measures=measures, definition=definition
    )
