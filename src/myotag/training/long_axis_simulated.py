"""The simulated views that the long-axis networks learn from."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from myotag.core.polygons import headings
from myotag.segmentation.long_axis.pose import USUAL_LENGTH_MM, Pose
from myotag.segmentation.long_axis.quality import FORESHORTENED_SHARE
from myotag.segmentation.shape.control_points import resampled
from myotag.simulation.heart import Part
from myotag.simulation.random_scans import random_scan
from myotag.simulation.scan import Scan
from myotag.training.examples import packed
from myotag.training.long_axis_batches import ViewExample
from myotag.training.plain_surroundings import in_plain_surroundings

# Short-axis slices, from the atria to beyond the tip, teach both networks what to refuse.
SHORT_AXIS_SHARE = 0.16
FAR_MISS_SHARE = 0.1
PLAIN_SHARE = 0.2
LABELLED_FRAMES = 9


def simulated_views(seed: int) -> list[ViewExample]:
    """A random long-axis view or, now and then, a short-axis slice. Some come in plain surroundings too."""
    rng = np.random.default_rng([seed, 5])
    frames = int(rng.integers(10, 21)) if rng.random() < 0.7 else None
    if rng.random() < SHORT_AXIS_SHARE:
        level = rng.uniform(-0.35, 0.15) if rng.random() < 0.3 else rng.uniform(-0.1, 1.05)
        scan = random_scan(seed, "short-axis", frames=frames, level=level)
        half = headings(rng.uniform(0, 7)) * USUAL_LENGTH_MM / 2
        pose = Pose(scan.view.center_mm - half, scan.view.center_mm + half)
        example = ViewExample(
            packed(scan.slice.magnitudes), scan.slice.spacing_mm, scan.reference_frame, pose, {}
        )
    else:
        miss = rng.uniform(12, 28) * rng.choice([-1, 1]) if rng.random() < FAR_MISS_SHARE else None
        scan = random_scan(seed, frames=frames, miss_apex_mm=miss)
        example = _long_axis_example(scan, rng)
    if rng.random() > PLAIN_SHARE or not (scan.parts == Part.MYOCARDIUM).any(axis=(1, 2)).all():
        return [example]
    plain, pools = in_plain_surroundings(scan, rng)
    right_heart = example.right_heart if Part.RIGHT_VENTRICLE in pools else np.zeros(plain.shape, np.uint8)
    return [example, replace(example, frames=packed(plain), right_heart=right_heart, azimuth_deg=np.nan)]


def _long_axis_example(scan: Scan, rng: np.random.Generator) -> ViewExample:
    reference, count = scan.reference_frame, len(scan.slice.frames)
    labelled = sorted({0, reference, reference + 1, *rng.permutation(count)[: LABELLED_FRAMES - 2].tolist()})
    walls = {frame: resampled(scan.contours(frame)) for frame in labelled}
    pose = Pose.of(walls[reference])
    x, y, _ = scan.cut.to_patient(pose.across) - scan.cut.origin
    return ViewExample(
        packed(scan.slice.magnitudes),
        scan.slice.spacing_mm,
        reference,
        pose,
        {frame: wall.points for frame, wall in walls.items()},
        (scan.tissue_parts == Part.RIGHT_VENTRICLE).view(np.uint8),
        float(np.degrees(np.arctan2(y, x))),
        float(expit((scan.foreshortening - FORESHORTENED_SHARE) / 0.015)),
    )
