"""Accuracy of the default model, unaided. Prints Markdown tables.

python -m benchmarks.segmentation [stills] [ndm] [phantoms] [stacks] [flags]

Needs MYOTAG_DATA, and takes about two minutes.
"""

from pathlib import Path

import numpy as np

import myotag
from benchmarks.hard_cases import acdc_stacks, degraded_cases
from benchmarks.phantoms import DIAGNOSES, acdc_slices, frozen_cases
from benchmarks.tables import print_header, print_row, run_sections
from benchmarks.tracking import true_curves
from myotag import Status, Study
from myotag.core.arrays import Floats, Labels
from myotag.core.study import Slice
from myotag.core.wall import Label
from myotag.evaluation.scores import dice as overlap
from myotag.io.dataset import load_dataset
from myotag.mrf import trws
from myotag.segmentation.locate import locate
from myotag.segmentation.model import load_model
from myotag.segmentation.observing import observe
from myotag.segmentation.sequence import guesses, refined
from myotag.simulation import Scan
from myotag.tags import find_tags
from myotag.view_result import SliceResult

STAGES = ("mixtures + MRF (`paper`)", "network alone", "network + MRF", "network + MRF + time (`default`)")
DEGRADED = 300


def dice(found: Labels, truth: Labels) -> Floats:
    """Of the myocardium, in each frame."""
    return np.array([*map(overlap, found == Label.MYOCARDIUM, truth == Label.MYOCARDIUM)])


def stages(part: Slice, truth: Labels) -> Floats:
    """Dice of each stage in each frame."""
    model, tags, shape = load_model(), find_tags(part), part.frames.shape[1:]
    paper, default = (myotag.segment(Study((part,)), model=name).labels(0) for name in ("paper", "default"))
    alone = with_mrf = np.zeros_like(truth)
    if detection := locate(part, tags, model):
        evidence = observe(part, tags, model.source, detection.center_mm)
        pixels = np.moveaxis(np.indices(shape)[::-1], 0, -1) * part.spacing_mm
        alone = np.array([each.sample(each.shares, pixels).argmax(axis=0) for each in evidence])
        contours = refined(evidence, model, trws, guesses(evidence, detection.center_mm)[0])
        with_mrf = np.array([each.labels(shape, part.spacing_mm) for each in contours])
    return np.array([dice(labels, truth) for labels in (paper, alone, with_mrf, default)])


def insertion_miss_deg(result: SliceResult, phantom: Scan) -> float:
    """NaN unless both the phantom and the result have the point."""
    truth, layout = phantom.insertion_point(phantom.reference_frame), result.layout
    if truth is None or layout is None or layout.source != "image":
        return np.nan
    true = (truth - phantom.contours(phantom.reference_frame).center) @ [1, 1j]
    return abs(float(np.angle(true * np.exp(-1j * layout.insertion_angle), deg=True)))


def stills(data: Path) -> None:
    print_header("Myocardium Dice", "images", "mean", "median", "worst", "wall area's bias")
    for model in ("paper", "default"):
        scores, ratios = [], []
        for still in load_dataset(data / "tagged/stills"):
            found = myotag.segment(still.study, model=model).labels(0)
            scores.append(dice(found, still.masks[0]).item())
            ratios.append(np.sum(found == Label.MYOCARDIUM) / np.sum(still.masks[0] == Label.MYOCARDIUM))
        figures = (f"{x:.3f}" for x in (np.mean(scores), np.median(scores), min(scores)))
        print_row(f"`{model}`", len(scores), *figures, f"{np.mean(ratios) - 1:+.0%}")


def ndm(data: Path) -> None:
    scores = {
        each.name: stages(each.study.slices[0], each.masks[0]) for each in load_dataset(data / "tagged/ndm")
    }
    print_header("Myocardium Dice", *scores, "mean", "frame 0", "frame 1", "worst frame")
    for name, each in zip(STAGES, np.stack([*scores.values()], axis=1), strict=True):
        print_row(
            name, *(f"{x:.3f}" for x in (*each.mean(axis=1), each.mean(), *each.mean(axis=0)[:2], each.min()))
        )
    print(
        "\nFrames 0 and 1 of each slice:",
        {name: each[-1, :2].round(2).tolist() for name, each in scores.items()},
    )


