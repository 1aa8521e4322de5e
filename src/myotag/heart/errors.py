"""The intervals of the whole heart's numbers."""

from collections.abc import Mapping

import numpy as np

from myotag.core.estimate import Estimate
from myotag.core.labelled import Labelled
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.heart.catalogue import HEART_MEASURES
from myotag.heart.headlines import Headlines
from myotag.measures.strain import GLOBAL, MID
from myotag.measures.summaries import LOST_TAGS
from myotag.uncertainty.estimates import HALF_WIDTH, NOT_FOLLOWED, WIDE
from myotag.uncertainty.summaries import summary_errors, unknown_delay_ms

# For each measure: the standard deviation of errors that the fit cannot see, such as those that all contours
# or all tracks share, as a constant and as a share of the value; and the half-width beyond which it is not
# trusted, in the same form. The first two were measured on simulated hearts.
ERRORS = {
    "gcs": (0.0038, 0.025, 0.03, 0),
    "gls": (0.004, 0.03, 0.04, 0),
    "grs": (0.02, 0.08, 0.15, 0.35),
    "edv_ml": (0, 0.045, 0, 0.25),
    "esv_ml": (0, 0.07, 0, 0.45),
    "ejection_fraction": (0.02, 0, 0.12, 0),
    "mass_g": (0, 0.06, 0, 0.3),
    "twist_deg": (0.4, 0.05, 3, 0.25),
    "torsion_deg_per_cm": (0, 0.07, 1, 0.25),
    "shear_angle_deg": (0.2, 0.05, 1.5, 0.25),
    "untwist_rate_deg_per_s": (4, 0.12, 30, 0.4),
    "cure": (0.004, 0, 0.1, 0),
    "time_to_peak_sd_ms": (4.5, 0.15, 25, 0.5),
    "septal_to_lateral_delay_ms": (10, 0.1, 50, 0.3),
    "post_systolic_index": (0.005, 0.2, 0.05, 0.5),
    "wall_thickness_mm": (0, 0.07, 0, 0.3),
    "wall_thickening": (0.015, 0.06, 0.12, 0.3),
    **{f"{name}_{level}": (0.006, 0.035, 0.045, 0) for name in ("gcs", "gls") for level in Level},
    **{f"grs_{level}": (0.04, 0.1, 0.2, 0.35) for level in Level},
    **{f"{name}_time_to_peak_ms": (9, 0, 50, 0) for name in ("gcs", "gls", "grs")},
    **{
        f"{name}_{phase}_rate_per_s": (0.02 * size, share * widening, 0.15 * size, 0.3)
        for name, size, widening in (("gcs", 1, 1), ("gls", 1, 1), ("grs", 5, 1.8))
        for phase, share in (("systolic", 0.04), ("early_diastolic", 0.07), ("late_diastolic", 0.17))
    },
}
# The constants of times and rates are for a systole of this length, and follow it by these powers.
USUAL_SYSTOLE_MS = 330.0
TIME_POWERS = {"ms": 1, "per second": -1, "degrees per second": -1}
# Those errors are so many times as large with only short-axis or only long-axis views.
ONE_AXIS_WIDENING = 1.6
# Short-axis slices show circumferential strain themselves: on simulated hearts its error grows only so much.
SHORT_AXIS_GCS_WIDENING = 1.3
# These measures are of the reference frame, so the second reasons do not concern them.
_AT_REST, _OF_THE_BEAT = ("edv_ml", "mass_g", "wall_thickness_mm"), LOST_TAGS | {"still-shortening"}
# The same for a measure that has not been held against simulated hearts.
UNMEASURED = (0, 0.15, 0, 0.5)
# The unseen error of a segment's strain along the wall, in the same form.
UNSEEN_OF_SEGMENT = (0.006, 0.04)
# All those errors are for views whose strain, and whose borders in an adult's mm, are this unsure.
USUAL_STRAIN_DEVIATION, USUAL_BORDER_DEVIATION_MM = 0.006, 0.5
# The fit smooths an infarct. That costs this share of the spread of its segments' Ecc beyond the usual one,
# and this share of what CURE lacks of 1.
SMOOTHED_SHARE, USUAL_UNEVENNESS, SMOOTHED_SHARE_OF_CURE = 0.3, 0.025, 0.6
# Measures of dyssynchrony are unsure by these shares of the error of a segment's time to peak.
SHARES_OF_A_SEGMENTS_TIME = {"time_to_peak_sd_ms": 0.25, "septal_to_lateral_delay_ms": 0.5}
# A heart needs review if one of these is too unsure.
_LEADING = ("gcs", "gls")


