"""From each view's motion in its plane to equations on the origins of tissue, on the heart's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from myotag.core.arrays import Floats, Indices
from myotag.heart.basis import Basis
from myotag.heart.clock import Clock, interpolation
from myotag.heart.inputs import TagObservations, View

# Standard deviations of a track in an adult's mm: in the middle of the wall; and to either side of it, along
# and across the wall. Tags are too coarse to show all of the wall's thickening, so the last is large.
MIDDLE_ERROR_MM, ALONG_ERROR_MM, ACROSS_ERROR_MM = 0.3, 0.5, 1.5
# An equation that never has this weight is left out.
NEGLIGIBLE = 0.01


def observe(view: View, index: int) -> TagObservations:
    """A view's tracks say which tag coordinates pass through which places of its plane."""
    motion, plane = view.motion, view.plane
    assert motion is not None
    assert plane is not None
    chart, count = motion.chart, len(view.stations)
    sure, tangents = chart.interpolate(motion.quality, view.stations).mT ** 2, chart.tangents(view.stations)
    directions = np.broadcast_to(motion.directions, (count, *motion.directions.shape))
    if len(motion.directions) == 2:
        beside = np.stack([tangents, tangents[:, ::-1] * [1, -1]], axis=1)
        shares = (beside @ np.linalg.inv(motion.directions)) ** 2
        sure_beside = 1 / np.einsum("nek,fnk->fne", shares, 1 / (sure + 1e-6))
    else:
        beside, sure_beside = directions, sure
    side_errors = np.interp(
        np.vecdot(beside, tangents[:, None]) ** 2, (0, 1), (ACROSS_ERROR_MM, ALONG_ERROR_MM)
    )
    errors = np.concatenate([np.full_like(side_errors, MIDDLE_ERROR_MM), side_errors, side_errors])
    in_space = plane.tag_normals(np.concatenate([directions, beside, beside]), view.cine.tag_waves)
    weights = view.weight * np.concatenate([sure, sure_beside, sure_beside], axis=1)
    positions = plane.to_patient(view.tracks.reshape(len(weights), -1, 2))
    if view.closed_shares is not None:
        weights *= (
            np.minimum(view.closed_shares, view.closed_shares[motion.reference_frame])[:, None, None] ** 2
        )
    return TagObservations(
        positions=positions,
        directions=in_space,
        origins=np.broadcast_to(
            np.vecdot(in_space, positions[motion.reference_frame, :, None]), weights.shape
        ),
        weights=np.minimum(weights, 1),
        times_ms=view.cine.times_ms,
        reference_frame=motion.reference_frame,
        breath_hold=index,
        error_mm=errors * chart.scale,
    )


@dataclass(frozen=True, eq=False)
class Equations:
    """`directions` . (the origin of the tissue at `positions[samples]`) = `origins`, in local coordinates.

    The last axis of `positions` is space, and the one before counts samples. That of the rest counts
    equations. `positions`, `origins` and `weights` start with the heart's frames.

    Attributes
    ----------
    groups
        The view that an equation is from; other observations count on from the views.
    starts
        The frame of the heart, as a fraction, on which its origin was taken.
    periods_mm
        Infinite for an origin that is unwrapped.
    """

    positions: Floats
    samples: Indices
    directions: Floats
    origins: Floats
    weights: Floats
    errors_mm: Floats
    periods_mm: Floats
    groups: Indices
    starts: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """All their equations."""
        firsts = np.cumsum([0, *(part.positions.shape[1] for part in parts)])
        parts = [
            replace(part, samples=part.samples + first) for part, first in zip(parts, firsts, strict=False)
        ]
        return cls(
            *(
                np.concatenate(
                    [getattr(part, field.name) for part in parts],
                    axis=-2 if field.name == "positions" else -1,
                )
                for field in fields(cls)
            )
        )


def equations(tags: TagObservations, group: int, basis: Basis, clock: Clock, shifts: Floats) -> Equations:
    """Observations, with their breath-hold's shift and pace taken out."""
    frames, count, per_sample = tags.origins.shape
    held = tags.breath_hold
    shift, pace = (np.zeros(3), 1.0) if held is None else (shifts[held], clock.paces[held])
    wanted = clock.frames_in(clock.own_times(tags.times_ms, frames), pace)
    blend, covered = interpolation(wanted, frames)
    samples = np.repeat(np.arange(count), per_sample)

    def each(values: float | Floats, *tail: int) -> Floats:
        return np.broadcast_to(values, (count, per_sample, *tail)).reshape(-1, *tail)

    in_patient = each(tags.directions, 3)
    directions = in_patient @ basis.axes.T
    periods = each(np.inf if tags.periods_mm is None else tags.periods_mm) / basis.scale
    origins = (
        tags.origins.reshape(frames, -1) - in_patient @ basis.center
    ) / basis.scale + directions @ shift
    if tags.periods_mm is not None:
        origins = np.unwrap(origins / periods, period=1, axis=0) * periods
    origins = blend @ origins
    positions = np.tensordot(blend, basis.to_local(tags.positions), 1) + shift
    weights = np.clip(blend @ tags.weights.reshape(frames, -1), 0, 1) * covered[:, None]

    reference = clock.reference_frame
    start = max(float(np.interp(tags.reference_frame, wanted, np.arange(len(wanted)))), reference)
    if start > reference:
        weights[: int(start) + 1] *= np.arange(int(start) + 1)[:, None] == reference
    else:
        # These tags were fresh before the heart's reference frame, so they have shown the way to it
        # themselves.
        origins += np.vecdot(positions[reference, samples], directions) - origins[reference]
    errors = each(tags.error_mm) / basis.scale
    groups, starts = np.full(len(samples), group), np.full(len(samples), start)
    kept = weights.max(axis=0) > NEGLIGIBLE
    columns: tuple[np.ndarray, ...] = (
        samples,
        directions.T,
        origins,
        weights,
        errors,
        periods,
        groups,
        starts,
    )
    return Equations(positions, *(column[..., kept] for column in columns))
