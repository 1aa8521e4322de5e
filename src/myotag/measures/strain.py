"""Strain and rotation of one slice, by frame, segment and layer."""

from dataclasses import dataclass

import numpy as np

from myotag.core.arrays import Floats, Indices, Mask
from myotag.core.motion import Motion
from myotag.core.wall import Wall
from myotag.measures.segments import SegmentLayout

MEASURES = ("ecc", "err", "e1", "e2", "rotation_deg")
LAYERS = ("endo", "mid", "epi", "wall")
GLOBAL = "global"
# The middles of the wall's thirds, from -1 at the endocardium to 1 at the epicardium.
DEPTHS = np.array([-2 / 3, 0, 2 / 3])
SPOKES = 96
MIN_CONFIDENCE = 0.5
# The whole slice's value stands while no more than this share of its segments is lost.
MAX_LOST_SHARE = 1 / 3
# Early filling is over by then, and the atrium has yet to contract.
EARLY_DIASTOLE_MS = 300.0
# A wall whose mid-line shortens less than this has no systole to find.
MIN_SHORTENING = 0.02
# The wall counts as contracted while its shortening is over this share of that at end-systole.
CONTRACTED_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class SliceStrain:
    """Curves and their summaries. `DEFINITIONS` says what each means; what is unknown is NaN.

    Attributes
    ----------
    segments
        Names along the segment axis: "global", then the layout's.
    curves, rates
        Shape (MEASURES, frames, segments, LAYERS). Rates are per second.
    confidence, trusted
        Shape (frames, segments).
    end_systolic, peak, time_to_peak_ms, systolic_rate, early_diastolic_rate
        Shape (MEASURES, segments, LAYERS), from trusted values only.
    reasons
        Why the slice should be reviewed, as sentences.
    """

    segments: tuple[str, ...]
    reference_frame: int
    end_systolic_frame: int
    times_ms: Floats
    curves: Floats
    rates: Floats
    confidence: Floats
    trusted: Mask
    end_systolic: Floats
    peak: Floats
    time_to_peak_ms: Floats
    systolic_rate: Floats
    early_diastolic_rate: Floats
    reasons: tuple[str, ...]

    @property
    def peak_ecc(self) -> float | None:
        """The most negative mid-wall mean circumferential strain, unless the tags were lost."""
        peak = self.peak[MEASURES.index("ecc"), 0, LAYERS.index("mid")]
        return None if np.isnan(peak) else float(peak)

    def curve(self, measure: str, segment: str = GLOBAL, layer: str = "mid") -> Floats:
        """One value for each frame, trusted or not."""
        return self.curves[MEASURES.index(measure), :, self.segments.index(segment), LAYERS.index(layer)]


def measure_strain(motion: Motion, wall: Wall, times_ms: Floats | None, layout: SegmentLayout) -> SliceStrain:
    """Measure the wall that the contours outline on the motion's reference frame."""
    reference = motion.reference_frame
    angles = layout.start_angle + (np.arange(SPOKES) + 0.5) * (2 * np.pi / SPOKES)
    points = wall.at(angles, DEPTHS)
    positions = motion.positions(points.reshape(-1, 2)).reshape(-1, *points.shape)
    gradients = motion.gradients(points.reshape(-1, 2)).reshape(*positions.shape, 2)
    lengths = np.linalg.norm(np.roll(points, 1, axis=0) - np.roll(points, -1, axis=0), axis=-1)
    rotation = layout.turn * _rotation_deg(positions, reference, lengths[:, 1])
    values = np.stack([*green_lagrange(gradients, wall.tangents(angles)[:, None]), rotation])

    inside = layout.segment_of(angles) == np.arange(len(layout.names))[:, None]
    weights = np.vstack([np.ones(SPOKES), inside])[..., None] * lengths
    layered = np.einsum("mfal,sal->mfsl", values, weights, optimize=True)
    areas = weights.sum(axis=1)
    curves = np.concatenate(
        [layered / areas, (layered.sum(axis=-1) / areas.sum(axis=-1))[..., None]], axis=-1
    )
    confidence = motion.confidence(points[:, 1]) @ (weights[..., 1] / areas[:, 1:2]).T
    trusted = confidence >= MIN_CONFIDENCE
    trusted[:, 0] &= np.mean(~trusted[:, 1:], axis=1) <= MAX_LOST_SHARE

    frames = np.arange(len(positions))
    usable = trusted & (frames >= reference)[:, None]
    shortening = curves[0, :, 0, 1]
    end = int(np.argmin(np.where(usable[:, 0], shortening, np.inf))) if usable[:, 0].any() else reference
    # A segment that is lost at end-systole has no peak: the frames before would pass for a weak beat.
    usable &= usable[end] & usable[reference + 1 :, 0].any()
    timed = times_ms is not None and np.all(np.diff(times_ms) > 0)
    times = np.asarray(times_ms, np.float64) if timed else np.full(len(frames), np.nan)
    segments = (GLOBAL, *layout.names)
    peak, peak_frame = _extreme(curves, usable, _signs(curves[:, end]))
    rates, systolic, diastolic = _rates(curves, usable, times, end)
    return SliceStrain(
        segments=segments,
        reference_frame=reference,
        end_systolic_frame=end,
        times_ms=times,
        curves=curves,
        rates=rates,
        confidence=confidence,
        trusted=trusted,
        end_systolic=np.where(usable[end, :, None], curves[:, end], np.nan),
        peak=peak,
        time_to_peak_ms=np.where(np.isnan(peak), np.nan, times[peak_frame]),
        systolic_rate=systolic,
        early_diastolic_rate=diastolic,
        reasons=_reasons(trusted, segments, shortening, reference, end),
    )


