"""One number for each measure of the whole heart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.core.reasons import Reason
from myotag.heart.beat import Beat, Gauges
from myotag.heart.shape import enclosed_ml
from myotag.measures.strain import MID
from myotag.measures.summaries import SUMMARIES, summarise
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

    def missing(self, name: str) -> Reason | None:
        """Why the views do not determine a measure."""
        heart = self.gauges.heart
        shown = heart.shows if heart.times_ms is None else (*heart.shows, "times")
        return next((LACKING[need] for need in NEEDS[name] if need not in shown), None)

    def curves(self, beat: Beat, enclosed: Floats) -> dict[str, Floats]:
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

    def values(self) -> dict[str, float]:
        """For each of `HEART_MEASURES`, whether or not the views determine it."""
        curves = self.curves(self.beat, self.enclosed_ml[:1])
        frames = np.union1d(np.flatnonzero(self.usable[:, 0]), [self.end])
        twist = curves["twist_deg"][frames]
        turn = np.copysign(1, twist[np.abs(twist).argmax()])
        signs = {"gcs": -1, "gls": -1, "grs": 1, "esv_ml": -1, "ejection_fraction": 1}
        signs |= dict.fromkeys(("twist_deg", "torsion_deg_per_cm", "shear_angle_deg"), turn)
        values = {name: float(sign * np.max(sign * curves[name][frames])) for name, sign in signs.items()}
        values |= {name: curves[name][0] for name in ("edv_ml", "mass_g")}
        if self.given_end is not None:
            values |= {name: curves[name][self.given_end] for name in ("esv_ml", "ejection_fraction")}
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
