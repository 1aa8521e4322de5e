"""The true motion of a heart: a map from end-diastole to any time, and its inverse.

The beat says where the mid-wall goes. Along each line across the wall, capacity then changes by just the
factor that keeps the wall's volume, so thickening, and the gradient of strain from epicardium to endocardium,
follow from incompressibility. Last, the layers twist and the whole heart shifts. The apex stays and the base
descends, which stretches the atria.
"""

from math import sqrt, tanh

import numpy as np

from myotag._runtime.compiling import FAST, kernel
from myotag.core.arrays import Floats
from myotag.core.polygons import headings
from myotag.simulation.beat import Beat
from myotag.simulation.prolate import (
    ANGLE_STEPS,
    RISE_STEPS,
    RISES,
    Cell,
    Foci,
    capacity,
    cell_at,
    from_prolate,
    girth_holding,
    mm_per_girth,
    radius_and_z,
    read,
    rise_and_girth,
    to_prolate,
)
from myotag.simulation.ventricle import Ventricle, patch, ripples

# The layers of the wall turn against each other over about this distance.
SHEAR_WIDTH_MM = 10.0
# Tissue this close to the epicardium deforms as the wall does.
MARGIN_MM = 2.0
# A thick wall runs out of cavity, and shortens less rather than leave under this share of it.
SMALLEST_CAVITY = 0.12

# Channels of an instant's table, which is laid over the deformed heart. Walls are given as capacities.
START_RISE, SLOPE, START_INNER, INNER, OUTER, OUTER_SLOPE, TURN, SHEAR, MIDDLE = range(9)


class Instant:
    """The heart at one time. Points are in the heart's frame, shape (..., 3)."""

    def __init__(self, table: Floats, foci: Foci, shift_mm: Floats, activation: float) -> None:
        self._table, self._foci, self._shift, self.activation = table, foci, shift_mm, activation

    def forward(self, points: Floats) -> Floats:
        """Where tissue of end-diastole is now."""
        moved = _forward(np.array(points, np.float64).reshape(-1, 3), self._table, self._foci)
        return moved.reshape(points.shape) + self._shift  # type: ignore[no-any-return]

    def backward(self, points: Floats) -> Floats:
        """Where tissue was at end-diastole."""
        return _backward((points - self._shift).reshape(-1, 3), self._table, self._foci).reshape(points.shape)  # type: ignore[no-any-return]


