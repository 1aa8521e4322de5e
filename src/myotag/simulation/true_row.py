"""The true value of every number in a study's row. It shares no code with the measures that it tests."""

import numpy as np
from scipy.interpolate import CubicSpline

from myotag.core.arrays import Floats
from myotag.simulation.truth import Truth

# The beat is sampled so many times in a systole. Twice as many change no rate by 0.5%.
SAMPLES_A_SYSTOLE = 30
STRAINS = {"gcs": ("ecc", -1), "gls": ("ell", -1), "grs": ("err", 1)}
# By AHA number.
LEVELS = {"basal": range(1, 7), "mid": range(7, 13), "apical": range(13, 17)}
SEPTUM, LATERAL_WALL = (2, 3, 8, 9), (5, 6, 11, 12)


def true_row(framed: Truth) -> dict[str, float]:
    """Under the names that an analysis gives them, over the whole beat, however few frames show it."""
    beat, start_ms = framed.subject.beat, framed.times_ms[framed.reference_frame]
    truth = Truth(framed.subject, np.arange(start_ms, beat.cycle_ms, beat.systole_ms / SAMPLES_A_SYSTOLE))
    times_ms = np.arange(start_ms, truth.times_ms[-1], beat.systole_ms / 600)
    # The wall rests before the last quarter of diastole, in which the atrium beats.
    late = times_ms > 0.75 * beat.cycle_ms + 0.25 * beat.systole_ms

    def finely(curves: Floats, derivative: int = 0) -> Floats:
        return CubicSpline(truth.times_ms, curves)(times_ms, derivative) * 1000**derivative  # type: ignore[no-any-return]

    def mean_of(curves: Floats, numbers: range | tuple[int, ...]) -> Floats:
        return finely(np.average(curves[:, numbers], axis=1, weights=truth.segment_areas[[*numbers]]))

    row = dict(truth.measures)
    for name, (component, sign) in STRAINS.items():
        curves = sign * truth.strain(component)
        rates = finely(curves[:, 0], 1)
        row |= {f"{name}_{level}": sign * mean_of(curves, numbers).max() for level, numbers in LEVELS.items()}
        row |= {
            f"{name}_systolic_rate_per_s": sign * rates.max(),
            f"{name}_early_diastolic_rate_per_s": sign * rates[~late].min(),
            f"{name}_late_diastolic_rate_per_s": sign * rates[late].min(),
            f"{name}_time_to_peak_ms": times_ms[finely(curves[:, 0]).argmax()],
        }
    ecc = truth.strain("ecc")
    whole, segments = finely(ecc[:, 0]), finely(ecc[:, 1:17])
    peaks, peak_times_ms = segments.min(axis=0), times_ms[segments.argmin(axis=0)]
    after = (peaks - np.minimum(segments[whole.argmin()], 0)) * (peak_times_ms > times_ms[whole.argmin()])
    lateral, septal = (times_ms[mean_of(ecc, wall).argmin()] for wall in (LATERAL_WALL, SEPTUM))
    turn = np.sign(row["twist_deg"])
    row |= {
        "wall_thickness_mm": truth.thickness_mm[0, 0],
        "wall_thickening": truth.thickening[:, 0].max(),
        "shear_angle_deg": turn * (turn * truth.shear_angle_deg).max(),
        "untwist_rate_deg_per_s": turn * (turn * finely(truth.twist_deg, 1))[~late].min(),
        "cure": _cure(framed),
        "time_to_peak_sd_ms": peak_times_ms.std(ddof=1),
        "septal_to_lateral_delay_ms": lateral - septal,
        "post_systolic_index": after.sum() / peaks.sum(),
    }
    return {name: float(value) for name, value in row.items()}


def _cure(truth: Truth) -> float:
    """Over the frames, and over rings at twelve levels."""
    rings = truth.ecc_around((np.arange(12) + 0.5) / 12)[truth.reference_frame :]
    wave = np.exp(2j * np.pi * np.arange(rings.shape[1]) / rings.shape[1])
    even, uneven = (np.sum(np.abs(pattern @ rings) ** 2) for pattern in (np.abs(wave), wave))
    return float(np.sqrt(even / (even + 2 * uneven)))
