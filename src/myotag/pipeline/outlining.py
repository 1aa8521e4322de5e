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
from myotag.pipeline.frames import chosen_frames, with_chosen_frames, with_frames
from myotag.pipeline.masks import Masks
from myotag.result import Result
from myotag.segmentation.model import Model
from myotag.segmentation.studies import segment_by_masks, segment_by_model
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern, find_tags
from myotag.view_result import SliceResult

NO_TAGS = Reason("untagged", "No tags were found, and the models are made for tagged images.")


@one_blas_thread()
def outline(
    study: Study, options: Options, model: Model, *, masks: Masks | None = None, progress: Progress = silent
) -> Result:
    """Outline the ventricle with a model, or from the user's masks.

    A lone cine that shows the long axis becomes the `long_axis` of the result's study.
    """
    solver_named(options.solver)
    if options.insertion_slice is not None:
        study.slice_at(options.insertion_slice)
    frames = chosen_frames(study, options)
    tags = in_parallel(find_tags, study.views)
    if masks is None:
        scale, segmentations = segment_by_model(study, tags, model, options, progress)
    else:
        drawn_on = [
            with_frames(SliceResult(pattern), reference, None).tags
            for pattern, (reference, _) in zip(tags, frames, strict=True)
        ]
        labels = masks.read(study, drawn_on)
        scale, segmentations = segment_by_masks(study, tags, labels, model, options, progress)
        study = replace(study, files=(*study.files, *masks.files))
    if len(segmentations) == 1 and segmentations[0].view:
        study = replace(study, slices=(), long_axis=study.views)
    views = in_parallel(lambda view: _checked(*view), [*zip(study.views, tags, segmentations, strict=True)])
    study, views = _without_impossible_times(study, views)
    views = with_chosen_frames(views, frames)
    return Result(study, (), options, model.digest, scale).with_views(views)


def _checked(cine: Slice, tags: TagPattern | None, segmentation: Segmentation) -> SliceResult:
    """Add the doubts that the images cast on any wall."""
    wall = SliceResult(tags, segmentation).wall
    reasons = list(sequence_reasons(cine, tags, wall))
    if wall:
        # That the header shows the long axis casts doubt on a ring alone.
        reasons += [doubt for doubt in cine.warnings if wall.closed or doubt.code != "long-axis-view"]
        if tags is None:
            reasons.append(NO_TAGS)
    return SliceResult(tags, replace(segmentation.doubted(*reasons), motion=None), segmentation.motion)


def _without_impossible_times(study: Study, views: Sequence[SliceResult]) -> tuple[Study, list[SliceResult]]:
    cines, views, count = list(study.views), list(views), len(study.slices)
    for index, note in impossible_times(cines, [view.contours for view in views]).items():
        cines[index], views[index] = (
            replace(cines[index], times_ms=None),
            replace(views[index], notes=(note,)),
        )
    return replace(study, slices=tuple(cines[:count]), long_axis=tuple(cines[count:])), views
