"""From contours to numbers: whatever must be measured again when contours change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.measures import Level, SegmentLayout, lay_out_segments, measure_strain, measure_twist
from myotag.measures.strain import MIN_CONFIDENCE
from myotag.measures.volumes import measure_volumes
from myotag.motion import track, why_untrackable
from myotag.results import Findings, SliceResult
from myotag.segmentation.quality import OPEN_SHARE

# By then the wall has made about a tenth of its contraction. Without times: this share of the frames.
LATE_REFERENCE_MS = 80.0
LATE_REFERENCE_SHARE = 0.12
# Strain needs this share of the ring to have wall, in three frames out of four.
MIN_WALL_FOR_STRAIN = 0.7


def with_volumes(findings: Findings) -> Findings:
    """Add the stack's volumes, or the reason for none."""
    volumes = measure_volumes(
        findings.study,
        [result.contours for result in findings.slices],
        _muscle_shares(findings.slices),
        [result.reference_frame for result in findings.slices],
    )
    return replace(findings, volumes=volumes)


def _muscle_shares(slices: Sequence[SliceResult]) -> list[Floats | None]:
    """For each slice and frame, the share of the ring that is ventricular muscle.

    In systole the valve passes through the most basal slices, where the atrium's wall and fat look like a
    ring. They do not carry the muscle's tags, so an open ring counts only as far as it is tracked, in the
    frames in which the rest of the ventricle is.
    """
    tracked = {
        index: (each.motion.quality.min(axis=1) >= MIN_CONFIDENCE).mean(axis=1)
        for index, each in enumerate(slices)
        if each.motion
    }
    shares = [each.closed_shares for each in slices]
    for index, own in tracked.items():
        if (closed := shares[index]) is not None and closed.min() < 1 - OPEN_SHARE:
            usual = np.median([each for each in tracked.values() if len(each) == len(own)], axis=0)
            shares[index] = np.where(usual > 0.9, np.minimum(closed, own), closed)
    return shares


def measured(findings: Findings) -> Findings:
    """Add segments, strain and twist, tracking the slices that have no motion yet."""
    options = findings.options
    layouts = lay_out_segments(
        findings.study,
        _walls(findings),
        insertion_points=_insertion_points(findings),
        septum_ends=[result.septum_ends for result in findings.slices],
        base_first=options.base_first,
        seen_from_apex=options.seen_from_apex,
        level=options.level,
    )
    each_slice = list(zip(findings.study.slices, findings.slices, layouts, strict=True))
    slices = tuple(in_parallel(lambda each: _with_strain(*each), each_slice))
    sound = [each.strain if each.accepted_reasons or not each.contour_reasons else None for each in slices]
    # A slice with a doubtful sector still turns as a whole, so it serves if its level has no better one.
    best = [None if each.reasons else each.strain for each in slices]
    twist = measure_twist(best, layouts) or measure_twist(sound, layouts)
    return replace(findings, slices=slices, twist=twist, analyzed=True)


def _walls(findings: Findings) -> list[Wall | None]:
    """Open rings and excluded slices do not count towards the ventricle's length, if enough are left."""
    walls = [None if _is_open(result) else result.wall for result in findings.slices]
    if findings.automatic and sum(wall is not None for wall in walls) < len(Level):
        return [wall or found.wall for wall, found in zip(walls, findings.automatic.slices, strict=True)]
    return walls


def _is_open(result: SliceResult) -> bool:
    """Whether so much of the ring is missing that a mean around it would be one over blood."""
    if result.closed_shares is None or result.correction is not None:
        return False
    return bool(np.quantile(result.closed_shares, 0.25) < MIN_WALL_FOR_STRAIN)


def _insertion_points(findings: Findings) -> list[Floats | None]:
    options = findings.options
    points: list[Floats | None] = [None] * len(findings.slices)
    present = [index for index, each in enumerate((findings.automatic or findings).slices) if each.contours]
    if options.insertion is not None and present:
        index = present[len(present) // 2] if options.insertion_slice is None else options.insertion_slice
        if index not in present:
            raise InputError(f"Slice {index} has no ventricle. Give the insertion point on one of {present}.")
        points[index] = findings.study.slices[index].to_mm(options.insertion, "The insertion point")[0]
    for index, correction in findings.corrections.items():
        if correction.insertion is not None:
            points[index] = np.array(correction.insertion)
    return points


def _with_strain(part: Slice, result: SliceResult, layout: SegmentLayout | None) -> SliceResult:
    tags, wall, reference = result.tags, result.wall, result.reference_frame
    result = replace(result, layout=layout, strain=None, strain_reasons=())
    if wall is None:
        return result
    if layout is None:
        return replace(result, strain_reasons=("An open ring gives no strain.",))
    if reason := why_untrackable(part, tags):
        return replace(result, strain_reasons=(reason,))
    assert tags is not None
    motion = result.motion or track(part, tags, wall)
    strain = measure_strain(motion, wall, part.times_ms, layout)
    if part.times_ms is None:
        late = reference > max(1, LATE_REFERENCE_SHARE * len(part.frames))
    else:
        late = part.times_ms[reference] > LATE_REFERENCE_MS
    warning = (
        f"Tags are first fresh in frame {reference}, after contraction has begun, so strain may be too small."
    )
    return replace(
        result, motion=motion, strain=strain, strain_reasons=strain.reasons + (warning,) * bool(late)
    )
