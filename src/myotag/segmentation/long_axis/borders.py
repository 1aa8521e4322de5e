"""An open wall's control points from regions: a network's, or those of a mask."""

from dataclasses import replace

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Labels
from myotag.core.polygons import area, nearest_on, resample
from myotag.core.wall import Label, Wall
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.long_axis.pose import USUAL_LENGTH_MM, Pose
from myotag.segmentation.shape.control_points import APEX, ARCH, ARCH_BORDER, resampled, wall_through
from myotag.segmentation.validity import MIN_GAP_MM, MIN_WALL_MM, is_valid

# Regions are outlined on a grid this much finer than their own.
REFINEMENT = 3
# A mask is a U if its opening is this share of the cavity's width, and the cavity is this much longer than
# a circle of that width and opening. A ring that is open at the outflow tract is seldom so oval.
MIN_OPENING, MIN_ELONGATION = 0.35, 1.25
# And if wall lines this share of the rest of the cavity.
MIN_LINED = 0.7


def first_guess(evidence: Evidence, ends_mm: Floats, pose: Pose) -> Wall:
    """Valid contours from one frame's own evidence and its four `ENDS`. Failing those, a U at `pose`."""
    cavity = evidence.shares[Label.CAVITY]
    outlines = _outline(cavity), _outline(cavity + evidence.shares[Label.MYOCARDIUM])
    if min(map(len, outlines)) < 4 * ARCH_BORDER:
        return usual_wall(pose)
    inner, outer = (evidence.window.to_image(outline) for outline in outlines)
    wall = Wall(_between(inner, *ends_mm[:2]), _between(outer, *ends_mm[2:]), closed=False)
    return untangled(resampled(wall).points, pose)


def trace_open_wall(labels: Labels, spacing_mm: tuple[float, float]) -> Wall | None:
    """Control points of a U-shaped mask of any size, or None if the labels hold a ring, or no wall.

    The hinges are the ends of the longest stretch of the cavity's edge that no wall lines.
    """
    left, top, width, height = cv2.boundingRect(
        np.isin(labels, (Label.CAVITY, Label.MYOCARDIUM)).view(np.uint8)
    )
    labels = np.pad(labels[top : top + height, left : left + width], 2)
    cavity, wall = ((labels == label).astype(np.float32) for label in (Label.CAVITY, Label.MYOCARDIUM))
    inner, outer = _outline(cavity), _outline(cavity + wall)
    if len(inner) < 2 * ARCH_BORDER:
        return None
    column, row = np.rint(inner).astype(int).T
    lined = cv2.dilate(wall, np.ones((3, 3), np.uint8))[row, column] > 0
    places = np.flatnonzero(lined)
    if len(places) < ARCH_BORDER:
        return None
    gaps = np.diff(places, append=places[0] + len(lined))
    last = gaps.argmax()
    if len(places) < MIN_LINED * (len(lined) - gaps[last]):
        return None
    inner, outer = ((border + np.array([left - 2, top - 2])) * spacing_mm for border in (inner, outer))
    endocardium = _between(inner, inner[places[(last + 1) % len(places)]], inner[places[last]])
    if not _is_long(endocardium):
        return None
    found = resampled(Wall(endocardium, _between(outer, *_outer_ends(endocardium, outer)), closed=False))
    size = Pose.of(found).length_mm / USUAL_LENGTH_MM
    adult = found.scaled(1 / size)
    return replace(untangled(adult.points, Pose.of(adult)).scaled(size), scale=1.0)


def trace_open_walls(masks: Labels, spacing_mm: tuple[float, float]) -> dict[int, Wall]:
    """The wall of each frame of a long-axis view; none, unless most labelled frames show a U."""
    traced = {frame: trace_open_wall(mask, spacing_mm) for frame, mask in enumerate(masks) if mask.any()}
    walls = {frame: wall for frame, wall in traced.items() if wall is not None}
    return walls if 2 * len(walls) > len(traced) else {}


def untangled(points: Floats, pose: Pose) -> Wall:
    """Valid contours near these control points: opened where they are too narrow, then made more usual."""
    for kept in (1.0, 0.9, 0.7, 0.4):
        blend = points if kept == 1 else kept * points + (1 - kept) * usual_wall(pose).points
        if is_valid(blend) or is_valid(blend := _opened(blend)):
            return wall_through(blend)
    return usual_wall(pose)


