"""Recognition, naming and contours of long-axis views, unaided. Prints Markdown tables.

python -m benchmarks.long_axis [real] [phantoms] [flags] [recognition] [foreshortening]

Needs MYOTAG_DATA, and takes about three minutes.
"""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import myotag
from benchmarks.tables import print_header, print_row, run_sections
from myotag.core.arrays import Floats, Labels
from myotag.core.options import Options
from myotag.core.study import Slice, Study
from myotag.evaluation.scores import dice
from myotag.io.dataset import load_dataset
from myotag.measures import lay_out_arch, measure_strain
from myotag.mrf import trws
from myotag.segmentation.finding import find_ventricle
from myotag.segmentation.long_axis import Detection, LongAxisOutline, detect_long_axis, outline_long_axis
from myotag.segmentation.long_axis.crossing import ShortAxis
from myotag.segmentation.model import load_model
from myotag.simulation import Tagging, draw_subject, random_scan, scan_plane
from myotag.simulation.random_scans import draw_settings
from myotag.simulation.scan import Scan
from myotag.tags import find_tags

# Training draws its subjects from seeds below this.
UNSEEN = 1_000_000
NAMES = {"2ch": "two-chamber", "3ch": "three-chamber", "4ch": "four-chamber"}


def outlined(view: Slice, short_axis: ShortAxis = ()) -> LongAxisOutline | None:
    tags = find_tags(view)
    detection = detect_long_axis(view, tags, short_axis)
    return detection and outline_long_axis(view, tags, detection, load_model(), trws, short_axis)


def is_long_axis(view: Slice) -> bool:
    _, [detection] = find_ventricle(Study((view,)), [find_tags(view)], load_model(), Options())
    return isinstance(detection, Detection)


def dices(outline: LongAxisOutline | None, view: Slice, truth: Labels) -> Floats:
    """Of the myocardium, in each frame."""
    if outline is None:
        return np.zeros(len(truth))
    found = (wall.labels(truth.shape[1:], view.spacing_mm) for wall in outline.contours)
    return np.array([dice(ours == 2, theirs == 2) for ours, theirs in zip(found, truth, strict=True)])


def codes(outline: LongAxisOutline) -> str:
    return ", ".join(reason.code for reason in outline.reasons) or "none"


def peak_ell(outline: LongAxisOutline, view: Slice) -> float:
    wall = outline.contours[outline.motion.reference_frame]
    strain = measure_strain(outline.motion, wall, view.times_ms, lay_out_arch(wall, outline.sides))
    return strain.summary("peak", "ell") or np.nan


def amrg_views(data: Path) -> dict[str, Slice]:
    folders = sorted((data / "tagged" / "amrg" / "long-axis").iterdir())
    return {folder.name[-4:]: myotag.load(folder).views[0] for folder in folders}


def real(data: Path) -> None:
    print_header("ndm", "Dice", "reference frame", "worst frame", "named", "sides", "reasons")
    for labelled in load_dataset(data / "tagged" / "ndm-long-axis"):
        [view], [truth] = labelled.study.views, labelled.masks
        outline = outlined(view)
        scores = dices(outline, view, truth)
        figures = scores.mean(), scores[find_tags(view).reference_frame], scores.min()
        print_row(
            labelled.name, *(f"{each:.3f}" for each in figures), outline.view, outline.sides, codes(outline)
        )
    stack = myotag.segment(myotag.load(data / "tagged" / "amrg" / "short-axis"))
    pairs = zip(stack.study.slices, stack.slices, strict=True)
    rings = [(cine, each.contours) for cine, each in pairs if not each.segmentation.reasons]
    print()
    print_header("amrg", "given", "named", "sides", "reasons", "peak Ell", "CPU ms a frame")
    for name, view in amrg_views(data).items():
        for given, *inputs in (("pixels", replace(view, plane=None)), ("study", view, rings)):
            began = time.process_time()
            outline = outlined(*inputs)
            spent = 1e3 * (time.process_time() - began) / len(view.frames)
            print_row(
                name,
                given,
                outline.view,
                outline.sides,
                codes(outline),
                f"{peak_ell(outline, view):.3f}",
                f"{spent:.1f}",
            )