def green_lagrange(gradients: Floats, tangents: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """E = (FᵀF - I) / 2 along unit tangents and across them, then its larger and smaller eigenvalue."""
    x, y = tangents[..., None, 0], tangents[..., None, 1]
    along, across = (
        gradients[..., 0] * x + gradients[..., 1] * y,
        gradients[..., 1] * x - gradients[..., 0] * y,
    )
    ecc, err, shear = np.vecdot(along, along) - 1, np.vecdot(across, across) - 1, np.vecdot(along, across)
    radius = np.hypot((ecc - err) / 2, shear)
    return ecc / 2, err / 2, (ecc + err) / 4 + radius / 2, (ecc + err) / 4 - radius / 2


def _rotation_deg(positions: Floats, reference: int, lengths: Floats) -> Floats:
    """Change of image angle about the centroid of the mid-wall tissue, which moves with the heart."""
    spots = positions[..., 0] + 1j * positions[..., 1]
    spots -= np.average(spots[..., 1], axis=1, weights=lengths)[:, None, None]
    return np.angle(spots * spots[reference].conj(), deg=True)


def _signs(end_systolic: Floats) -> Floats:
    """The direction in which each measure peaks. Rotation has its own in each slice."""
    signs = np.array([-1.0, 1.0, 1.0, -1.0, np.copysign(1, end_systolic[-1, 0, 1])])
    return signs[:, None, None, None]


def _extreme(values: Floats, usable: Mask, signs: Floats) -> tuple[Floats, Indices]:
    """The furthest usable value in each measure's direction, and its index along the second axis."""
    index = np.where(usable[..., None], signs * values, -np.inf).argmax(axis=1)
    furthest = np.take_along_axis(values, index[:, None], axis=1)[:, 0]
    return np.where(usable.T.any(axis=1, keepdims=True), furthest, np.nan), index


def _rates(curves: Floats, usable: Mask, times_ms: Floats, end: int) -> tuple[Floats, Floats, Floats]:
    """The rate in each frame, and its systolic and early-diastolic peaks."""
    if len(times_ms) < 2 or np.isnan(times_ms[0]):
        unknown = np.full_like(curves, np.nan)
        return unknown, unknown[:, 0], unknown[:, 0]
    # Peaks come from neighbouring frames, because a central difference spans two intervals and blunts them.
    steps = np.diff(curves, axis=1) / np.diff(times_ms / 1000)[:, None, None]
    both, signs = usable[1:] & usable[:-1], _signs(curves[:, end])
    since_end_ms = ((times_ms[1:] + times_ms[:-1]) / 2 - times_ms[end])[:, None]
    early = (since_end_ms > 0) & (since_end_ms < EARLY_DIASTOLE_MS)
    systolic, _ = _extreme(steps, both & (since_end_ms < 0), signs)
    diastolic, index = _extreme(steps, both & early, -signs)
    # A rate that is still rising where the tags or the frames run out is not the peak.
    followed = np.vstack([both[1:], np.zeros_like(both[:1])])[index, np.arange(both.shape[1])[:, None]]
    return np.gradient(curves, times_ms / 1000, axis=1), systolic, np.where(followed, diastolic, np.nan)


def _reasons(
    trusted: Mask, segments: tuple[str, ...], shortening: Floats, reference: int, end: int
) -> tuple[str, ...]:
    if not trusted[reference + 1 :, 0].any():
        return ("The tags could not be followed in the wall, so there is no strain to trust.",)
    reasons = []
    # One blurred frame early in systole does no harm. Two may hide a slip, and any near the end the peak.
    relaxed = np.flatnonzero(shortening[end:] > CONTRACTED_SHARE * shortening[end])
    systole = slice(reference, end + (relaxed[0] if len(relaxed) else 1))
    gaps, contracted = ~trusted[systole, 1:], shortening[systole] <= CONTRACTED_SHARE * shortening[end]
    harmed = gaps[contracted].any(axis=0) | (gaps[1:] & gaps[:-1]).any(axis=0)
    lost = [segments[1 + index] for index in np.flatnonzero(harmed)]
    if lost:
        reasons.append(f"Tags faded or were lost during systole in: {', '.join(lost)}.")
    if shortening[end] > -MIN_SHORTENING:
        reasons.append("The wall hardly shortens. Check that the contours lie on the left ventricle.")
    elif end == len(trusted) - 1:
        reasons.append("The wall is still shortening in the last frame, so peaks may be too small.")
    elif not trusted[end + 1, 0]:
        reasons.append(
            f"Tags faded or were lost after frame {end}, before the wall relaxed, so peaks may be too small."
        )
    return tuple(reasons)