def usual_wall(pose: Pose) -> Wall:
    """Half an ellipse of an adult's proportions, with a wall of 8% of its length."""
    angles = np.linspace(0, np.pi, 60)
    axes = np.stack([pose.across, pose.along]) * pose.length_mm
    inner, outer = (
        pose.base_mm + np.c_[wide * np.cos(angles), long * np.sin(angles)] @ axes
        for wide, long in ((0.25, 0.92), (0.33, 1.0))
    )
    return resampled(Wall(inner, outer, closed=False))


def outward_normals(points: Floats) -> Floats:
    """Unit vectors across each control point's border, away from the cavity."""
    along = points[ARCH.follower] - points[ARCH.leader]
    return along[:, ::-1] * [1, -1] / (np.hypot(along[:, :1], along[:, 1:]) + 1e-12)


def _opened(points: Floats) -> Floats:
    """Part the cavity's sides where they touch, then push the epicardium out where there is no wall."""
    inner, outer = np.split(points.copy(), 2)
    along = outer[APEX] - (inner[0] + inner[-1]) / 2
    across = np.array([along[1], -along[0]]) / (np.hypot(*along) + 1e-12)
    lack = np.maximum(4 * MIN_GAP_MM - (inner[:APEX] - inner[:APEX:-1]) @ across, 0)[:, None] / 2
    inner[:APEX] += lack * across
    inner[:APEX:-1] -= lack * across
    normals = outward_normals(points)[ARCH_BORDER:]
    thickness = np.vecdot(outer - nearest_on(inner, outer), normals)
    return np.r_[inner, outer + np.maximum(2 * MIN_WALL_MM - thickness, 0)[:, None] * normals]


def _outline(shares: Images) -> Floats:
    """Around the largest region where `shares` pass one half, in their pixels, with positive area."""
    fine = cv2.resize(shares, None, fx=REFINEMENT, fy=REFINEMENT, interpolation=cv2.INTER_LINEAR)
    # The outline runs through the outermost fine pixels, so the level is lowered by half of one.
    inside = (fine > 0.5 - 0.5 / REFINEMENT + 0.01).view(np.uint8)
    outlines = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not outlines:
        return np.empty((0, 2))
    outline: Floats = (max(outlines, key=cv2.contourArea)[:, 0] + 0.5) / REFINEMENT - 0.5
    return outline if area(outline) > 0 else outline[::-1].copy()


def _between(outline: Floats, first: Floats, last: Floats) -> Floats:
    """The part of an outline that leads from one point to another, with its staircase smoothed."""
    start, end = (np.hypot(*(outline - point).T).argmin() for point in (first, last))
    part = outline.take(start + np.arange((end - start) % len(outline) + 1), axis=0, mode="wrap")
    smooth = cv2.blur(part, (1, 2 * REFINEMENT + 1), borderType=cv2.BORDER_REPLICATE)
    return np.vstack([first, smooth[2 * REFINEMENT : -2 * REFINEMENT], last])


def _is_long(endocardium: Floats) -> bool:
    base = (endocardium[0] + endocardium[-1]) / 2
    pose = Pose(base, endocardium[np.hypot(*(endocardium - base).T).argmax()])
    width = np.ptp(endocardium @ pose.across)
    opening = np.linalg.norm(endocardium[0] - endocardium[-1])
    circle = (width + np.sqrt(max(width**2 - opening**2, 0.25 * width**2))) / 2
    return bool(opening > MIN_OPENING * width and pose.length_mm > MIN_ELONGATION * circle)


def _outer_ends(endocardium: Floats, outline: Floats) -> Floats:
    """Where the ventricle's outline comes nearest to a wall that keeps its thickness up to each hinge."""
    hinges, inside = resample(endocardium, 21)[[[0, -1], [1, -2]]]
    along = (inside - hinges) * [[1], [-1]]
    normals = along[:, ::-1] * [1, -1] / np.hypot(along[:, :1], along[:, 1:])
    closed = np.r_[outline, outline[:1]]
    thickness = np.hypot(*(nearest_on(closed, inside) - inside).T)
    return nearest_on(closed, hinges + thickness[:, None] * normals)
