"""Keep a study to one state of the heart and one position of the patient."""

import re

import numpy as np

from myotag.core.reasons import Reason
from myotag.core.study import Plane
from myotag.io.grouping import clustered, grouped
from myotag.io.pairs import crossed
from myotag.io.series.cines import Cine
from myotag.io.series.identity import not_merged
from myotag.io.series.levels import count_levels, same_level

# The longer beat over the shorter. Between the breath-holds of one healthy volunteer it reaches 1.08. Under
# another series name a smaller change counts, in the beat or, if that is not stated, in the frames' span.
_OTHER_BEAT = 1.3
_OTHER_BEAT_RENAMED = 1.2
_STRESS = re.compile(
    r"(?<![a-z])(stress|dobu[a-z]*|adeno[a-z]*|regadenoson|exercise|handgrip)(?![a-z])", re.I
)
# Slices that were planned as one stack have the same axes, to rounding in headers.
_SAME_COSINE = 0.001
# No two slices of one stack are further from parallel.
_OTHER_VIEW_COSINE = np.cos(np.radians(20))

_OTHER_STATE = Reason(
    "other-heart-state",
    "Its series name or heart rate differs from the rest of the study's, as stress does from rest.",
)
_OTHER_REFERENCE = Reason(
    "other-frame-of-reference",
    "Its DICOM frame of reference differs from the rest of the study's, so its place in the heart is unsure.",
)

Doubts = dict[Cine, list[Reason]]


def unmixed(stack: list[Cine], verdicts: dict[Cine, str], *, chosen: bool) -> Doubts:
    """The cines to use, each with the doubts on its belonging. `chosen` says that the user named the series.

    The largest set that belongs together is the stack. Others are left out where they would replace one of
    its slices, and doubted where they add one. Long-axis views with no stack beside them are treated as one.
    """
    doubts: Doubts = {cine: [] for cine in stack}

    def keep_largest(sets: list[list[Cine]], kinds: str, doubt: Reason, may_add: bool) -> None:
        main, *others = sorted(sets, key=count_levels, reverse=True)
        for other in others:
            replacing = [cine for cine in other if any(same_level(cine, kept) for kept in main)]
            tied = replacing and count_levels(other) == count_levels(main)
            if tied or (len(replacing) < len(other) and not may_add):
                raise not_merged(sets, kinds)
            for cine in other:
                doubts[cine].append(doubt)
            for cine in replacing:
                verdicts[cine] = f"belongs to another of {len(sets)} {kinds}"
                del doubts[cine]

    references = grouped(stack, lambda cine: cine.frame_of_reference)
    if all(cine.frame_of_reference for cine in stack) and len(references) > 1:
        if _references_count(stack):
            keep_largest(references, "frames of reference", _OTHER_REFERENCE, may_add=chosen)
        elif not any(_other_view(stack[0], cine) for cine in stack):
            # Only the geometry can tell.
            main = max(clustered(stack, _planned_together), key=count_levels)
            for cine in set(stack) - set(main):
                if not any(same_level(cine, kept) for kept in main):
                    doubts[cine].append(_OTHER_REFERENCE)
    if not (stack[0].series.exam_proven or any(_other_view(stack[0], cine) for cine in stack)):
        # Two examinations are never planned at the very same angle.
        angles = clustered(doubts, lambda a, b: not (a.plane and b.plane) or _same_normal(a.plane, b.plane))
        keep_largest(angles, "stacks at different angles, as of two examinations", _OTHER_REFERENCE, chosen)
    states = clustered(doubts, _same_state)
    keep_largest(states, "states of the heart, such as rest and stress", _OTHER_STATE, may_add=True)
    return doubts


