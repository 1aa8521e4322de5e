"""Slices support each other: the ventricle's centres lie along one axis."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import USUAL_STEP_MM, Study
from myotag.segmentation.locate import MIN_CONFIDENCE, SURE, Detection

# A centre may lie this far from another slice's: a breath-hold shift, plus a tilt for each mm between them.
MAX_SHIFT_MM = 11.0
MAX_TILT = 0.35


def reconcile(
    study: Study, detections: Sequence[Detection | None], look_at: Callable[[int, Floats], Detection]
) -> list[Detection | None]:
    """Look again where a neighbour shows the ventricle, and doubt what lies off the axis.

    Near the tip the right ventricle or the stomach can pass for the left. A clear ring off the axis is kept
    and marked, as the patient may have moved. It is dropped if it is unclear, or lies beyond an empty slice
    as the great vessels do.

    `look_at` examines a point of a slice.
    """
    detected = {index: detection for index, detection in enumerate(detections) if detection}
    if not detected:
        return list(detections)
    positions = (
        USUAL_STEP_MM * np.arange(len(detections)) if study.positions_mm is None else study.positions_mm
    )

    def on_axis(index: int, detection: Detection, other: int) -> bool:
        expected = carried(study, detected[other].center_mm, other, index)
        allowed = MAX_SHIFT_MM + MAX_TILT * abs(positions[index] - positions[other])
        return bool(np.linalg.norm(detection.center_mm - expected) < allowed)

    def backing(index: int) -> float:
        return sum(
            candidate.confidence**2
            for other, candidate in detected.items()
            if on_axis(other, candidate, index)
        )

    anchor = max(detected, key=lambda index: (backing(index), detected[index].confidence))
    for way in (range(anchor + 1, len(detections)), range(anchor - 1, -1, -1)):
        neighbour = anchor
        for index in way:
            own = detected.pop(index, None)
            options = [own] if own and on_axis(index, own, neighbour) else []
            if abs(index - neighbour) <= 2 and not (options and options[0].confidence > SURE):
                again = look_at(index, carried(study, detected[neighbour].center_mm, neighbour, index))
                if again.confidence > MIN_CONFIDENCE and on_axis(index, again, neighbour):
                    options.append(again)
            if options:
                detected[index], neighbour = max(options, key=lambda candidate: candidate.confidence), index
            elif own and own.confidence > SURE and index - way.step in detected:
                detected[index] = replace(own, off_axis=True)
    return [detected.get(index) for index in range(len(detections))]


def carried(study: Study, point_mm: Floats, source: int, target: int) -> Floats:
    """A point of one slice, straight across on another."""
    start, end = study.slices[source].plane, study.slices[target].plane
    return point_mm if start is None or end is None else end.to_image(start.to_patient(point_mm))
