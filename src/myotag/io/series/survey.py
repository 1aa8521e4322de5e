"""From the frames of an examination to its study, and an account of the rest."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from myotag.core.errors import InputError
from myotag.io.grouping import grouped
from myotag.io.inventory import Finding, Survey
from myotag.io.overrides import Overrides
from myotag.io.series.cines import Cine
from myotag.io.series.frames import Frame
from myotag.io.series.identity import identified
from myotag.io.series.ordering import find_cines
from myotag.io.series.selection import select
from myotag.io.series.unreadable import Unreadable, may_be_needed

_log = logging.getLogger(__name__)


def survey_frames(frames: list[Frame], unreadable: Sequence[Unreadable], overrides: Overrides) -> Survey:
    """`unreadable` are the files that gave no frames, though they should have."""
    for file in unreadable:
        if not frames or (file.series and file.series.number in overrides.series - _numbers(frames)):
            raise InputError(file.problem)
    cines = find_cines(identified(frames), overrides)
    ignored = Counter[str]()
    if copies := len(frames) - sum(len(cine.frames) for cine in cines):
        ignored["second copies of images"] = copies
    verdicts: dict[Cine, str] = {}
    study, problem = None, None
    try:
        selected = select(cines, overrides, verdicts)
        used = [cine for cine in cines if verdicts[cine].startswith("used")]
        unused = [cine for cine in cines if cine not in used]
        # Nothing shows whether a cine with no readable frame has tags, so it counts as a file of its own.
        lost = {
            cine: Unreadable(cine.frames[0].path, cine.damage, cine.series) for cine in unused if cine.damage
        }
        verdicts.update({cine: file.problem for cine, file in lost.items()})
        unused = [cine for cine in unused if cine not in lost]
        for file in (*unreadable, *lost.values()):
            if may_be_needed(file, used, unused, chosen=bool(overrides.series)):
                raise InputError(file.problem)
        if unreadable or lost:
            first = [*unreadable, *lost.values()][0]
            _log.warning("Left out, as no part of the series that are used: %s", first.problem)
            ignored.update("unreadable files of other series" for _ in unreadable)
        files = tuple(dict.fromkeys(frame.path for frame in frames))
        study = replace(selected, slice_step_mm=overrides.slice_step_mm, files=files)
    except InputError as error:
        problem = str(error)
    findings = tuple(
        Finding(
            group[0].series.number,
            group[0].series.description,
            len(group),
            max(len(cine.frames) for cine in group),
            group[0].frames[0].shape[::-1],
            study is not None and verdicts[group[0]].startswith("used"),
            verdicts.get(group[0], "undecided"),
        )
        for group in grouped(cines, lambda cine: (cine.series, verdicts.get(cine)))
    )
    return Survey(findings, dict(ignored), study, problem)


def _numbers(frames: list[Frame]) -> set[int | None]:
    return {frame.series.number for frame in frames}
