"""The 16 AHA segments, from the slices whose segments have those names."""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats, Mask
from myotag.measures import Level, SegmentLayout
from myotag.results import Findings, Status

SUMMARIES = ("end_systolic", "peak")


@dataclass(frozen=True)
class Wedge:
    """A segment's place: between radii `ring` and `ring` + 1, in degrees counter-clockwise from the right."""

    number: int
    name: str
    ring: int
    start_deg: float
    span_deg: float


def _wedges(level: Level, ring: int) -> list[Wedge]:
    layout = SegmentLayout(level=level)
    span = 360 / len(layout.names)
    return [
        Wedge(number, name, ring, 90 + (slot - 0.5) * span, span)
        for slot, (number, name) in enumerate(zip(layout.aha_numbers or (), layout.names, strict=True))
    ]


WEDGES = (*_wedges(Level.BASAL, 3), *_wedges(Level.MID, 2), *_wedges(Level.APICAL, 1))


@dataclass(frozen=True, eq=False)
class Bullseye:
    """Means over a level's `ok` slices, of shape (SUMMARIES, MEASURES, 16, LAYERS); NaN for no value.

    Where only slices in need of review have a value, it is their mean, and `doubtful`.
    """

    values: Floats
    doubtful: Mask


def bullseye(findings: Findings) -> Bullseye | str:
    """The bullseye, or a sentence on why there is none."""
    rows, sound, note = [], [], "No slice has strain."
    for result in findings.slices:
        if result.strain is None or result.layout is None:
            continue
        if result.layout.aha_numbers is None:
            note = result.layout.note or note
            continue
        own = np.stack([getattr(result.strain, name)[:, 1:] for name in SUMMARIES])
        rows.append(np.full((*own.shape[:2], len(WEDGES), own.shape[3]), np.nan))
        rows[-1][:, :, np.subtract(result.layout.aha_numbers, 1)] = own
        sound.append(result.status == Status.OK)
    if not rows:
        return note
    values = np.ma.masked_invalid(rows)
    overall = values.mean(axis=0).filled(np.nan)
    values[~np.array(sound)] = np.ma.masked
    trusted = values.mean(axis=0).filled(np.nan)
    return Bullseye(np.where(np.isnan(trusted), overall, trusted), np.isnan(trusted) & ~np.isnan(overall))
