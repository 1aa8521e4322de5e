"""Short- and long-axis views of a tagged volume.

Each view shows the two sets of tag planes that stand most upright on it. Its thickness runs along the line
that lies in both, which blurs neither and averages a grid's third set away.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import Plane, Slice, Study
from myotag.io.pairs import merged
from myotag.io.volumetric.alignment import aligned
from myotag.io.volumetric.axis import Cup, find_cup
from myotag.io.volumetric.maps import TagMaps
from myotag.io.volumetric.sampling import slab
from myotag.io.volumetric.tagging import TagSet

# In mid-wall radii, of which an adult's is 26 mm: the step between slices, their thickness, half a view's
# greatest width, and the ventricle's outer diameter.
SLICE_STEP, THICKNESS, REACH, OUTER_DIAMETER = 0.32, 0.2, 4.2, 2.6
# The stack's ends, from the cup's equator in lengths of the cup. On twelve phantoms, the valve lay at -0.2 to
# -1.0 and the apex at 1.0 to 1.5. Slices through the atrium only mislead.
STACK = (-0.8, 1.5)
# As in the scans that the models learned from.
PIXELS_A_TAG = 5.0
# Of the long-axis views about the axis, from a set's normal. Four tracked two phantoms worse.
TURNS_DEG = range(0, 180, 30)
# A stack follows the tags up to this far from the heart's axis.
MAX_OBLIQUITY_DEG = 15.0


def resliced(name: str, sets: Sequence[TagSet]) -> Study:
    """A stack from base to apex, and long-axis views around it."""
    middle = sets[0].volume.corners.mean(axis=0)
    if not all(tags.volume.holds(middle) for tags in sets):
        raise InputError(f"The tagged volumes of {name} lie at different places in the patient.")
    maps = TagMaps.of(sets)
    cup = find_cup(maps)
    sets = aligned(sets, maps, cup)
    *around, along = sorted(sets, key=lambda tags: abs(tags.normal @ cup.axis))
    normal = _stack_normal(np.cross(around[0].normal, around[1].normal), cup.axis)
    first, last = np.multiply(STACK, cup.to_apex @ normal)
    heights = np.arange(first, last, SLICE_STEP * cup.radius_mm)
    on_axis = cup.center + np.outer(heights, cup.axis / (cup.axis @ normal))
    heights = heights[np.all([tags.volume.holds(on_axis) for tags in around], axis=0)]
    x_axis = _across(around[0].normal, normal)
    slices = [
        _view(name, around, Plane(cup.center + height * normal, x_axis, np.cross(x_axis, normal)), cup)
        for height in heights
    ]
    long_axis = []
    for turn in TURNS_DEG:
        across = Rotation.from_rotvec(turn * cup.axis, degrees=True).apply(
            _across(around[0].normal, cup.axis)
        )
        upright = max(around, key=lambda tags: abs(tags.normal @ across))
        long_axis.append(_view(name, [upright, along], Plane(cup.center, across, cup.axis), cup))
    return Study(tuple(slices), long_axis=tuple(long_axis), heart_size_mm=OUTER_DIAMETER * cup.radius_mm)


def _stack_normal(tag_axis: Floats, axis: Floats) -> Floats:
    """Where tags lean, the base's descent slides them off the wall; where slices do, rings are oval."""
    tag_axis = tag_axis * np.sign(tag_axis @ axis) / np.linalg.norm(tag_axis)
    apart = np.degrees(np.arccos(np.clip(tag_axis @ axis, 0, 1)))
    if apart <= MAX_OBLIQUITY_DEG:
        return tag_axis
    turn = np.cross(tag_axis, axis)
    return Rotation.from_rotvec(
        (apart - MAX_OBLIQUITY_DEG) / 2 * turn / np.linalg.norm(turn), degrees=True
    ).apply(tag_axis)


def _across(direction: Floats, axis: Floats) -> Floats:
    """The unit vector nearest to `direction` that is at right angles to `axis`."""
    rest = direction - (direction @ axis) * axis
    return rest / np.linalg.norm(rest)


def _view(name: str, shown: Sequence[TagSet], middle: Plane, cup: Cup) -> Slice:
    """The view in a plane whose origin lies in the ventricle, as wide as the volume or as `REACH` allows."""
    pixel_mm = min(tags.spacing_mm for tags in shown) / PIXELS_A_TAG
    corners = np.clip(middle.to_image(shown[0].volume.corners), -REACH * cup.radius_mm, REACH * cup.radius_mm)
    x, y = map(np.arange, corners.min(axis=0) + pixel_mm / 2, corners.max(axis=0), [pixel_mm] * 2)
    points = middle.to_patient(np.stack(np.meshgrid(x, y), axis=-1))
    plane = replace(middle, origin=points[0, 0])

    tag_axis = np.cross(shown[0].normal, shown[1].normal)
    tag_axis /= np.linalg.norm(tag_axis)
    is_grid = shown[0].volume is shown[1].volume
    thickness_mm = shown[0].spacing_mm if is_grid else THICKNESS * cup.radius_mm
    directions = [
        [
            Slice(
                slab(volume, points, thickness_mm * tag_axis),
                (pixel_mm, pixel_mm),
                volume.times_ms,
                plane,
                thickness_mm,
                warnings=volume.warnings,
                tag_waves=np.array([tags.wave for tags in shown]),
            )
            for volume in (tags.volume, tags.complement)
            if volume
        ]
        for tags in (shown[:1] if is_grid else shown)
    ]
    view = directions[0][0] if sum(map(len, directions)) == 1 else merged(directions)
    if view is None:
        raise InputError(f"The tagged volumes of {name} have their frames at different times.")
    return view
