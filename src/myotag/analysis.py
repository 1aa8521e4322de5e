"""What users call: the pipeline, with its options as keywords."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from myotag import pipeline
from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.options import Level, Options, Point, StrainDefinition
from myotag.core.reasons import Reason
from myotag.core.study import Study
from myotag.motion import track_points
from myotag.pipeline.masks import Masks, MaskSource
from myotag.result import Result
from myotag.segmentation.model import Model, load_model, public_name


def segment(
    study: Study,
    *,
    model: Model | Path | str = "default",
    solver: str = "trws",
    center: Point | None = None,
    heart_size: float | None = None,
    progress: Progress = silent,
) -> Result:
    """Find the left ventricle's contours in every frame of every slice.

    `model` is "default", "paper", or a model's file. `Options` describes the rest.
    """
    options = Options(public_name(model), solver, center, heart_size=heart_size)
    return pipeline.measure(pipeline.outline(study, options, load_model(model), progress=progress))


def analyze(
    study: Study,
    *,
    model: Model | Path | str = "default",
    solver: str = "trws",
    center: Point | None = None,
    insertion: Point | None = None,
    insertion_slice: int | None = None,
    base_first: bool | None = None,
    seen_from_apex: bool | None = None,
    level: Level | str | None = None,
    reference_frame: int | None = None,
    end_systolic_frame: int | None = None,
    heart_size: float | None = None,
    masks: MaskSource | None = None,
    mask_frame: int | Sequence[int] | None = None,
    cavity: int = 1,
    myocardium: int = 2,
    name: str | None = None,
    strain: StrainDefinition | str = "green-lagrange",
    progress: Progress = silent,
) -> Result:
    """Contours, motion and strain.

    `model` is "default", "paper", or a model's file. `Masks` describes `masks`, `mask_frame`, `cavity` and
    `myocardium`, which give your own wall. `Options` describes the rest.
    """
    options = Options(
        model=public_name(model),
        solver=solver,
        center=center,
        insertion=insertion,
        insertion_slice=insertion_slice,
        base_first=base_first,
        seen_from_apex=seen_from_apex,
        level=Level.named(level),
        heart_size=heart_size,
        masks=masks is not None,
        reference_frame=reference_frame,
        end_systolic_frame=end_systolic_frame,
        name=name,
        strain=StrainDefinition.named(strain),
    )
    if masks is None and (mask_frame, cavity, myocardium) != (None, 1, 2):
        raise InputError("`mask_frame`, `cavity` and `myocardium` describe masks. Give those with `masks`.")
    own = None if masks is None else Masks(masks, mask_frame, cavity, myocardium)
    outlined = pipeline.outline(study, options, load_model(model), masks=own, progress=progress)
    tracked = pipeline.track(outlined)
    measured = pipeline.measure(tracked)
    return pipeline.fit(measured)


@one_blas_thread()
def track(
    study: Study,
    points: ArrayLike,
    *,
    slice: int | None = None,
    frame: int | None = None,
    heart_size: float | None = None,
) -> tuple[Floats, Floats]:
    """Follow points, shape (n, 2) as (x, y) in pixels, through a slice.

    They lie on `frame`, by default the reference frame. Returns their positions in pixels, shape
    (frames, n, 2), and the confidence of each from 0 to 1, shape (frames, n).

    Points of shape (n, 3) are in patient mm (LPS), and are followed in 3D by the heart that all views give.
    """
    if np.ndim(points) == 2 and np.shape(points)[1] == 3:
        if slice is not None:
            raise InputError("Points in patient mm lie on no slice. Leave out `slice`.")
        return _track_in_space(analyze(study, heart_size=heart_size), np.asarray(points, np.float64), frame)
    if slice is None and len(study.views) > 1:
        raise InputError(
            f"The study has {len(study.views)} slices. Say which the points lie on with `slice`."
        )
    cine = study.slice_at(slice or 0)
    if frame is not None:
        frame = _checked_frame(frame, len(cine.frames))
    points_mm = cine.to_mm(points, "A point")
    (view,) = pipeline.outline(Study((cine,)), Options(heart_size=heart_size), load_model()).views
    if view.tags is None:
        raise InputError("No tags were found in this slice, so its tissue cannot be followed.")
    positions, confidence = track_points(
        cine, view.tags, points_mm, frame=frame, wall=view.wall, motion=view.motion
    )
    return positions / cine.spacing_mm, confidence


def _track_in_space(result: Result, points: Floats, frame: int | None) -> tuple[Floats, Floats]:
    if isinstance(heart := result.heart, Reason):
        raise InputError(f"Points cannot be followed in 3D. {heart}")
    if not {"patient", "length"} <= set(heart.shows):
        raise InputError(
            "Points cannot be followed in 3D without patient geometry and tags that show motion along the "
            "heart. Add long-axis views, or give x and y in pixels."
        )
    if not np.isfinite(points).all():
        raise InputError("A point is not a number.")
    start = heart.reference_frame if frame is None else _checked_frame(frame, len(heart.coefficients))
    origins = points if frame is None else heart.origins(points, start)
    confidence = heart.confidence(origins)
    if not confidence[start].any():
        raise InputError(
            "No point lies in the ventricle's wall. Points are in mm, in DICOM's LPS "
            "frame: NIfTI's RAS has x and y negated."
        )
    positions = heart.positions(origins)
    return positions + (points - positions[start]), np.minimum(confidence, confidence[start])


def _checked_frame(frame: int, count: int) -> int:
    if frame not in range(count):
        raise InputError(f"There is no frame {frame}: they run from 0 to {count - 1}.")
    return int(frame)