class Deformation:
    """A beat applied to a ventricle."""

    def __init__(self, ventricle: Ventricle, beat: Beat) -> None:
        self.ventricle, self.beat = ventricle, beat
        self._instants: dict[float, Instant] = {}
        rng = np.random.default_rng(beat.seed)
        levels = ventricle.levels
        self._ventricular = 0.5 + 0.5 * np.tanh((levels + 0.1) / 0.12)
        self._atrial = np.clip(-levels / -levels[:, -1:], 0, 1)
        # Shortening grows from the fibrous base to the apex.
        self._around = beat.shortening * (1 + 0.12 * (np.clip(levels, 0, 0.8) - 0.5))
        self._around *= 1 + beat.unevenness * ripples(rng, 0.1, 0.06, 0.03)
        along, twist = beat.along_and_twist
        # The atria widen as they fill.
        self._filling = 0.4 * along
        self._along = along * (1 + beat.unevenness * ripples(rng, 0.12, 0.05))
        self._scar, self._delay_ms = np.zeros_like(levels), np.zeros_like(levels)
        if beat.infarct:
            reach = 0.5 + 0.5 * np.tanh((levels - beat.infarct.from_level) / 0.12)
            self._scar = patch(beat.infarct.angle, beat.infarct.width) * reach
        if beat.delay:
            self._delay_ms = beat.delay.ms * patch(beat.delay.angle, beat.delay.width)
        self._squeeze = beat.right_squeeze * patch(np.pi - 0.1, 2.4) * self._ventricular
        self._turn = (beat.rotation_deg + twist * (np.maximum(levels.mean(axis=0), 0) - 0.5)) * (
            1 - self._atrial.mean(axis=0)
        )

    def at(self, time_ms: float) -> Instant:
        """The heart at this time after end-diastole."""
        if time_ms not in self._instants:
            self._instants[time_ms] = self._instant(time_ms)
        return self._instants[time_ms]

    def _instant(self, time_ms: float) -> Instant:
        beat, overall = self.beat, self.beat.activation(time_ms)
        activation = beat.activations(time_ms - self._delay_ms) if beat.delay else overall + 0 * self._scar
        if beat.infarct:
            late = beat.infarct.post_systolic * beat.after_systole(time_ms)
            activation = activation + self._scar * (late - beat.infarct.severity * activation)
        around = 1 - activation * (self._around + self._filling) * self._ventricular
        around += activation * self._filling
        table = _table(
            self.ventricle.girths,
            self.ventricle.foci,
            np.stack(
                [around, activation * self._along, self._atrial, activation, overall * self._squeeze], -1
            ),
            beat.volume_loss,
        )
        # With y pointing down as seen from the apex, counter-clockwise lowers the angle.
        rises = table[..., START_RISE].mean(axis=0)
        table[..., TURN] = -overall * np.radians(np.interp(rises, RISES, self._turn))
        table[..., SHEAR] = -overall * np.radians(beat.shear_deg)
        table[..., MIDDLE] = table[..., MIDDLE].mean(axis=0)
        # The heart swings out along one path and comes back along another.
        cosine, sine = headings(0.6 * (1 - overall) * beat.unevenness) * overall
        x, y = beat.shift_mm
        shift = np.array([cosine * x - sine * y, sine * x + cosine * y, -overall * beat.through_plane_mm])
        return Instant(table, self.ventricle.foci, shift, overall)


@kernel(fastmath=FAST)
def _table(girths: Floats, foci: Foci, drive: Floats, volume_loss: float) -> Floats:
    """`drive` holds stretch around, shortening along, the way up the atrium, activation and squeeze."""
    table = np.zeros((ANGLE_STEPS, RISE_STEPS, 9))
    rises, middles, values = np.empty(RISE_STEPS), np.empty(RISE_STEPS), np.empty((RISE_STEPS, 9))
    for i in range(ANGLE_STEPS):
        descent, last_z = 0.0, 0.0
        for j in range(RISE_STEPS):
            radius, z = radius_and_z(RISES[j], (girths[i, j, 0] + girths[i, j, 1]) / 2, foci)
            atrial = drive[i, j, 2]
            if j:
                descent += (z - last_z) * drive[i, j, 1] * (1 - min(5 * atrial, 1.0))
            last_z = z
            z -= descent * (1 - atrial * atrial * (2 - atrial))
            rises[j], middles[j] = rise_and_girth(radius * drive[i, j, 0], z, foci)
        rises[0], rises[-1] = 0.0, 1.0
        for j in range(RISE_STEPS):
            before, after = max(j - 1, 0), min(j + 1, RISE_STEPS - 1)
            slope = (rises[after] - rises[before]) / (RISES[after] - RISES[before])
            slope *= (rises[j] / RISES[j] if j else slope) / (1 - volume_loss * drive[i, j, 3])
            inner, outer = girths[i, j, 0], girths[i, j, 1]
            start = capacity(RISES[j], inner, foci)
            wanted = capacity(rises[j], middles[j], foci)
            wanted -= (capacity(RISES[j], (inner + outer) / 2, foci) - start) / slope
            least, softness = SMALLEST_CAVITY * start / slope, 0.08 * start * drive[i, j, 3]
            now = (wanted + least + sqrt((wanted - least) ** 2 + softness**2)) / 2
            outer += MARGIN_MM / mm_per_girth(RISES[j], outer, foci)
            values[j, START_RISE], values[j, SLOPE] = RISES[j], slope
            values[j, START_INNER], values[j, INNER] = start, now
            values[j, OUTER] = now + (capacity(RISES[j], outer, foci) - start) / slope
            values[j, OUTER_SLOPE], values[j, MIDDLE] = 1 / (1 - drive[i, j, 4]), middles[j]
        j = 0
        for k in range(RISE_STEPS):
            while j < RISE_STEPS - 2 and rises[j + 1] < RISES[k]:
                j += 1
            share = (RISES[k] - rises[j]) / (rises[j + 1] - rises[j])
            for channel in (START_RISE, SLOPE, START_INNER, INNER, OUTER, OUTER_SLOPE, MIDDLE):
                table[i, k, channel] = values[j, channel] + share * (
                    values[j + 1, channel] - values[j, channel]
                )
    return table


