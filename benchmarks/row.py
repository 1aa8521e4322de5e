"""Every number of a study's row against the truth, and what the frame rate does to them. Prints Markdown.

python -m benchmarks.row [simulated] [delay] [frames]

Needs MYOTAG_DATA. Takes about two minutes.
"""

from dataclasses import replace

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row, run_sections
from myotag.heart import HEART_MEASURES
from myotag.heart.stand_ins import StandIn
from myotag.simulation import Beat, Build, Delay, View, draw_subject, random_exam, scan_subject, true_row

# The measures' constants were chosen on seeds below 300.
SEEDS = range(1000, 1016)
DELAY_MS = 100
RATES = ("systolic_rate", "early_diastolic_rate")


def misses(estimates, true):
    """By measure: the error, in per cent for a rate, and whether the interval holds the truth."""
    value, width = np.array([(estimate.value, estimate.error) for estimate in estimates], float).T
    truths = np.array([true[name] for name in HEART_MEASURES])
    units = np.where([name.endswith("_per_s") for name in HEART_MEASURES], np.abs(truths) / 100, 1)
    return np.ma.masked_invalid([(value - truths) / units, np.abs(value - truths) <= width])


def simulated(_):
    hearts, planes = [], []
    for seed in SEEDS:
        exam = random_exam(seed)
        result, true = myotag.analyze(exam.study), true_row(exam.truth)
        hearts.append(misses(result.measures.values(), true)[0])
        for view in result.views:
            if view.strain and not view.reasons:
                alone = StandIn(view.strain, view.contours, None)
                errors, held = misses(map(alone.estimate, HEART_MEASURES.values()), true)
                planes.append(held[~errors.mask])
    print_header("Measure", "Hearts", "Mean error", "Mean absolute", "Worst")
    for name, errors in zip(HEART_MEASURES, np.ma.stack(hearts).T, strict=True):
        figures = (errors.mean(), abs(errors).mean(), abs(errors).max()) if errors.count() else (np.nan,) * 3
        label = f"`{name}`" + ", %" * name.endswith("_per_s")
        print_row(label, errors.count(), *(f"{figure:.2g}" for figure in figures))
    held = np.concatenate(planes)
    print(
        f"\nA lone view's interval holds the whole heart's truth in {held.mean():.1%} of {len(held)} values."
    )


def delay(_):
    """The lateral half of the wall is late."""
    print_header("Seed", "Given, ms", "True", "Found", "SD of time to peak: true", "Found")
    for seed in SEEDS[:4]:
        subject = draw_subject(
            seed, build=Build.NORMAL, beat=Beat(seed=seed, delay=Delay(0, np.pi, DELAY_MS))
        )
        exam = scan_subject(subject, seed, long_axis=3, view=View((112, 112), (1.5, 1.5)))
        found, true = myotag.analyze(exam.study).measures, true_row(exam.truth)
        names = ("septal_to_lateral_delay_ms", "time_to_peak_sd_ms")
        print_row(
            seed, DELAY_MS, *(f"{own:.0f}" for name in names for own in (true[name], found[name].value))
        )


def frames(data):
    study = myotag.load(data / "tagged" / "amrg")
    short, long = (
        tuple(replace(cine, frames=cine.frames[::2], times_ms=cine.times_ms[::2]) for cine in cines)
        for cines in (study.slices, study.long_axis)
    )
    results = myotag.analyze(study), myotag.analyze(replace(study, slices=short, long_axis=long))
    print_header("tagged/amrg", "All frames", "Every second")
    for name in (
        "gcs",
        "gcs_time_to_peak_ms",
        *(f"{own}_{rate}_per_s" for own in ("gcs", "gls") for rate in RATES),
    ):
        print_row(f"`{name}`", *(f"{result.measures[name].value:.3g}" for result in results))
    rings, arches = slice(4, 12), slice(len(study.slices), None)
    for label, chosen, measure in (("Slices", rings, "ecc"), ("Long-axis views", arches, "ell")):
        rates = [[view.estimate(RATES[1], measure).value for view in own.views[chosen]] for own in results]
        rates = np.ma.mask_cols(np.ma.masked_invalid(np.array(rates, float)))
        print_row(f"{label}, mean early-diastolic rate", *(f"{mean:.3g}" for mean in rates.mean(axis=1)))
    turns = [[view.estimate("peak", "rotation_deg").value for view in own.views[rings]] for own in results]
    print(f"\nLargest change of a slice's peak rotation: {np.ptp(turns, axis=0).max():.1f} degrees")


if __name__ == "__main__":
    run_sections(simulated, delay, frames)
