"""One number for each measure of the whole heart, with its error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.reasons import Reason
from myotag.heart.beat import Beat, Gauges
from myotag.heart.definitions import HEART_MEASURES
from myotag.heart.shape import enclosed_ml
from myotag.measures.strain import MID
from myotag.measures.summaries import LOST_TAGS, SUMMARIES, summarise
from myotag.measures.volumes import MUSCLE_G_PER_ML

_TWIST = ("twist", "handedness")
NEEDS = {
    "gcs": ("circumference",),
    "gls": ("length",),
    "grs": ("circumference",),
    "edv_ml": ("volume",),
    "esv_ml": ("volume", "circumference"),
    "ejection_fraction": ("volume", "circumference"),
    "mass_g": ("volume",),
    "twist_deg": _TWIST,
    "torsion_deg_per_cm": _TWIST,
    "shear_angle_deg": _TWIST,
    "untwist_rate_deg_per_s": (*_TWIST, "times"),
    "cure": ("sectors",),
    "time_to_peak_sd_ms": ("sectors", "times"),
}
LACKING = {
    "circumference": Reason(
        "no-tags-across", "It needs tags that show motion towards the axis through systole."
    ),
    "length": Reason("no-long-axis", "It needs a long-axis view whose tags last through systole."),
    "volume": Reason("no-ends", "It needs a long-axis view, or a stack from the valve to beyond the tip."),
    "twist": Reason("no-levels", "It needs tags in short-axis slices of both the basal and the apical half."),
    "sectors": Reason("no-short-axis", "It needs tags in short-axis slices."),
    "handedness": Reason(
        "no-side", "It needs to be known whether the slices are seen from the apex or the base."
    ),
    "times": Reason("no-times", "It needs the frames' times."),
}
NOT_FOLLOWED = Reason("not-followed", "The tags were not followed for long enough.")
WIDE = Reason("wide-error", "The views leave it too uncertain to tell a normal heart from a weak one.")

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
}
# The constants of times and rates are for a systole of this length, and follow it by these powers.
USUAL_SYSTOLE_MS = 330.0
TIME_POWERS = {"time_to_peak_sd_ms": 1, "untwist_rate_deg_per_s": -1}
# Those errors are so many times as large with only short-axis or only long-axis views.
ONE_AXIS_WIDENING = 1.6
# These measures are of the reference frame, so the second reasons do not concern them.
_AT_REST, _OF_THE_BEAT = ("edv_ml", "mass_g"), LOST_TAGS | {"still-shortening"}


@dataclass(frozen=True)
class Estimate:
    """A value and the half-width of its 95% interval. `reason` says why it is missing or untrusted."""

    value: float | None
    error: float | None
    trusted: bool
    reason: Reason | None = None


@dataclass(frozen=True, eq=False)
class Headlines:
    """`usable` is by frame and segment, `end` is end-systole, and `reasons` are the heart's."""

    gauges: Gauges
    beat: Beat
    usable: Mask
    end: int
    reasons: tuple[Reason, ...]

    @cached_property
    def enclosed_ml(self) -> Floats:
        """For the shape, then each draw: within both borders, and the shape's cavity up to that valve."""
        heart, shape = self.gauges.heart, self.gauges.heart.shape
        borders, valves = np.r_[[shape.borders], heart.border_draws], np.r_[[shape.valve], heart.valve_draws]
        return np.c_[
            enclosed_ml(heart.basis, borders, valves), enclosed_ml(heart.basis, shape.borders, valves)[:, 0]
        ]

    def missing(self, name: str) -> Reason | None:
        """Why the views do not determine a measure."""
        heart = self.gauges.heart
        shown = heart.shows if heart.times_ms is None else (*heart.shows, "times")
        return next((LACKING[need] for need in NEEDS[name] if need not in shown), None)

    def estimates(self) -> dict[str, Estimate]:
        """For each of `HEART_MEASURES`."""
        heart = self.gauges.heart
        at_end = heart.coefficients[self.end]
        drawn = self._curves(self.gauges.read(np.r_[[at_end], at_end + heart.motion_draws]), self.enclosed_ml)
        spreads = {name: np.sqrt(np.mean((values[1:] - values[0]) ** 2)) for name, values in drawn.items()}
        values = self._values()
        return {name: self._estimate(name, values[name], spreads.get(name, 0.0)) for name in HEART_MEASURES}

    def _estimate(self, name: str, value: float, spread: float) -> Estimate:
        if reason := self.missing(name) or (NOT_FOLLOWED if np.isnan(value) else None):
            return Estimate(None, None, False, reason)
        constant, share, allowed, allowed_share = ERRORS[name]
        if name in TIME_POWERS and (times_ms := self.gauges.heart.times_ms) is not None:
            unit = (max(times_ms[self.end], 1.0) / USUAL_SYSTOLE_MS) ** TIME_POWERS[name]
            constant, allowed = unit * constant, unit * allowed
        widening = 1 if {"length", "sectors"} <= set(self.gauges.heart.shows) else ONE_AXIS_WIDENING
        error = 1.96 * float(np.hypot(spread, widening * np.hypot(constant, share * value)))
        doubts = [each for each in self.reasons if name not in _AT_REST or each.code not in _OF_THE_BEAT]
        reason = doubts[0] if doubts else WIDE if error > allowed + allowed_share * abs(value) else None
        return Estimate(float(value), error, reason is None, reason)

    def _curves(self, beat: Beat, enclosed: Floats) -> dict[str, Floats]:
        """What the measures are the peaks of. `enclosed` has one row, or one for each of the beat's."""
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
            "twist_deg": beat.twist_deg,
            "torsion_deg_per_cm": beat.twist_deg / (self.gauges.twist_distance_mm / 10),
            "shear_angle_deg": beat.shear_angle_deg,
            "cure": _uniformity(beat.ecc_around[:, None]),
        }

    def _values(self) -> dict[str, float]:
        curves = self._curves(self.beat, self.enclosed_ml[:1])
        frames = np.union1d(np.flatnonzero(self.usable[:, 0]), [self.end])
        twist = curves["twist_deg"][frames]
        turn = np.copysign(1, twist[np.abs(twist).argmax()])
        signs = {"gcs": -1, "gls": -1, "grs": 1, "esv_ml": -1, "ejection_fraction": 1}
        signs |= dict.fromkeys(("twist_deg", "torsion_deg_per_cm", "shear_angle_deg"), turn)
        values = {name: float(sign * np.max(sign * curves[name][frames])) for name, sign in signs.items()}
        values |= {name: curves[name][0] for name in _AT_REST}
        values["cure"] = float(_uniformity(self.beat.ecc_around[frames]))
        values["untwist_rate_deg_per_s"] = values["time_to_peak_sd_ms"] = np.nan
        if (times := self.gauges.heart.times_ms) is not None:
            values["untwist_rate_deg_per_s"] = self._untwist_rate(times, turn)
            values["time_to_peak_sd_ms"] = self._time_to_peak_spread(times, frames)
        return values

    def _untwist_rate(self, times_ms: Floats, turn: float) -> float:
        twist = self.beat.twist_deg[None, :, None, None]
        steps = np.diff(twist, axis=1) / np.diff(times_ms / 1000)[:, None, None]
        # Untwisting starts before the wall relaxes, so it is sought from the peak of twist.
        start = min(int(np.argmax(turn * self.beat.twist_deg * self.usable[:, 0])), self.end)
        summaries = summarise(twist, steps, self.usable[:, :1], np.full((1, 1, 1), turn), times_ms, start)
        return float(summaries[SUMMARIES.index("early_diastolic_rate")].item())

    def _time_to_peak_spread(self, times_ms: Floats, frames: np.ndarray) -> float:
        """Each peak is placed between frames, by a parabola."""
        ecc = self.beat.strain[0, :, 1:-1, MID].T
        if len(frames) < 3:
            return np.nan
        lowest = np.clip(frames[ecc[:, frames].argmin(axis=1)], 1, len(times_ms) - 2)
        before, peak, after = np.take_along_axis(ecc, lowest[:, None] + [-1, 0, 1], axis=1).T
        offsets = np.clip((before - after) / np.maximum(2 * (before + after - 2 * peak), 1e-12), -1, 1)
        return float(np.interp(lowest + offsets, np.arange(len(times_ms)), times_ms).std(ddof=1))


def _uniformity(ecc: Floats) -> Floats:
    """CURE of strain with the last axes (frames, around, levels)."""
    mean, first = np.moveaxis(np.abs(np.fft.rfft(ecc, axis=-2)[..., :2, :]) ** 2, -2, 0).sum(axis=(-2, -1))
    return np.sqrt(mean / (mean + 2 * first + 1e-30))