def phantoms(_: Path) -> None:
    """Grid tags and planes through the apex; all else is drawn as in training."""
    print_header(
        "View",
        "count",
        "Dice",
        "worst",
        "reference frame",
        "hinges (mm)",
        "no reason",
        "worst of those",
        "named",
        "sides right",
        "sides wrong",
    )
    rows = []
    for seed in range(UNSEEN, UNSEEN + 60):
        name = list(NAMES)[seed % 3]
        scan = random_scan(seed, name, tagging=Tagging.GRID, miss_apex_mm=0, field_mm=220, off_center_mm=25)
        outline, frame = outlined(replace(scan.slice, plane=None)), scan.reference_frame
        scores = dices(outline, scan.slice, scan.labels)
        if outline is None:
            rows.append((name, 0, 0, np.nan, 0, 0, 0, 0))
            continue
        hinges = outline.contours[frame].endocardium[[0, -1]]
        error = np.linalg.norm(hinges - scan.hinges(frame), axis=1).mean()
        # The heart's x points to the lateral wall, and its y to the inferior one.
        free_first = np.subtract(*scan.cut.to_patient(hinges)) @ [1 - (name == "2ch"), name != "4ch", 0] > 0
        said = outline.sides and outline.sides[0] in ("inferior", "inferolateral", "anterolateral")
        verdicts = (
            not outline.reasons,
            outline.view == NAMES[name],
            said == free_first,
            said == (not free_first),
        )
        rows.append((name, scores.mean(), scores[frame], error, *verdicts))
    for group in (*NAMES, "all"):
        mean, first, hinges, clear, *counts = np.array(
            [row[1:] for row in rows if group in (row[0], "all")]
        ).T
        figures = (f"{each:.3f}" for each in (mean.mean(), mean.min(), first.mean()))
        worst = f"{mean[clear > 0].min():.3f}"
        print_row(
            group,
            len(mean),
            *figures,
            f"{np.nanmean(hinges):.1f}",
            int(clear.sum()),
            worst,
            *(int(each.sum()) for each in counts),
        )


def degraded(seed: int) -> Scan:
    """From an ordinary scan to a hopeless one, in noise, fading, slow blood and ghosts."""
    subject, rng = draw_subject(seed), np.random.default_rng(seed)
    protocol, view = draw_settings(rng, subject.beat.cycle_ms, 170, 8, Tagging.GRID, 14)
    noise, fading, blood = (rng.random(3) * rng.random() ** 0.5).tolist()
    protocol = replace(
        protocol,
        snr=protocol.snr * 0.1**noise,
        fading_ms=protocol.fading_ms * 0.2**fading,
        washout_ms=protocol.washout_ms * 12**blood,
        ghosting=0.25 * rng.random() ** 2,
    )
    return scan_plane(subject, subject.long_axis(rng.uniform(0, 180)), protocol, view, rng)


def flags(_: Path) -> None:
    """Views that were not recognised count as flagged."""
    rows = []
    for scan in map(degraded, range(5 * UNSEEN, 5 * UNSEEN + 100)):
        outline = outlined(scan.slice)
        rows.append((dices(outline, scan.slice, scan.labels).mean(), not outline or bool(outline.reasons)))
    scores, flagged = np.array(rows).T
    print_header("Dice", "views", "flagged")
    for band, name in enumerate(("under 0.75", "0.75 to 0.85", "over 0.85")):
        within = np.digitize(scores, (0.75, 0.85)) == band
        print_row(name, within.sum(), int(flagged[within].sum()))


def recognition(data: Path) -> None:
    """Each cine alone, with no geometry; the real ones also turned and mirrored."""
    tagged = data / "tagged"
    files = [
        file
        for folder in ("ndm/images", "landmarks", "unlabelled", "stills/images")
        for file in sorted((tagged / folder).rglob("*.nii.gz"))
    ]
    rings = [view for path in (tagged / "amrg" / "short-axis", *files) for view in myotag.load(path).views]
    arches = [
        *amrg_views(data).values(),
        *(each.study.views[0] for each in load_dataset(tagged / "ndm-long-axis")),
    ]
    levels = np.linspace(-0.3, 1.05, 100)
    sets = {
        "real short-axis": [each for view in rings for each in turned(view)],
        "real long-axis": [each for view in arches for each in turned(view)],
        "simulated short-axis": (
            random_scan(2 * UNSEEN + k, "short-axis", level=levels[k]).slice for k in range(100)
        ),
        "simulated long-axis": (random_scan(3 * UNSEEN + k).slice for k in range(100)),
    }
    print_header("Views", "count", "taken for long-axis")
    for name, views in sets.items():
        verdicts = [is_long_axis(replace(view, plane=None)) for view in views]
        print_row(name, len(verdicts), sum(verdicts))


def turned(view: Slice) -> list[Slice]:
    """As it is, upside down, mirrored on its diagonal, and turned by a quarter."""
    flipped = replace(view, frames=view.frames.mT.copy(), spacing_mm=view.spacing_mm[::-1])
    return [
        view,
        replace(view, frames=view.frames[:, ::-1, ::-1].copy()),
        flipped,
        replace(flipped, frames=flipped.frames[:, ::-1].copy()),
    ]


def foreshortening(_: Path) -> None:
    """From the pixels alone, for planes that pass up to 28 mm from the apex."""
    edges, counts = (0.04, 0.08, 0.15), Counter()
    for step, miss in enumerate(np.linspace(0, 28, 80)):
        scan = random_scan(4 * UNSEEN + step, tagging=Tagging.GRID, miss_apex_mm=miss)
        outline, band = outlined(scan.slice), int(np.digitize(scan.foreshortening, edges))
        counts[band, "all"] += 1
        counts[band, "missed" if outline is None else "flagged"] += not outline or "foreshortened" in codes(
            outline
        )
    print_header("Length lost", "views", "`foreshortened`", "not recognised")
    for band, name in enumerate(("under 4%", "4 to 8%", "8 to 15%", "over 15%")):
        print_row(name, *(counts[band, kind] for kind in ("all", "flagged", "missed")))


if __name__ == "__main__":
    run_sections(real, phantoms, flags, recognition, foreshortening)
