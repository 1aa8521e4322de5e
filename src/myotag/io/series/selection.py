"""Pick the tagged cines of one heart from all those of an export, with a reason for each that is left."""

import math
from collections.abc import Callable

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.io import limits
from myotag.io.grouping import grouped
from myotag.io.overrides import Overrides
from myotag.io.series.assembly import assemble
from myotag.io.series.cines import PROBED_FRAMES, Cine, series_names
from myotag.io.series.frames import without_numbers
from myotag.io.series.identity import not_merged
from myotag.io.series.levels import count_levels, same_level
from myotag.io.series.volumes import volumetric_study


def select(cines: list[Cine], overrides: Overrides, verdicts: dict[Cine, str]) -> Study:
    """The study that the cines hold. `verdicts` is filled in as far as it gets, even on failure."""

    def narrow(keep: Callable[[Cine], bool], reason: str) -> None:
        """Drop the cines that fail the test, unless all do."""
        nonlocal cines
        if kept := [cine for cine in cines if keep(cine)]:
            verdicts.update(dict.fromkeys(set(cines) - set(kept) - set(verdicts), reason))
            cines = kept

    if absent := overrides.series.difference(*(cine.numbers for cine in cines)):
        raise InputError(
            f"There is no series {min(absent)}; the input has {series_names(cines)}. See myotag info."
        )
    narrow(lambda cine: not overrides.series.isdisjoint(cine.numbers), "not named in `series`")
    if len(patients := grouped(cines, lambda cine: cine.series.patient)) > 1:
        moving = [cine for cine in patients[0] if len(cine.frames) > 1 and _can_hold_tags(cine)]
        raise not_merged(patients, "patients", list(_tagged(moving)))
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
    if study := volumetric_study(
        [cine for cine in cines if _can_hold_tags(cine)],
        verdicts,
        has_slices=_has_tagged_cines,
        chosen=bool(overrides.series),
    ):
        verdicts.update({cine: "not one of the tagged volumes" for cine in cines if cine not in verdicts})
        return study
    narrow(lambda cine: cine not in verdicts, "a tagged volume")
    # A series number can occur in two examinations, and then it does not settle the choice.
    if len({cine.series.exam for cine in cines}) > 1 or not (overrides.series or _one_protocol(cines)):
        narrow(_can_hold_tags, "image size or pixel spacing outside the limits")
        moving = [cine for cine in cines if len(cine.frames) > 1]
        if tagged := _tagged(moving):
            narrow(lambda cine: len(cine.frames) > 1, "single images, not a cine")
        narrow((tagged or _tagged(cines)).__contains__, "no tags found")
        narrow(lambda cine: len(cine.frames) > 1, "single images, not a cine")

    if len(exams := grouped(cines, lambda cine: cine.series.exam)) > 1:
        raise not_merged(exams, "examinations")
    if len({cine.derivation for cine in cines}) > 1:
        rivals = cines
        narrow(
            lambda cine: (
                not any(other.derivation < cine.derivation and same_level(other, cine) for other in rivals)
            ),
            "derived from a series that is there too",
        )
    return assemble(cines, verdicts, chosen=bool(overrides.series))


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
        and all(
            finest <= size <= coarsest for size in cine.overrides.spacing_mm or cine.stated_spacing_mm or [0]
        )
        and len(cine.frames) <= limits.MAX_FRAMES
    )


def _protocol(cine: Cine) -> tuple[object, ...]:
    return cine.series.description, without_numbers(cine.series.sequence), len(cine.frames) > 1


def _one_protocol(cines: list[Cine]) -> bool:
    """Then there is nothing to choose between, and the pixels need not be searched for tags."""
    named_alike = len({_protocol(cine) for cine in cines}) == 1 and bool(cines[0].series.description)
    numbered = cines[0].series.number is not None
    return len(cines) == 1 or (named_alike and numbered and count_levels(cines) == len(cines))


def _has_tagged_cines(cines: list[Cine]) -> bool:
    return bool(_tagged([cine for cine in cines if len(cine.frames) > 1]))


def _tagged(cines: list[Cine]) -> set[Cine]:
    """Cines with tags, and those of a mostly tagged protocol in which none show, such as beyond the apex."""
    limits.check_pixels(
        "The input",
        [sum(min(len(cine.frames), PROBED_FRAMES) * math.prod(cine.frames[0].shape) for cine in cines)],
    )
    tagged = {cine for cine in cines if cine.tags is not None}
    for alike in grouped(cines, _protocol):
        with_tags = [cine for cine in alike if cine in tagged]
        named = alike[0].series.description or len({cine.series for cine in alike}) == 1
        if named and 2 * len(with_tags) > len(alike):
            tagged |= {cine for cine in alike if not any(same_level(cine, other) for other in with_tags)}
    return tagged
