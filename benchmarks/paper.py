"""Repeat the experiments of Xiang et al. Prints Markdown tables, and redraws the figures of docs/paper.md.

python -m benchmarks.paper [simulated] [real] [starts] [unaided] [figures]

With no names it runs all five. Needs MYOTAG_DATA.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from benchmarks.paper_figures import IMAGES, figures, on_frame, other_starts
from benchmarks.phantoms import DIAGNOSES, SEED, acdc_slices, draw_case
from benchmarks.tables import print_header, print_row, run_sections
from benchmarks.timing import threads
from myotag.core.study import Study
from myotag.core.wall import Label
from myotag.evaluation.active_shapes import fit_shape_model
from myotag.evaluation.comparison import Record, summarise
from myotag.evaluation.experiments import cross_validate, run_trial, score_model, trials, warm_up
from myotag.evaluation.files import draw_dice
from myotag.evaluation.methods import ABLATIONS, METHODS, Learned
from myotag.evaluation.scores import dice
from myotag.io.dataset import LabelledStudy, load_dataset
from myotag.segmentation.model import load_model
from myotag.segmentation.shape.tracing import trace_contours
from myotag.tags import find_tags
from myotag.training.bundled import PAPER_FRAMES, PAPER_PHANTOMS, paper_phantom
from myotag.training.sunnybrook import load_sunnybrook

ALL_METHODS = {**METHODS, **ABLATIONS}
# Basal, mid and apical, as shares of the way from base to apex.
LEVELS = (0.2, 0.5, 0.75)
# Blood is still tagged in the frames before this, and one image alone cannot show the cavity.
FIRST_FRAME = 2
# For one subject, intervals are over blocks of this many consecutive frames: a fifth of the cycle.
BLOCK = 7


def print_comparison(records: Sequence[Record], unit: Callable[[Record], Hashable]) -> None:
    """A row for each method. The difference is in myocardial Dice, from the first."""
    print_header(
        *("Method", "Cavity", "Epicardial", "Myocardium", "Difference"),
        *("Endo mean / HD95", "Epi mean / HD95", "ms"),
    )
    for method, group in groupby(summarise(records, unit=unit), attrgetter("method")):
        cavity, heart, wall, *rest = group
        means = [f"{row.value.mean:.1f}" for row in rest]
        print_row(
            method,
            *(f"{row.value.mean:.3f}" for row in (cavity, heart, wall)),
            f"{wall.difference:+.3f}" if wall.difference else "",
            *(" / ".join(means[0:2]), " / ".join(means[2:4]), f"{rest[4].value.mean:.0f}"),
        )
    print()


def acdc_images(data: Path) -> Iterator[LabelledStudy]:
    """Three tagged sequences over each ACDC subject, each labelled in one random frame."""
    for path in sorted((data / "cine" / "acdc").glob("*_ED.nii.gz")):
        number, cines = int(path.name[:3]), acdc_slices(path)
        rng = np.random.default_rng([SEED, number, 1])
        slices, masks = [], []
        for level in LEVELS:
            cine = min(cines, key=lambda cine: abs(cine.level - level))
            phantom = draw_case(cine, DIAGNOSES[(number - 1) // 20], False, rng)
            chosen = np.arange(len(phantom.labels)) == rng.integers(FIRST_FRAME, len(phantom.labels))
            slices.append(phantom.slice)
            masks.append(phantom.labels * chosen[:, None, None])
        yield LabelledStudy(str(number), Study(tuple(slices)), masks)


def simulated(data: Path) -> None:
    """Leave one subject out, from two circles in the middle of every image (Fig. 5)."""
    records = cross_validate(
        list(acdc_images(data)),
        centering=lambda part, _: (np.array(part.frames.shape[:0:-1]) - 1) / 2 * part.spacing_mm,
        methods=ALL_METHODS,
    )
    print(f"{len(records) // len(ALL_METHODS)} images; intervals are over the subjects.\n")
    print_comparison(records, attrgetter("subject"))
    draw_dice(IMAGES / "paper-dice.png", [record for record in records if record.method in METHODS])


def ndm(data: Path) -> list[LabelledStudy]:
    """The three real slices, which are of one subject whatever their names."""
    return [replace(each, subject="ndm") for each in load_dataset(data / "tagged" / "ndm")]


def real(data: Path) -> None:
    """The bundled model on each real frame alone, from two circles on its slice's mean cavity centre."""
    cines = [cine for subject in load_sunnybrook(data / "cine" / "sunnybrook").values() for cine in subject]
    phantoms = (paper_phantom(seed, cines) for seed in range(PAPER_PHANTOMS))
    shapes = fit_shape_model([each.contours(frame) for each in phantoms for frame in range(PAPER_FRAMES)])
    learned, studies = Learned(load_model("paper"), shapes), ndm(data)
    centers_px = {
        each.study.slices[0]: np.argwhere(each.masks[0] == Label.CAVITY).mean(axis=0)[:0:-1]
        for each in studies
    }
    images = list(trials(studies, lambda part, _: centers_px[part] * part.spacing_mm))
    warm_up(images, learned, ALL_METHODS)
    records = [record for trial in images for record in run_trial(trial, learned, ALL_METHODS)]
    for level in ("basal", "apical"):
        print(f"{level}; one subject, so intervals are over blocks of {BLOCK} frames.\n")
        chosen = [record for record in records if studies[record.study].name.startswith(level)]
        print_comparison(chosen, lambda record: record.frame // BLOCK)
    print_header("Slice", "TRW-S", "Fast-PD")
    for number, each in enumerate(studies):
        walls = (
            [row.scores.dice_myocardium for row in records if (row.study, row.method) == (number, method)]
            for method in ("exact", "Fast-PD")
        )
        print_row(each.name, *(f"{np.mean(values):.3f}" for values in walls))


def starts(data: Path) -> None:
    """Each real basal frame alone from seven starts, with no locator (Fig. 4)."""
    print_header(
        *("Slice", "Worst start against the reference", "Worst pair of starts"),
        *("Frames with all starts at 0.80", "Frames with all pairs at 0.93"),
    )
    for each in ndm(data):
        if not each.name.startswith("basal"):
            continue
        [part], [masks] = each.study.slices, each.masks
        tags, accuracy, agreement = find_tags(part), [], []
        for frame, mask in enumerate(masks):
            walls = []
            for start in other_starts(trace_contours(mask, part.spacing_mm)).values():
                found = on_frame(part, tags, frame, start)
                walls.append(found.labels(mask.shape, part.spacing_mm) == Label.MYOCARDIUM)
            accuracy.append([dice(wall, mask == Label.MYOCARDIUM) for wall in walls])
            agreement.append([dice(*pair) for pair in combinations(walls, 2)])
        print_row(
            each.name,
            *(f"{np.mean(values, axis=0).min():.3f}" for values in (accuracy, agreement)),
            *(
                f"{np.sum(np.min(values, axis=1) >= least)} of {len(masks)}"
                for values, least in ((accuracy, 0.8), (agreement, 0.93))
            ),
        )


def unaided(data: Path) -> None:
    """`myotag.segment(study, model="paper")` on the real slices."""
    studies = ndm(data)
    records = score_model(studies, "paper")
    print_header("Slice", "Cavity", "Epicardial", "Myocardium", "ms a frame")
    for number, each in enumerate(studies):
        cavity, heart, wall, *_, time = summarise([row for row in records if row.study == number])
        print_row(
            each.name, *(f"{row.value.mean:.3f}" for row in (cavity, heart, wall)), f"{time.value.mean:.1f}"
        )


if __name__ == "__main__":
    with threads(1):
        run_sections(simulated, real, starts, unaided, figures)
