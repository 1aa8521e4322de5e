"""Methods run over a labelled data set: cross-validated, or with a finished model."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import one_blas_thread
from myotag.analysis import segment
from myotag.core.arrays import Floats, Labels
from myotag.core.errors import InputError
from myotag.core.study import Slice
from myotag.evaluation.active_shapes import fit_shape_model
from myotag.evaluation.comparison import Record, labelled_frames, score_study
from myotag.evaluation.methods import METHODS, Learned, Method
from myotag.evaluation.scores import score
from myotag.io.dataset import LabelledStudy
from myotag.segmentation.locate import locate
from myotag.segmentation.long_axis import trace_open_walls
from myotag.segmentation.model import Model, load_model, public_name
from myotag.segmentation.observing import observe
from myotag.segmentation.published import START_RADII_MM
from myotag.segmentation.shape.control_points import circles
from myotag.segmentation.shape.prior import fit_prior
from myotag.segmentation.shape.tracing import trace_contours
from myotag.tags import TagPattern, find_tags
from myotag.training.labelled import MIN_IMAGES
from myotag.training.paper import WEIGHTS, fit_mixtures, sample_features

# Of each class in each fold: few enough that a fold takes seconds.
FOLD_SAMPLES = 4000

Centering = Callable[[Slice, TagPattern | None], Floats | None]


@dataclass(frozen=True, eq=False)
class Trial:
    """One labelled image, and where all methods start on it. With no centre, they all miss it."""

    subject: int
    study: int
    slice: int
    frame: int
    part: Slice
    tags: TagPattern | None
    reference: Labels
    center_mm: Floats | None


def located(cine: Slice, tags: TagPattern | None) -> Floats | None:
    """Start where the locator sees the ventricle."""
    detection = locate(cine, tags, load_model("paper"))
    return None if detection is None else detection.center_mm


def at_pixel(x: float, y: float) -> Centering:
    """Start at the same pixel in every image."""

    return lambda cine, _: cine.to_mm((x, y), "The centre")[0]


def subject_numbers(studies: Sequence[LabelledStudy]) -> list[int]:
    """For each study its subject, counted from 0 in order of appearance."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(study.subject, len(numbers)) for study in studies]


def trials(studies: Sequence[LabelledStudy], centering: Centering) -> Iterator[Trial]:
    """Every labelled short-axis image of a data set: the paper's methods know only rings."""
    for number, (subject, case) in enumerate(zip(subject_numbers(studies), studies, strict=True)):
        for index, (cine, masks) in enumerate(zip(case.study.views, case.masks, strict=True)):
            if masks.any() and not trace_open_walls(masks, cine.spacing_mm):
                tags = find_tags(cine)
                center = centering(cine, tags)
                for _, frame in labelled_frames([masks]):
                    yield Trial(subject, number, index, frame, cine, tags, masks[frame], center)


def run_trial(trial: Trial, learned: Learned, methods: Mapping[str, Method]) -> Iterator[Record]:
    """Each method on the same evidence, from the paper's two circles. Times include the evidence."""
    cine = trial.part
    if trial.center_mm is not None:
        began = time.process_time()
        alone = replace(cine, frames=cine.frames[trial.frame][None])
        [evidence] = observe(alone, trial.tags, learned.model.source, trial.center_mm)
        learned.model.weights.boundary_costs(evidence)  # Computed once, for all methods.
        shared = time.process_time() - began
    for name, method in methods.items():
        labels, time_ms = np.zeros_like(trial.reference), np.nan
        if trial.center_mm is not None:
            began = time.process_time()
            wall = method(learned, evidence, circles(trial.center_mm, *START_RADII_MM))
            time_ms = 1e3 * (shared + time.process_time() - began)
            labels = wall.labels(trial.reference.shape, cine.spacing_mm)
        scores = score(labels, trial.reference, cine.spacing_mm)
        yield Record(name, trial.subject, trial.study, trial.slice, trial.frame, scores, time_ms)


