"""Pick the tagged short-axis stack from all the cines of an export, with a reason for each that is left."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.reasons import Reason
from myotag.core.study import TOWARDS_BASE, Slice
from myotag.io import limits
from myotag.io.dicom.cines import PROBED_FRAMES, Cine, series_names
from myotag.io.dicom.grouping import clustered, grouped
from myotag.io.dicom.levels import combine, parallel, same_level
from myotag.io.dicom.mixing import unmixed
from myotag.io.overrides import Overrides

# Cosines between a slice's normal and a typical long axis.
_SHORT_AXIS_COSINE = 0.7
_LONG_AXIS_COSINE = 0.4
_LONG_AXIS_NAME = re.compile(r"(?<![a-z])(lax?|[hv]la|lvot|long|[234][ _-]?(ch|chamber|cv))(?![a-z])", re.I)
_SHORT_AXIS_NAME = re.compile(r"(?<![a-z])(sax?|short)(?![a-z])", re.I)


class View(IntEnum):
    """In order of preference."""

    LONG_AXIS = 0
    UNKNOWN = 1
    SHORT_AXIS = 2


def select(cines: list[Cine], overrides: Overrides, verdicts: dict[Cine, str]) -> list[Slice]:
    """The slices of the study, base first. `verdicts` is filled in as far as it gets, even on failure."""

    def narrow(keep: Callable[[Cine], bool], reason: str) -> None:
        """Drop the cines that fail the test, unless all do."""
        nonlocal cines
        if kept := [cine for cine in cines if keep(cine)]:
            verdicts.update(dict.fromkeys(set(cines) - set(kept) - set(verdicts), reason))
            cines = kept

    if absent := overrides.series - {cine.series.number for cine in cines}:
        raise InputError(
            f"There is no series {min(absent)}; the input has {series_names(cines)}. See myotag info."
        )
    narrow(lambda cine: cine.series.number in overrides.series, "not named in `series`")
    if (patients := len({cine.series.patient for cine in cines})) > 1:
        raise InputError(
            f"The input holds {patients} patients, who are never merged. Give one patient's folder."
        )
    _refuse_other_encodings(cines, verdicts, all_needed=bool(overrides.series))
    narrow(
        lambda cine: cine not in verdicts and cine.frames[0].component in ("magnitude", "real"),
        "phase or imaginary images",
    )
    if cines[0].frames[0].component in ("phase", "imaginary"):
        raise InputError("The input has only phase or imaginary images. Export the magnitude images too.")
    narrow(lambda cine: cine.plane is not None, "no patient geometry")
    with_magnitude = {cine.series for cine in cines if cine.frames[0].component == "magnitude"}
    narrow(
        lambda cine: cine.frames[0].component == "magnitude" or cine.series not in with_magnitude,
        "real images beside magnitude images",
    )
    # A series number can occur in two examinations, and then it does not settle the choice.
    if len({cine.series.exam for cine in cines}) > 1 or not (overrides.series or _one_protocol(cines)):
        narrow(_can_hold_tags, "image size or pixel spacing outside the limits")
        moving = [cine for cine in cines if len(cine.frames) > 1]
        if tagged := _tagged(moving):
            narrow(lambda cine: len(cine.frames) > 1, "single images, not a cine")
        narrow((tagged or _tagged(cines)).__contains__, "no tags found")
        narrow(lambda cine: len(cine.frames) > 1, "single images, not a cine")

    if len(exams := grouped(cines, lambda cine: cine.series.exam)) > 1:
        raise InputError(
            f"The input holds {len(exams)} examinations ({'; '.join(map(series_names, exams))}), which are "
            "never merged. Give one's folder, or choose with `series`."
        )
    stack = _best_stack(cines, overrides, verdicts)
    return _slices(unmixed(stack, verdicts, chosen=bool(overrides.series)), verdicts)


def _refuse_other_encodings(cines: list[Cine], verdicts: dict[Cine, str], *, all_needed: bool) -> None:
    others = [cine for cine in cines if cine.series.other_encoding]
    verdicts.update({cine: f"{cine.series.other_encoding}, which is not tagging" for cine in others})
    rest = [cine for cine in cines if cine not in verdicts]
    if others and (all_needed or not _tagged([cine for cine in rest if _can_hold_tags(cine)])):
        raise InputError(
            f"The header of {others[0].series.name} names {others[0].series.other_encoding}, which encodes "
            "motion in another way. Only tagged images (SPAMM, CSPAMM) can be analysed."
        )


def _can_hold_tags(cine: Cine) -> bool:
    first = cine.frames[0]
    finest, coarsest = limits.SPACING_RANGE_MM
    return (
        all(limits.MIN_SIDE_PX <= side <= limits.MAX_SIDE_PX for side in first.shape)
        and all(finest <= size <= coarsest for size in cine.overrides.spacing_mm or first.spacing_mm or [0])
        and len(cine.frames) <= limits.MAX_FRAMES
    )


def _protocol(cine: Cine) -> tuple[object, ...]:
    return cine.series.description, cine.series.sequence, len(cine.frames) > 1


def _one_protocol(cines: list[Cine]) -> bool:
    """Then there is nothing to choose between, and the pixels need not be searched for tags."""
    named_alike = len({_protocol(cine) for cine in cines}) == 1 and bool(cines[0].series.description)
    return len(cines) == 1 or (named_alike and len(clustered(cines, same_level)) == len(cines))


def _tagged(cines: list[Cine]) -> set[Cine]:
    """Cines with tags, and those of a mostly tagged protocol in which none show, such as beyond the apex."""
    limits.check_pixels(
        "The input",
        [sum(min(len(cine.frames), PROBED_FRAMES) * math.prod(cine.frames[0].shape) for cine in cines)],
    )
    tagged = {cine for cine in cines if cine.tags is not None}
    for alike in grouped(cines, _protocol):
        found = [cine for cine in alike if cine in tagged]
        named = alike[0].series.description or len({cine.series for cine in alike}) == 1
        if named and 2 * len(found) > len(alike):
            tagged |= {cine for cine in alike if not any(same_level(cine, other) for other in found)}
    return tagged


def _best_stack(cines: list[Cine], overrides: Overrides, verdicts: dict[Cine, str]) -> list[Cine]:
    def rank(stack: list[Cine]) -> tuple[View, bool]:
        return _view(stack), len(clustered(stack, same_level)) > 1

    stacks = sorted(clustered(cines, parallel), key=rank, reverse=True)
    rivals = [stack for stack in stacks if overrides.series or rank(stack) == rank(stacks[0])]
    for stack in stacks[len(rivals) :]:
        reason = (
            "long-axis view" if _view(stack) == View.LONG_AXIS else "not parallel to the short-axis stack"
        )
        verdicts.update(dict.fromkeys(stack, reason))
    if len(rivals) > 1:
        kind = (
            "long-axis views and no short-axis stack"
            if _view(stacks[0]) == View.LONG_AXIS
            else "stacks at different angles"
        )
        raise InputError(
            f"The input has {len(rivals)} {kind} ({'; '.join(map(series_names, rivals[:6]))}). "
            "Choose one with `series`."
        )
    return stacks[0]


def _view(stack: list[Cine]) -> View:
    """By the series' name, else by its angle in the patient."""
    for view, pattern in ((View.SHORT_AXIS, _SHORT_AXIS_NAME), (View.LONG_AXIS, _LONG_AXIS_NAME)):
        if all(pattern.search(cine.series.description) for cine in stack):
            return view
    if stack[0].plane is None:
        return View.UNKNOWN
    cosine = abs(stack[0].plane.normal @ TOWARDS_BASE)
    if cosine < _LONG_AXIS_COSINE and len(clustered(stack, same_level)) > 2:
        return View.UNKNOWN  # Long-axis views seldom come in stacks, and some hearts lie oddly.
    if cosine > _SHORT_AXIS_COSINE:
        return View.SHORT_AXIS
    return View.LONG_AXIS if cosine < _LONG_AXIS_COSINE else View.UNKNOWN