@kernel(fastmath=FAST, inline="always")
def _twist(table: Floats, rise: float, girth: float) -> float:
    cell = cell_at(0.0, rise)
    inwards = (read(table, cell, MIDDLE) - girth) / SHEAR_WIDTH_MM
    # The right ventricle's free wall turns less than the septum.
    fading = 1 / (1 + (min(inwards + 1.5, 0.0) / 3) ** 2)
    return (read(table, cell, TURN) + read(table, cell, SHEAR) * tanh(inwards)) * fading


@kernel(fastmath=FAST, inline="always")
def _walls(table: Floats, cell: Cell) -> tuple[float, float, float, float]:
    return (
        read(table, cell, SLOPE),
        read(table, cell, START_INNER),
        read(table, cell, INNER),
        read(table, cell, OUTER),
    )


@kernel(fastmath=FAST, nogil=True)
def _backward(points: Floats, table: Floats, foci: Foci) -> Floats:
    starts = np.empty_like(points)
    for i in range(len(points)):
        angle, rise, girth = to_prolate(points[i, 0], points[i, 1], points[i, 2], foci)
        angle -= _twist(table, rise, girth)
        cell, held = cell_at(angle, rise), capacity(rise, girth, foci)
        slope, start, inner, outer = _walls(table, cell)
        if held < inner:
            # Blood leaves from the middle of the cavity, so what lines the wall keeps most of its volume.
            held = start * held / (held + slope * inner / start * (inner - held))
        else:
            beyond = max(held - outer, 0.0)
            held = start + slope * (held - beyond - inner) + read(table, cell, OUTER_SLOPE) * beyond
        rise = read(table, cell, START_RISE)
        starts[i, 0], starts[i, 1], starts[i, 2] = from_prolate(
            angle, rise, girth_holding(rise, held, foci), foci
        )
    return starts


@kernel(fastmath=FAST, nogil=True)
def _forward(starts: Floats, table: Floats, foci: Foci) -> Floats:
    points = np.empty_like(starts)
    for i in range(len(starts)):
        angle, start_rise, girth = to_prolate(starts[i, 0], starts[i, 1], starts[i, 2], foci)
        row, after, _, around, _ = cell_at(angle, 0.0)
        low, high = 0, RISE_STEPS - 1
        while high - low > 1:
            middle = (low + high) // 2
            if read(table, (row, after, middle, around, 0.0), START_RISE) > start_rise:
                high = middle
            else:
                low = middle
        below = read(table, (row, after, low, around, 0.0), START_RISE)
        up = (start_rise - below) / (read(table, (row, after, low, around, 1.0), START_RISE) - below)
        cell, rise = (row, after, low, around, up), (low + up) / (RISE_STEPS - 1)
        slope, start, inner, outer = _walls(table, cell)
        held = capacity(start_rise, girth, foci)
        if held < start:
            weighted = held * slope * inner / start
            held = inner * weighted / (start - held + weighted)
        else:
            beyond = max(held - start - slope * (outer - inner), 0.0)
            held = inner + (held - beyond - start) / slope + beyond / read(table, cell, OUTER_SLOPE)
        girth = girth_holding(rise, held, foci)
        points[i, 0], points[i, 1], points[i, 2] = from_prolate(
            angle + _twist(table, rise, girth), rise, girth, foci
        )
    return points
