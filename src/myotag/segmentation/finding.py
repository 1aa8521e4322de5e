"""Where the ventricle is in each slice of a study, and how large."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import in_parallel
from myotag.core.options import Options
from myotag.core.study import Study
from myotag.segmentation import long_axis
from myotag.segmentation.locate import MIN_CONFIDENCE, SURE, Detection, locate, look_at
from myotag.segmentation.long_axis.pose import USUAL_LENGTH_MM
from myotag.segmentation.model import Model
from myotag.segmentation.size import ADULT_DIAMETER_MM, misfit, scale_of_protocol
from myotag.segmentation.stack import reconcile
from myotag.tags import TagPattern

# Where the protocol's scale shows no clear ring, hearts this much smaller and larger are looked for.
OTHER_SIZES = (0.62, 1.5)
# After a change of scale by more than this share, the ventricle is looked for again.
MAX_RESIZING = 0.15
# A narrower ring at the protocol's scale spans under three tags. It may be a cell of their grid.
MIN_RING_MM = 20.0
# A ring of this confidence has no gap for a valve. In 88 long-axis views, none was seen with over 0.995.
WHOLE_RING = 0.997

Detections = Sequence[Detection | long_axis.Detection | None]
# A scale, and what is found at it.
Sized = tuple[float, Detections]


def find_ventricle(
    study: Study,
    tags: Sequence[TagPattern | None],
    model: Model,
    options: Options,
    progress: Progress = silent,
) -> Sized:
    """The heart's scale, and each slice's ventricle in the study as shrunk or grown to an adult's size.

    A study without slices gets those of its long-axis views, and a lone cine may show either kind.
    """

    def at(scale: float) -> Sized:
        adult_tags = [pattern and pattern.scaled(1 / scale) for pattern in tags]
        return scale, _detect(study.scaled(1 / scale), adult_tags, model, options, progress)

    if options.heart_size is not None:
        return at(options.heart_size / ADULT_DIAMETER_MM)
    usual, detections = at(scale_of_protocol(study, tags))
    scale, detections = _at_another_size(at, usual, detections, study) or (usual, detections)
    if _is_tiny(scale, detections, usual):
        return scale, detections
    if _is_far(factor := misfit(_diameters(scale, detections, scale))):
        resized = at(scale * factor)
        if _confidence(resized[1]) < min(SURE, _confidence(detections)):
            return scale, detections
        scale, detections = resized
        factor = misfit(_diameters(scale, detections, scale))
    return scale * factor, [detection and _scaled(detection, 1 / factor) for detection in detections]


def _at_another_size(
    at: Callable[[float], Sized], scale: float, detections: Detections, study: Study
) -> Sized | None:
    """A clear ventricle that is too small or too large to be seen at this scale."""
    sizes: tuple[float, ...] = OTHER_SIZES
    if sure := _confidence(detections) > SURE:
        if not (study.slices and isinstance(detections[0], long_axis.Detection)):
            return None
        # The right ventricle beside a ring that is too large to be seen can pass for a long-axis view.
        sizes = OTHER_SIZES[-1:]
    other = max((at(scale * size) for size in sizes), key=lambda trial: _confidence(trial[1]))
    # An adult's ventricle is seen at the protocol's scale too, if poorly, and is best left at it.
    clear = _confidence(other[1]) > SURE and _is_far(misfit(_diameters(*other, scale)))
    plausible = not _is_tiny(*other, scale) and (not sure or isinstance(other[1][0], Detection))
    return other if clear and plausible else None


def _is_far(factor: float) -> bool:
    return abs(math.log(factor)) > MAX_RESIZING


def _is_tiny(scale: float, detections: Detections, seen_at: float) -> bool:
    return max(_diameters(scale, detections, seen_at), default=math.inf) < MIN_RING_MM


def _confidence(detections: Detections) -> float:
    return max((detection.confidence for detection in detections if detection), default=0.0)


def _diameters(scale: float, detections: Detections, seen_at: float) -> list[float]:
    """Of the clearest rings in early systole, as they would be at another scale."""
    least = 0.9 * _confidence(detections)
    clear = (detection for detection in detections if detection and detection.confidence >= least)
    return [_diameter_mm(detection) * scale / seen_at for detection in clear]


def _diameter_mm(detection: Detection | long_axis.Detection) -> float:
    if isinstance(detection, Detection):
        return detection.contours[min(detection.contours)].diameter_mm
    return detection.length_mm * ADULT_DIAMETER_MM / USUAL_LENGTH_MM


def _scaled(detection: Detection | long_axis.Detection, factor: float) -> Detection | long_axis.Detection:
    if isinstance(detection, Detection):
        contours = {frame: wall.through(wall.points * factor) for frame, wall in detection.contours.items()}
        return replace(detection, center_mm=detection.center_mm * factor, contours=contours)
    return replace(detection, base_mm=detection.base_mm * factor, apex_mm=detection.apex_mm * factor)


def _detect(
    study: Study, tags: Sequence[TagPattern | None], model: Model, options: Options, progress: Progress
) -> Detections:
    def arch(index: int) -> long_axis.Detection | None:
        cine, given = study.views[index], options.center
        near_mm = None if given is None else cine.to_mm(given, "The centre")[0]
        return long_axis.detect_long_axis(cine, tags[index], model=model, near_mm=near_mm)

    if not study.slices:
        return in_parallel(arch, range(len(study.long_axis)), progress, "Locating")
    rings = _rings(study, tags, model, options, progress)
    in_doubt = len(study.views) == 1 and _confidence(rings) < WHOLE_RING
    if in_doubt and _confidence(other := [arch(0)]) > _confidence(rings):
        return other
    return rings


def _rings(
    study: Study, tags: Sequence[TagPattern | None], model: Model, options: Options, progress: Progress
) -> Detections:
    cines, indices = study.slices, range(len(study.slices))
    if options.center is None:
        located = in_parallel(
            lambda index: locate(cines[index], tags[index], model), indices, progress, "Locating"
        )
        return reconcile(study, located, lambda index, near: look_at(cines[index], tags[index], near, model))
    centers = [cine.to_mm(options.center, "The centre")[0] for cine in cines]
    seen = in_parallel(lambda index: look_at(cines[index], tags[index], centers[index], model), indices)
    if all(detection.confidence <= MIN_CONFIDENCE for detection in seen):
        # The user's word outranks the network's, which may not know this kind of image.
        return [replace(detection, center_mm=center) for detection, center in zip(seen, centers, strict=True)]
    return [detection if detection.confidence > MIN_CONFIDENCE else None for detection in seen]