def phantoms(data: Path) -> None:
    cases = list(frozen_cases(data))
    scores = [stages(case.phantom.slice, case.phantom.labels) for case in cases]
    print_header("Myocardium Dice", "mean", "worst slice", "first frame", "worst frame", "flicker")
    for stage, name in enumerate(STAGES):
        means, frames = [each[stage].mean() for each in scores], [each[stage] for each in scores]
        first, flicker = (
            np.mean([each[0] for each in frames]),
            np.mean([np.abs(np.diff(each)).mean() for each in frames]),
        )
        print_row(
            name, *(f"{x:.3f}" for x in (np.mean(means), min(means), first, min(map(min, frames)), flicker))
        )

    rows = []
    for case, score in zip(cases, scores, strict=True):
        phantom = case.phantom
        found = myotag.analyze(Study((phantom.slice,)), seen_from_apex=not phantom.view.mirrored).slices[0]
        error = np.nan if found.peak_ecc is None else abs(found.peak_ecc - true_curves(phantom)[0].min())
        rows.append([score[-1].mean(), error, insertion_miss_deg(found, phantom), found.status == Status.OK])
    table, levels = np.array(rows), np.array([case.phantom.level for case in cases])
    groups = {name: np.array([case.diagnosis == name for case in cases]) for name in DIAGNOSES}
    groups |= {
        name: (3 * levels).astype(int) == third for third, name in enumerate(("basal", "mid", "apical"))
    }
    print()
    print_header("Slices", "count", "`ok`", "Dice", "worst Dice", "peak Ecc error", "insertion error (deg)")
    for name, chosen in (groups | {"all": levels > -1}).items():
        means = np.nanmean(table[chosen], axis=0)
        counts = (chosen.sum(), int(table[chosen, 3].sum()))
        print_row(
            name,
            *counts,
            f"{means[0]:.3f}",
            f"{table[chosen, 0].min():.3f}",
            f"{means[1]:.4f}",
            f"{means[2]:.1f}",
        )
    print(
        "\nWithout a peak Ecc: {}. Without an insertion point: {}.".format(
            *np.isnan(table[:, 1:3]).sum(axis=0)
        )
    )


def stacks(data: Path) -> None:
    print_header("Stack", "EDV (%)", "ESV (%)", "mass (%)", "EF (points)", "insertion (deg)")
    errors, rings, empty = [], [], []
    for diagnosis, stack in acdc_stacks(data):
        contours, result = myotag.segment(stack.study), myotag.analyze(stack.study)
        for index, phantom in enumerate(stack.phantoms):
            alone = myotag.segment(Study((phantom.slice,)))
            if phantom.closed_ring:
                pairs = ((alone.labels(0), alone.views[0]), (result.labels(index), contours.slices[index]))
                rings.append(
                    [
                        [dice(labels, phantom.labels).mean(), each.status == Status.OK]
                        for labels, each in pairs
                    ]
                )
            elif not phantom.labels.any():
                empty.append([each.status == Status.OK for each in (alone.views[0], contours.slices[index])])
        if isinstance(volumes := result.volumes, str):
            print_row(diagnosis, volumes, *[""] * 4)
            continue
        true = stack.truth.measures
        errors.append(
            [
                100 * (volumes.end_diastolic_ml / true["edv_ml"] - 1),
                100 * (volumes.end_systolic_ml / true["esv_ml"] - 1),
                100 * (volumes.mass_g / true["mass_g"] - 1),
                100 * (volumes.ejection_fraction - true["ejection_fraction"]),
                np.nanmean([*map(insertion_miss_deg, result.slices, stack.phantoms)]),
            ]
        )
        print_row(diagnosis, *(f"{x:+.1f}" for x in errors[-1]))
    print_row("mean absolute", *(f"{x:.1f}" for x in np.abs(errors).mean(axis=0)))
    print()
    print_header(
        f"{len(rings)} rings",
        "mean Dice",
        "under 0.75",
        "of those, `ok`",
        f"`ok` among {len(empty)} without a ventricle",
    )
    for column, name in enumerate(("each slice alone", "with its neighbours")):
        scores, ok = np.array(rings)[:, column, 0], np.array(rings)[:, column, 1] > 0
        print_row(
            name,
            f"{scores.mean():.3f}",
            np.sum(scores < 0.75),
            np.sum(ok & (scores < 0.75)),
            np.sum(empty, axis=0)[column],
        )


def flags(data: Path) -> None:
    cines = [
        cine for path in sorted((data / "cine" / "acdc").glob("*_ED.nii.gz")) for cine in acdc_slices(path)
    ]
    rows = []
    for phantom in degraded_cases(cines, DEGRADED):
        result = myotag.segment(Study((phantom.slice,)))
        if result.slices:
            rows.append([dice(result.labels(0), phantom.labels).mean(), result.slices[0].status != Status.OK])
    scores, flagged = np.array(rows).T
    print_header("Dice", "slices", "flagged")
    for name, chosen in (
        ("under 0.7", scores < 0.7),
        ("0.7 to 0.85", abs(scores - 0.775) <= 0.075),
        ("over 0.85", scores > 0.85),
    ):
        print_row(name, chosen.sum(), f"{flagged[chosen].mean():.0%}")
    print(f"\nTaken for a long-axis view: {DEGRADED - len(rows)}.")


if __name__ == "__main__":
    run_sections(stills, ndm, phantoms, stacks, flags)
