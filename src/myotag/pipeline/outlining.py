"""The first stage: a wall in every frame of every view."""

from collections.abc import Sequence
from dataclasses import replace

from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import in_parallel, one_blas_thread
from myotag.checks import sequence_reasons
from myotag.checks.clock import impossible_times
from myotag.core.options import Options
from myotag.core.reasons import Reason
from myotag.core.study import Slice, Study
from myotag.mrf import solver_named
from myotag.pipeline.masks import Masks
from myotag.result import Result, SliceResult
from myotag.segmentation.finding import find_ventricle
from myotag.segmentation.given import scale_of_masks, walls_of_masks
from myotag.segmentation.model import Model
from myotag.segmentation.outline import outline_ring
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern, find_tags

NO_RING = Reason("no-ring", "No short-axis ring of the left ventricle was found.")
NO_TAGS = Reason("untagged", "No tags were found, and the models are made for tagged images.")


@one_blas_thread()
def outline(
    study: Study, options: Options, model: Model, *, masks: Masks | None = None, progress: Progress = silent
) -> Result:
    """Outline the ventricle with a model, or from the user's masks.

    The models know adults, so they are shown the study at an adult's size, and their walls are scaled back.
    """
    solver = solver_named(options.solver)
    if options.insertion_slice is not None:
        study.slice_at(options.insertion_slice)
    tags = in_parallel(find_tags, study.slices)
    if masks is None:
        scale, detections = find_ventricle(study, tags, model, options, progress)
    else:
        labels = masks.read(study, tags)
        scale = scale_of_masks(study, tags, labels, options.heart_size)

    def outline_slice(index: int) -> SliceResult:
        cine, own_tags = study.slices[index], tags[index]
        adult, adult_tags = cine.scaled(1 / scale), own_tags and own_tags.scaled(1 / scale)
        if masks is not None:
            segmentation = walls_of_masks(adult, adult_tags, labels, index, model)
        elif detection := detections[index]:
            segmentation = outline_ring(adult, adult_tags, detection, model, solver)
        else:
            segmentation = Segmentation(reasons=(NO_RING,))
        return _checked(cine, own_tags, segmentation.scaled(scale))

    slices = in_parallel(outline_slice, range(len(tags)), progress, "Segmenting")
    study, slices = _without_impossible_times(study, slices)
    if masks is not None:
        study = replace(study, files=(*study.files, *masks.files))
    return Result(study, tuple(slices), options, model.digest, scale)


def _checked(cine: Slice, tags: TagPattern | None, segmentation: Segmentation) -> SliceResult:
    """Add the doubts that the images cast on any wall."""
    wall = SliceResult(tags, segmentation).wall
    reasons = list(sequence_reasons(cine, tags, wall))
    if wall:
        reasons += cine.warnings
        if tags is None:
            reasons.append(NO_TAGS)
    return SliceResult(tags, replace(segmentation.doubted(*reasons), motion=None), segmentation.motion)


def _without_impossible_times(study: Study, views: Sequence[SliceResult]) -> tuple[Study, list[SliceResult]]:
    cines, views = list(study.slices), list(views)
    for index, note in impossible_times(cines, [view.contours for view in views]).items():
        cines[index], views[index] = (
            replace(cines[index], times_ms=None),
            replace(views[index], notes=(note,)),
        )
    return replace(study, slices=tuple(cines)), views