def _slices(doubts: dict[Cine, list[Reason]], verdicts: dict[Cine, str]) -> list[Slice]:
    stack = list(doubts)
    levels = clustered(stack, same_level)
    limits.check_shape(
        "The input", len(levels), max(len(cine.frames) for cine in stack), *stack[0].frames[0].shape
    )
    limits.check_pixels(
        "The input", [sum(len(cine.frames) * math.prod(cine.frames[0].shape) for cine in stack)]
    )
    if stack[0].plane is not None:
        direction = _toward_apex(stack[0].plane.normal)
        levels.sort(key=lambda level: level[0].plane.origin @ direction if level[0].plane else 0)
    if _view(stack) == View.LONG_AXIS:
        for cine in stack:
            doubts[cine].append(Reason("long-axis-view", "The header shows a long-axis view."))
    slices = []
    for index, level in enumerate(levels):
        verdicts.update({cine: cine.problem for cine in level if cine.problem})
        if level[-1].problem:
            raise InputError(
                f"The frames of {level[-1].series.name} cannot be put in order: it {level[-1].problem}."
            )
        part, roles = combine([cine for cine in level if not cine.problem])
        warnings = dict.fromkeys(doubt for cine in roles for doubt in doubts[cine])
        slices.append(replace(part, warnings=(*part.warnings, *warnings)))
        for cine in level:
            if cine in roles:
                verdicts[cine] = ", ".join(filter(None, [f"used as slice {index}", roles[cine]]))
            else:
                verdicts.setdefault(
                    cine, f"repeats slice {index}, for which {series_names(list(roles))} was preferred"
                )
    return _with_late_starts_named(slices)


def _with_late_starts_named(slices: list[Slice]) -> list[Slice]:
    """A lost first frame leaves no gap in its own slice, yet moves the reference of every strain."""
    earliest = min((part.times_ms[0] for part in slices if part.times_ms is not None), default=0)
    for index, part in enumerate(slices):
        times = part.times_ms
        if times is not None and len(times) > 1 and times[0] - earliest > 0.75 * np.diff(times).min():
            warning = Reason(
                "missing-first-frame",
                f"It starts {times[0] - earliest:.0f} ms late, as if its first frame is missing.",
            )
            slices[index] = replace(part, warnings=(*part.warnings, warning))
    return slices


def _toward_apex(normal: Floats) -> Floats:
    return -normal if normal @ TOWARDS_BASE > _SHORT_AXIS_COSINE else normal
