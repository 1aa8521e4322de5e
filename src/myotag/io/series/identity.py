"""Which images are of one patient and one examination, though an anonymiser has been over them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io.grouping import clustered, grouped
from myotag.io.series.cines import Cine, series_names
from myotag.io.series.frames import Frame, Identity, Series

# StudyTime can differ by a few seconds between the files of one examination.
_SAME_START_S = 600
# dcm2niix's own codes: the patient's ID and name, the study's UID or start, the series and the image's UID.
_SORTING_COMMAND = "dcm2niix -r y -f %i_%n_{exam}/%s_%o.dcm -o NEW_FOLDER INPUT_FOLDER"


def identified(frames: list[Frame]) -> list[Frame]:
    """The frames, with the patient and the examination of their series filled in."""
    identities = list(dict.fromkeys(frame.identity for frame in frames))
    # The fullest spelling comes first, so that one that was emptied joins no two others.
    spellings = sorted(
        dict.fromkeys((identity.patient_id, identity.patient_name) for identity in identities),
        key=lambda spelling: -len("".join(spelling)),
    )
    patients = {
        spelling: number
        for number, alike in enumerate(clustered(spellings, _same_patient))
        for spelling in alike
    }
    renewed = _renewed_uids(frames)
    exams = {identity: (identity.exam_uid, True) for identity in identities}
    for alike in clustered(
        [identity for identity in identities if identity.exam_uid in renewed], _same_start
    ):
        seconds = _seconds(alike[0])
        exams |= dict.fromkeys(alike, (f"{alike[0].exam_date} {seconds}", seconds is not None))

    @cache
    def placed(series: Series, identity: Identity) -> Series:
        patient = patients[identity.patient_id, identity.patient_name]
        exam, proven = exams[identity]
        return replace(series, patient=patient, exam=exam, exam_proven=proven)

    return [replace(frame, series=placed(frame.series, frame.identity)) for frame in frames]


def not_merged(sets: Sequence[Sequence[Cine]], kinds: str, choice: Sequence[Cine] = ()) -> InputError:
    """The refusal of several patients or examinations, with a way to choose one that works on these files.

    `choice` are the cines to name as an example, if not all those of the first set.
    """
    choice, others = choice or sets[0], [cine for cines in sets[1:] for cine in cines]
    numbers, folder, first = (
        set().union(*(cine.numbers for cine in choice)),
        _folder(sets[0]),
        sets[0][0].frames[0],
    )
    if None not in numbers and all(numbers.isdisjoint(cine.numbers) for cine in others):
        remedy = f"Choose one with `series`, such as `series={series_names(choice).split()[1]}`."
    elif not any(frame.path.is_relative_to(folder) for cine in others for frame in cine.frames):
        remedy = f"Give the folder of one, such as {named(folder, 'the first')}."
    elif first.header is None:
        remedy = "Put the files of each in a folder of their own."
    else:
        command = _SORTING_COMMAND.format(exam="%k" if first.series.exam == first.identity.exam_uid else "%t")
        remedy = f"They share series numbers and a folder. Sort them into folders with: {command}"
    return InputError(
        f"The input holds {len(sets)} {kinds} ({'; '.join(map(series_names, sets[:6]))}), which are never "
        f"merged. {remedy}"
    )


def _folder(cines: Sequence[Cine]) -> Path:
    """The innermost one that holds them all."""
    paths = {frame.path.parent for cine in cines for frame in cine.frames}
    first = min(paths)
    shared = (folder for folder in (first, *first.parents) if all(p.is_relative_to(folder) for p in paths))
    return next(shared, first)


def _same_patient(first: tuple[str, str], second: tuple[str, str]) -> bool:
    """By ID and name, of which either may have been emptied."""
    ids = ["".join(_words(patient_id)).lstrip("0") for patient_id, _ in (first, second)]
    if all(ids) and ids[0] != ids[1]:
        return False
    # An umlaut may be spelled with an e. What follows = is the same name in another script.
    names = [
        re.sub(r"(?<=[aou])e(?=[a-z])", "", name.lower().lstrip("=").split("=")[0])
        for _, name in (first, second)
    ]
    fewer, more = sorted(map(_words, names), key=len)
    if not fewer or "".join(fewer) == "".join(more) or sorted(fewer) == sorted(more):
        return True

    def abbreviates(word: str, other: str) -> bool:
        return word == other or ((word + other).isalpha() and (word == other[0] or other == word[0]))

    # Under one ID, a title or a middle name may be left out, and a given name cut to its initial.
    return all(ids) and all(any(abbreviates(word, other) for other in more) for word in fewer)


def _words(text: str) -> list[str]:
    """In lower case, without accents or punctuation.

    >>> _words("MÜLLER^Zoë^^") == _words("Muller, Zoe")
    True
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", plain)


def _renewed_uids(frames: list[Frame]) -> set[str]:
    """The study UIDs that mean nothing, as each image or each series has its own."""
    exams = grouped(frames, lambda frame: frame.identity.exam_uid)
    renewed = {"", *(exam[0].identity.exam_uid for exam in exams if len(exam) == 1)}
    exams = [exam for exam in exams if exam[0].identity.exam_uid not in renewed]
    images = [
        {(frame.order, frame.time_ms, frame.plane and frame.plane.origin.tobytes()) for frame in exam}
        for exam in exams
    ]
    one_series_each = all(len({frame.series.number for frame in exam}) == 1 for exam in exams)
    repeated = len(set().union(*images)) < sum(map(len, images))
    # Two UIDs alone show no habit of an anonymiser, unless it has renewed other UIDs in the same way.
    habit = len(exams) > 2 or len({exam[0].frame_of_reference for exam in exams}) == 2
    if one_series_each and habit and not repeated:
        renewed |= {exam[0].identity.exam_uid for exam in exams}
    return renewed


def _seconds(identity: Identity) -> int | None:
    """Its start within the day. Anonymisers put the same round time, or 11:11:11, in all examinations."""
    match = re.match(r"(\d\d)(\d\d)(\d\d)?", identity.exam_time.replace(":", ""))
    if not match or match[0] == "111111" or not int(match[0][2:]):
        return None
    return 3600 * int(match[1]) + 60 * int(match[2]) + int(match[3] or 0)


def _same_start(first: Identity, second: Identity) -> bool:
    a, b = _seconds(first), _seconds(second)
    close = a == b if a is None or b is None else abs(a - b) < _SAME_START_S
    return close and first.exam_date == second.exam_date
