"""Every view of a study: first the rings, then the long-axis views with their support.

The models know adults, so they are shown the study at an adult's size, and their walls are scaled back.
Both functions return the heart's scale, and a segmentation for each of `Study.views`.
"""

from collections.abc import Callable, Sequence

from myotag._runtime.progress import Progress
from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Labels
from myotag.core.options import Options
from myotag.core.reasons import Reason
from myotag.core.study import Slice, Study
from myotag.mrf import solver_named
from myotag.segmentation import long_axis
from myotag.segmentation.finding import find_ventricle
from myotag.segmentation.given import scale_of_masks, walls_of_masks
from myotag.segmentation.given_long_axis import open_walls_of_masks
from myotag.segmentation.locate import Detection
from myotag.segmentation.long_axis.crossing import ShortAxis
from myotag.segmentation.model import Model
from myotag.segmentation.outline import outline_ring
from myotag.segmentation.quality import end_reasons
from myotag.segmentation.walls import Segmentation
from myotag.tags import TagPattern

NO_RING = Reason("no-ring", "No short-axis ring of the left ventricle was found.")
NO_ARCH = Reason("no-arch", "No long-axis wall of the left ventricle was found.")
MASK_UNUSED = Reason("mask-unused", "The mask is not a U around a cavity, so the model outlined this view.")

Tags = Sequence[TagPattern | None]
# From a view's index, its cine and tags at an adult's size, and the rings that have been found.
Outliner = Callable[[int, Slice, TagPattern | None, ShortAxis], Segmentation]


def segment_by_model(
    study: Study, tags: Tags, model: Model, options: Options, progress: Progress
) -> tuple[float, list[Segmentation]]:
    """Find the ventricle, and outline it."""
    scale, detections = find_ventricle(study, tags, model, options, progress)

    def outline(index: int, cine: Slice, pattern: TagPattern | None, rings: ShortAxis) -> Segmentation:
        if index >= len(detections):
            return _find_arch(cine, pattern, model, options, rings)
        if isinstance(detection := detections[index], Detection):
            return outline_ring(cine, pattern, detection, model, solver_named(options.solver))
        if detection:
            return _arch(cine, pattern, detection, model, options, rings)
        return Segmentation(reasons=(NO_RING if study.slices else NO_ARCH,))

    return scale, _each_view(study, tags, scale, outline, progress)


def segment_by_masks(
    study: Study, tags: Tags, labels: Sequence[Labels], model: Model, options: Options, progress: Progress
) -> tuple[float, list[Segmentation]]:
    """Trace the user's masks. A long-axis view that has none is outlined by the model."""
    scale, count = scale_of_masks(study, tags, labels, options.heart_size), len(study.slices)

    def outline(index: int, cine: Slice, pattern: TagPattern | None, rings: ShortAxis) -> Segmentation:
        may_be_open = index >= count or len(study.views) == 1
        if may_be_open and (drawn := long_axis.trace_open_walls(labels[index], cine.spacing_mm)):
            return open_walls_of_masks(cine, pattern, drawn, model)
        if index >= count:
            found = _find_arch(cine, pattern, model, options, rings)
            return found.doubted(MASK_UNUSED) if labels[index].any() else found
        return walls_of_masks(cine, pattern, labels[:count], index, model)

    return scale, _each_view(study, tags, scale, outline, progress)


def _each_view(
    study: Study, tags: Tags, scale: float, outline: Outliner, progress: Progress
) -> list[Segmentation]:
    cines, count = study.scaled(1 / scale).views, len(study.slices)
    patterns = [pattern and pattern.scaled(1 / scale) for pattern in tags]

    def outlined(indices: range, rings: ShortAxis, label: str) -> list[Segmentation]:
        if not indices:
            return []
        return in_parallel(
            lambda index: outline(index, cines[index], patterns[index], rings), indices, progress, label
        )

    slices = outlined(range(count), (), "Segmenting")
    slices = [own.doubted(*end_reasons(slices, index)) for index, own in enumerate(slices)]
    rings = [
        (cine, own.walls) for cine, own in zip(cines, slices, strict=False) if own.walls and not own.reasons
    ]
    arches = outlined(range(count, len(cines)), rings, "Segmenting long axes")
    return [segmentation.scaled(scale) for segmentation in slices + arches]


def _find_arch(
    cine: Slice, tags: TagPattern | None, model: Model, options: Options, rings: ShortAxis
) -> Segmentation:
    if detection := long_axis.detect_long_axis(cine, tags, rings, model=model):
        return _arch(cine, tags, detection, model, options, rings)
    return Segmentation(reasons=(NO_ARCH,))


def _arch(
    cine: Slice,
    tags: TagPattern | None,
    detection: long_axis.Detection,
    model: Model,
    options: Options,
    rings: ShortAxis,
) -> Segmentation:
    arch = long_axis.outline_long_axis(cine, tags, detection, model, solver_named(options.solver), rings)
    return Segmentation(
        arch.contours,
        arch.reasons,
        view=str(arch.view),
        sides=arch.sides,
        motion=arch.motion,
        expected_dice=arch.expected_dice,
    )
