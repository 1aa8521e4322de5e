"""Accuracy, stability and CPU time of the fitted heart, unaided. Prints Markdown tables.

python -m benchmarks.heart [simulated] [real] [speed]

Needs MYOTAG_DATA. Takes about five minutes.
"""

import time
from dataclasses import replace

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row, run_sections
from benchmarks.timing import threads
from benchmarks.withheld import phase_errors_mm
from myotag.pipeline.fitting import fit
from myotag.simulation import random_exam

# The fit's constants were chosen on seeds below 100.
SEEDS = range(1000, 1024)
MEASURES = (
    "gcs",
    "gls",
    "grs",
    "ejection_fraction",
    "edv_ml",
    "esv_ml",
    "mass_g",
    "twist_deg",
    "torsion_deg_per_cm",
)
RELATIVE = ("edv_ml", "esv_ml", "mass_g", "torsion_deg_per_cm")
# amrg's slices in the middle of each third, and its four-, three- and two-chamber views.
THREE_SLICES, THREE_VIEWS = (4, 7, 10), (0, 2, 3)


def values(result):
    return np.array([result.heart_strain.measures[name].value for name in MEASURES], float)


def scores(result, truth):
    """By measure: error, whether the interval holds the truth, and trust. Last, errors within the wall."""
    if result.heart_strain is None:
        return np.full((4, len(MEASURES)), np.nan)
    estimates = [result.heart_strain.measures[name] for name in MEASURES]
    true = np.array([truth.measures[name] for name in MEASURES])
    errors, widths = values(result) - true, np.array([each.error for each in estimates], float)
    peaks = result.heart_strain.peaks.at(summary="peak", layer="mid")
    points, end = truth.wall_points(500), truth.cavity_ml.argmin()
    misses = result.heart.positions(points)[end] - truth.track(points)[end]
    in_wall = np.zeros(len(MEASURES))
    for index, name in enumerate(("ecc", "ell")):
        segmental = np.abs(peaks.at(measure=name).values - truth.peaks(name))[1:17]
        in_wall[index] = np.ma.filled(np.ma.masked_invalid(segmental).mean(), np.nan)
    in_wall[2] = np.sqrt(np.mean(np.sum(misses**2, axis=1)))
    covered = np.where(np.isnan(errors), np.nan, np.abs(errors) <= widths)
    errors /= np.where(np.isin(MEASURES, RELATIVE), np.abs(true) / 100, 1)
    return np.array([errors, covered, [each.trusted for each in estimates], in_wall])


def simulated(_):
    found = {"12 + 3": [], "3 + 3": [], "Long axis alone": [], "12 alone": [], "3 alone": []}
    for seed in SEEDS:
        count = 3 if seed % 2 else 12
        exam = random_exam(seed, slices=count, long_axis=3)
        studies = {
            f"{count} + 3": exam.study,
            "Long axis alone": replace(exam.study, slices=()),
            f"{count} alone": replace(exam.study, long_axis=()),
        }
        for name, study in studies.items():
            found[name].append(scores(myotag.analyze(study), exam.truth))
    found = {"Both of the next two": found["12 + 3"] + found["3 + 3"], **found}
    tables = [np.ma.masked_invalid(each).swapaxes(0, 1) for each in found.values()]

    def cell(value, form):
        return "" if value is np.ma.masked else format(value, form)

    print("Mean absolute error (mean error)\n")
    print_header("", *(f"{name} ({len(each)})" for name, each in found.items()))
    for index, name in enumerate(MEASURES):
        form = ".4f" if name in ("gcs", "gls") else ".1f" if name in (*RELATIVE, "twist_deg") else ".3f"
        cells = (
            f"{cell(abs(each[0, :, index]).mean(), form)} ({cell(each[0, :, index].mean(), '+' + form)})"
            for each in tables
        )
        print_row(name + ", %" * (name in RELATIVE), *(text.replace(" ()", "") for text in cells))
    for index, (name, form) in enumerate(
        (("Segmental Ecc", ".4f"), ("Segmental Ell", ".4f"), ("Tracks, mm", ".2f"))
    ):
        print_row(name, *(cell(each[3, :, index].mean(), form) for each in tables))
    print("\nValues whose interval holds the truth / given (trusted)\n")
    print_header("", *found)
    for index, name in enumerate(MEASURES):
        counts = [
            (each[1, :, index].filled(0).sum(), each[1, :, index].count(), each[2, :, index].filled(0).sum())
            for each in tables
        ]
        print_row(name, *("{:.0f} / {} ({:.0f})".format(*count) for count in counts))