def heart_errors(headlines: Headlines, peaks: Labelled) -> tuple[dict[str, Estimate], Labelled]:
    """An estimate for each of `HEART_MEASURES`, and half-widths of 95% intervals with the axes of `peaks`."""
    heart = headlines.gauges.heart
    at_end = heart.coefficients[headlines.end]
    beat = headlines.gauges.read(np.r_[[at_end], at_end + heart.motion_draws])
    drawn = headlines.curves(beat, headlines.enclosed_ml)
    spreads = {name: np.sqrt(np.mean((values[1:] - values[0]) ** 2)) for name, values in drawn.items()}
    values = headlines.values()
    spreads["cure"] = np.hypot(spreads["cure"], SMOOTHED_SHARE_OF_CURE * (1 - values["cure"]))

    constant, share = UNSEEN_OF_SEGMENT
    unseen = np.hypot(constant, share * np.abs(beat.strain[:2, 0, :, MID]).max(axis=0))
    unseen[0] = np.hypot(ERRORS["gcs"][0], ERRORS["gcs"][1] * beat.strain[0, 0, 0, MID])
    spread = np.sqrt(np.mean((beat.strain[:, 1:] - beat.strain[:, :1]) ** 2, axis=1))
    errors = summary_errors(
        peaks,
        headlines.strain,
        headlines.usable,
        headlines.phases,
        _widening(headlines, "gcs") * unseen,
        spread,
    )
    # A flat peak has no sure time, which only the curves show.
    times_ms = errors.at(summary="time_to_peak_ms", layer="mid")
    for name, measure in HEART_MEASURES.items():
        if measure.summary and measure.unit == "ms":
            # The wall thickens as it shortens, so an error in radial strain's size does not move its peak.
            component = "ecc" if measure.rests_on_prior else measure.summary[1]
            spreads[name] = float(times_ms.at(measure=component, segment=GLOBAL)) / HALF_WIDTH
    # A lost trigger shifts all segments alike.
    variances = (times_ms.at(measure="ecc").values[1:17] / HALF_WIDTH) ** 2 - unknown_delay_ms(
        headlines.phases
    ) ** 2
    of_a_segment_ms = np.sqrt(np.fmax(variances, 0).mean())
    spreads |= {name: share * of_a_segment_ms for name, share in SHARES_OF_A_SEGMENTS_TIME.items()}
    estimates = {
        name: _estimate(headlines, name, values[name], spreads.get(name, 0.0)) for name in HEART_MEASURES
    }
    # A number that is both in the row and in the table has one interval.
    for name, measure in HEART_MEASURES.items():
        if measure.summary and measure.summary[2] == GLOBAL and (error := estimates[name].error) is not None:
            errors.at(
                summary=measure.summary[0], measure=measure.summary[1], segment=GLOBAL, layer="mid"
            ).values[...] = error
    return estimates, errors


def wide_reasons(estimates: Mapping[str, Estimate]) -> tuple[Reason, ...]:
    """Whether the heart's global strain is too unsure."""
    return tuple(
        Reason(WIDE.code, f"{HEART_MEASURES[name].title} may be off by {estimates[name].error:.3f}.")
        for name in _LEADING
        if estimates[name].reason is WIDE
    )[:1]


def _estimate(headlines: Headlines, name: str, value: float, spread: float) -> Estimate:
    if reason := headlines.missing(name) or (NOT_FOLLOWED if np.isnan(value) else None):
        return Estimate(None, None, False, reason)
    heart = headlines.gauges.heart
    doubts = (doubt for doubt in headlines.reasons if name not in _AT_REST or doubt.code not in _OF_THE_BEAT)
    systole_ms = np.nan if heart.times_ms is None else heart.times_ms[headlines.end]
    return judged(name, value, spread, _widening(headlines, name), systole_ms, next(doubts, None))


def _widening(headlines: Headlines, name: str) -> float:
    """How many times as large as usual this heart's unseen errors are in a measure."""
    heart = headlines.gauges.heart
    uneven = max(headlines.beat.strain[0, headlines.end, 1:17, MID].std() - USUAL_UNEVENNESS, 0)
    strain = np.hypot(heart.strain_deviation or USUAL_STRAIN_DEVIATION, SMOOTHED_SHARE * uneven)
    of_borders = (heart.border_deviation_mm or USUAL_BORDER_DEVIATION_MM) / USUAL_BORDER_DEVIATION_MM
    unsure = of_borders if name in _AT_REST else strain / USUAL_STRAIN_DEVIATION
    # What rests on the wall keeping its volume rests on its thickness too.
    if HEART_MEASURES[name].rests_on_prior:
        unsure = max(unsure, of_borders)
    # Half of the usual variance is the fit's own, whatever the views.
    widening = float(np.sqrt((1 + unsure**2) / 2))
    if {"length", "sectors"} <= set(heart.shows):
        return widening
    return widening * (
        SHORT_AXIS_GCS_WIDENING if name == "gcs" and "sectors" in heart.shows else ONE_AXIS_WIDENING
    )


def judged(
    name: str, value: float, spread: float, widening: float, systole_ms: float, fault: Reason | None
) -> Estimate:
    """A measure's value, whose errors are its `spread` and so many times those in `ERRORS`."""
    constant, share, allowed, allowed_share = ERRORS.get(name, UNMEASURED)
    if power := TIME_POWERS.get(HEART_MEASURES[name].unit):
        unit = (max(systole_ms, 1.0) / USUAL_SYSTOLE_MS) ** power
        constant, allowed = unit * constant, unit * allowed
    error = HALF_WIDTH * float(np.hypot(spread, widening * np.hypot(constant, share * value)))
    reason = fault or (WIDE if error > allowed + allowed_share * abs(value) else None)
    return Estimate(float(value), error, reason is None, reason)