def beside(stack: list[Cine], views: list[Cine], verdicts: dict[Cine, str], *, chosen: bool) -> Doubts:
    """The long-axis cines to use with a stack, each with doubts on its belonging. It refuses nothing."""
    by_beat = sorted(stack, key=lambda cine: cine.beat_ms or 0)
    usual = by_beat[len(by_beat) // 2]
    references = {cine.frame_of_reference for cine in stack}
    trusted = _references_count([*stack, *views])
    doubts: Doubts = {cine: [] for cine in views}
    for cine in views:
        if not _same_state(usual, cine):
            doubts[cine].append(_OTHER_STATE)
        if trusted and cine.frame_of_reference not in references:
            doubts[cine].append(_OTHER_REFERENCE)

    def unlikeness(cine: Cine) -> tuple[bool, int, float]:
        beats = _ratio(cine.beat_ms, usual.beat_ms) if cine.beat_ms and usual.beat_ms else 1.0
        return _OTHER_REFERENCE in doubts[cine], len(doubts[cine]), beats

    for level in clustered(views, same_level):
        likest = min(level, key=unlikeness)
        for cine in level:
            moved = _OTHER_REFERENCE in doubts[cine]
            if moved and not (chosen and _OTHER_REFERENCE in doubts[likest]):
                verdicts[cine] = "long-axis view in another frame of reference than the stack"
            elif doubts[cine] != doubts[likest] or not _same_state(likest, cine):
                verdicts[cine] = "long-axis view in another state of the heart, such as stress beside rest"
    return {cine: doubts[cine] for cine in views if cine not in verdicts}


def doubts_on_volumes(volumes: list[Cine], *, chosen: bool) -> list[Reason]:
    """On the belonging together of tagged volumes, each given by one of its cines."""
    states = clustered(volumes, _same_state)
    references = grouped(volumes, lambda cine: cine.frame_of_reference) if _references_count(volumes) else []
    for sets, kinds, refused in (
        (grouped(volumes, lambda cine: cine.series.exam), "examinations", True),
        (references, "frames of reference", not chosen),
        (states, "states of the heart, such as rest and stress", not chosen and len(volumes) != 3),
    ):
        if len(sets) > 1 and refused:
            raise not_merged(sets, kinds)
    return [
        doubt for doubt, sets in ((_OTHER_STATE, states), (_OTHER_REFERENCE, references)) if len(sets) > 1
    ]


def _references_count(cines: list[Cine]) -> bool:
    """Whether the UIDs mean anything: an anonymiser may have given each file or series its own."""
    references = grouped(cines, lambda cine: cine.frame_of_reference)
    return all(cine.frame_of_reference for cine in cines) and any(
        len({cine.series for cine in alike}) > 1 for alike in references
    )


def _same_normal(first: Plane, second: Plane) -> bool:
    return bool(np.linalg.norm(np.cross(first.normal, second.normal)) < 2 * _SAME_COSINE)


def _planned_together(first: Cine, second: Cine) -> bool:
    """The same axes, and corners on one line along the normal."""
    a, b = first.plane, second.plane
    if a is None or b is None:
        return True
    pixel_mm = max(first.frames[0].spacing_mm or [1.0])
    return bool(
        np.allclose([a.x_axis, a.y_axis], [b.x_axis, b.y_axis], rtol=0, atol=_SAME_COSINE)
        and np.abs(a.to_image(b.origin)).max() < pixel_mm
    )


def _same_state(first: Cine, second: Cine) -> bool:
    if first.series == second.series:
        return True
    names = [cine.series.description for cine in (first, second)]
    if len({bool(_STRESS.search(name)) for name in names}) > 1:
        return False
    if first.beat_ms and second.beat_ms:
        ratio = _ratio(first.beat_ms, second.beat_ms)
        if ratio > _OTHER_BEAT:
            return False
    else:
        spans = [0.0 if cine.times_ms is None else float(np.ptp(cine.times_ms)) for cine in (first, second)]
        ratio = _ratio(*spans) if all(spans) else 1.0
    if names[0] == names[1] or ratio < _OTHER_BEAT_RENAMED:
        return True
    # Two views have two names anyway, and so have the two directions of line tags.
    return _other_view(first, second) or crossed((first.slice, first.tags), (second.slice, second.tags))


def _other_view(first: Cine, second: Cine) -> bool:
    a, b = first.plane, second.plane
    return a is not None and b is not None and bool(abs(a.normal @ b.normal) < _OTHER_VIEW_COSINE)


def _ratio(first: float, second: float) -> float:
    return max(first, second) / min(first, second)