def split_subjects(subjects: Sequence[int], folds: int | None) -> list[list[int]]:
    """The subjects held out in each fold, dealt in turn. With no `folds`, one at a time."""
    if len(subjects) < 2:
        raise InputError(
            f"Cross-validation needs 2 or more subjects with labels, and there is {len(subjects)}. "
            "A file's subject is its name up to the first underscore."
        )
    count = len(subjects) if folds is None else folds
    if not 2 <= count <= len(subjects):
        raise InputError(f"{len(subjects)} subjects cannot fill {count} folds. Give 2 to {len(subjects)}.")
    return [list(subjects[fold::count]) for fold in range(count)]


@one_blas_thread()
def cross_validate(
    studies: Sequence[LabelledStudy],
    *,
    folds: int | None = None,
    centering: Centering = located,
    methods: Mapping[str, Method] = METHODS,
    progress: Progress = silent,
) -> list[Record]:
    """Score each subject with mixtures, a distance prior and a shape model fitted to other subjects alone."""
    images = list(trials(studies, centering))
    if not images and any(labelled_frames(case.masks) for case in studies):
        raise InputError(
            "The masks are of long-axis views, and the paper's methods outline rings. "
            "Score a model on them with `model`, for example `model=default`."
        )
    splits = split_subjects(sorted({trial.subject for trial in images}), folds)
    rings = {
        trial: ring for trial in images if (ring := trace_contours(trial.reference, trial.part.spacing_mm))
    }
    trainings = [[trial for trial in rings if trial.subject not in held_out] for held_out in splits]
    if (fewest := min(map(len, trainings))) < MIN_IMAGES:
        raise InputError(
            f"One fold would train on {fewest} closed rings of myocardium, and needs {MIN_IMAGES}. "
            "Add labelled images."
        )
    samples = {
        trial: sample_features(trial.part, trial.tags, trial.frame, trial.reference, ring)
        for trial, ring in rings.items()
    }
    records: list[Record] = []
    for held_out, training in progress(list(zip(splits, trainings, strict=True)), "Cross-validating"):
        shapes = [rings[trial] for trial in training]
        mixtures = fit_mixtures([samples[trial] for trial in training], max_samples=FOLD_SAMPLES)
        learned = Learned(Model(mixtures, fit_prior(shapes), WEIGHTS), fit_shape_model(shapes))
        tested = [trial for trial in images if trial.subject in held_out]
        if not records:
            warm_up(tested, learned, methods)
        records += [record for trial in tested for record in run_trial(trial, learned, methods)]
    return sorted(records, key=lambda record: record.study)


def warm_up(images: Sequence[Trial], learned: Learned, methods: Mapping[str, Method]) -> None:
    """Run each method once, so that no timing includes compiling or loading its kernels."""
    for trial in [trial for trial in images if trial.center_mm is not None][:1]:
        list(run_trial(trial, learned, methods))


def score_model(
    studies: Sequence[LabelledStudy],
    model: Path | str,
    *,
    center: tuple[float, float] | None = None,
    progress: Progress = silent,
) -> list[Record]:
    """Score `myotag.segment` on each study. Times are its total, over all of a study's frames."""
    loaded, name = load_model(model), public_name(model)
    labelled = [
        (number, subject, case)
        for number, (subject, case) in enumerate(zip(subject_numbers(studies), studies, strict=True))
        if labelled_frames(case.masks)
    ]
    if not labelled:
        raise InputError("No mask labels any myocardium, so there is nothing to score.")
    # Untimed, as it compiles or loads the kernels.
    segment(labelled[0][2].study, model=loaded, center=center)
    records = []
    for number, subject, case in progress(labelled, "Segmenting"):
        began = time.process_time()
        result = segment(case.study, model=loaded, center=center)
        time_ms = 1e3 * (time.process_time() - began) / sum(map(len, case.masks))
        drawn = [result.labels(index) for index in range(len(case.masks))]
        records += [
            replace(record, subject=subject, study=number, time_ms=time_ms)
            for record in score_study(case.study, drawn, case.masks, method=name)
        ]
    return records