def real(data):
    study = myotag.load(data / "tagged" / "amrg")
    whole = myotag.analyze(study)
    heart, strain = whole.heart, whole.heart_strain
    print_header("Measure", "Value", "Error", "Trusted")
    for name in MEASURES:
        estimate = strain.measures[name]
        print_row(name, f"{estimate.value:.4g}", f"{estimate.error:.2g}", estimate.trusted)
    radial = strain.peaks.at(summary="peak", measure="err", layer="mid").values
    by_level = [round(each.mean().item(), 2) for each in np.split(radial[1:17], [6, 12])]
    print(f"\nReasons: {[reason.code for reason in strain.reasons]}. Radial strain by level: {by_level}")
    print(f"Places: {heart.places[: len(study.slices)].round(3)}")
    print(f"Cavity, ml: {strain.cavity_ml.round().astype(int)}\n")

    def chosen(slices, long_axis):
        cines = (
            tuple(study.slices[index] for index in slices),
            tuple(study.long_axis[index] for index in long_axis),
        )
        return myotag.analyze(replace(study, slices=cines[0], long_axis=cines[1]))

    rings, arches = range(len(study.slices)), range(len(study.long_axis))
    less_ring = [chosen(np.delete(rings, index), arches) for index in rings]
    less_arch = [chosen(rings, np.delete(arches, index)) for index in arches]
    levels = [heart.level(index) for index in rings]
    moved = sum(
        result.heart.level(own) != levels[index]
        for result, kept in [
            *zip(less_ring, (np.delete(rings, i) for i in rings), strict=True),
            *((each, rings) for each in less_arch),
        ]
        for own, index in enumerate(kept)
    )
    changes = {
        "3 + 3 views": values(chosen(THREE_SLICES, THREE_VIEWS)) - values(whole),
        "3 + 2 views": values(chosen(THREE_SLICES, THREE_VIEWS[::2])) - values(whole),
        "Long axis alone": values(chosen((), arches)) - values(whole),
        "Short axis alone": values(chosen(rings, ())) - values(whole),
        "Any one view left out, at most": np.abs(
            [values(each) - values(whole) for each in less_ring + less_arch]
        ).max(axis=0),
    }
    print_header("Change from the whole study", *MEASURES)
    for name, change in changes.items():
        print_row(name, *("" if np.isnan(each) else f"{each:+.2g}" for each in change))
    print(f"\nLevels that changed when another view was left out: {moved}\n")

    end = strain.end_systolic_frame
    fits = {
        "No motion": [phase_errors_mm(heart, cine, end, moving=False) for cine in study.long_axis],
        **{
            name: [
                phase_errors_mm(each.heart, cine, last)
                for each, cine in zip(less_arch, study.long_axis, strict=True)
            ]
            for name, last in (("Withheld", end), ("Withheld, a frame later", end + 1))
        },
        "In the fit": [phase_errors_mm(heart, cine, end) for cine in study.long_axis],
    }
    print_header(f"Median phase error to frame {end}, mm", "All", *(f"View {index}" for index in arches))
    for name, errors in fits.items():
        print_row(name, *(f"{np.median(each):.2f}" for each in (np.concatenate(errors), *errors)))


def speed(data):
    study = myotag.load(data / "tagged" / "amrg")
    slices, long_axis = (
        tuple(cines[index] for index in chosen)
        for cines, chosen in ((study.slices, THREE_SLICES), (study.long_axis, THREE_VIEWS))
    )
    print_header("Study", "Views, CPU s", "Fit, CPU s", "Added")
    for name, each in {"15 + 6": study, "3 + 3": replace(study, slices=slices, long_axis=long_axis)}.items():
        times = []
        with threads(1):
            for _ in range(4):
                start = time.process_time()
                result = myotag.analyze(each)
                between = time.process_time()
                fit(result)
                times.append((between - start, time.process_time() - between))
        both, fitting = np.min(times, axis=0)
        print_row(name, f"{both - fitting:.2f}", f"{fitting:.2f}", f"{fitting / (both - fitting):.0%}")


if __name__ == "__main__":
    run_sections(simulated, real, speed)
