"""The pipeline: locate, segment, track that wall, refine, measure."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from myotag._runtime.progress import Progress, silent
from myotag._runtime.threads import in_parallel, one_blas_thread
from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.study import Slice, Study
from myotag.measures import Level
from myotag.measuring import measured, with_volumes
from myotag.motion import track_points, why_untrackable
from myotag.mrf import solver_named
from myotag.output import Result
from myotag.results import Findings, Options, Point, SliceResult
from myotag.segmentation.locate import MIN_SURENESS, Sighting, locate, look_at
from myotag.segmentation.model import Model, load_model, public_name
from myotag.segmentation.outline import outline
from myotag.segmentation.published import with_early_frames_carried_back
from myotag.segmentation.stack import reconcile
from myotag.tags import TagPattern, find_tags
from myotag.version import __version__

NO_RING = "No short-axis ring of the left ventricle was found."


@one_blas_thread()
def segment(
    study: Study,
    *,
    model: Model | Path | str = "default",
    solver: str = "trws",
    center: Point | None = None,
    progress: Progress = silent,
) -> Result:
    """Find the left ventricle's contours in every frame of every slice.

    Parameters
    ----------
    model
        "default", "paper", or a model's file.
    solver
        "trws" or "fastpd".
    center
        A point in the cavity, (x, y) in pixels, in place of searching for the ventricle.
    """
    solve, loaded = solver_named(solver), load_model(model)
    tags, sightings = _sightings(study, loaded, center, progress)

    def outlined(index: int) -> SliceResult:
        if (sighting := sightings[index]) is None:
            return SliceResult(tags[index], contour_reasons=(NO_RING,))
        found = outline(study.slices[index], tags[index], sighting, loaded, solve)
        return SliceResult(
            tags[index], found.contours, found.reasons, found.closed_shares, found.septum_ends, found.motion
        )

    slices = in_parallel(outlined, range(len(tags)), progress, "Segmenting")
    options = Options(public_name(model), solver, center)
    return Result.of(with_volumes(Findings(study, tuple(slices), options, loaded.digest, __version__, "")))


@one_blas_thread()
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
    progress: Progress = silent,
) -> Result:
    """Contours, motion and strain. The first options are those of `segment`.

    The rest name the segments and give rotation its sign, where patient geometry does not.

    Parameters
    ----------
    insertion, insertion_slice
        The anterior right-ventricular insertion point, (x, y) in pixels on the reference frame, and its
        slice; by default the middle one of those with a ventricle.
    base_first
        Whether the slices run from base to apex.
    seen_from_apex
        Whether the images, with row 0 on top, are the view from the apex.
    level
        "basal", "mid" or "apical", for a study too short to show the ventricle's length.
    """
    if level is not None and level not in list(Level):
        raise InputError(f"There is no level {level}. Give basal, mid or apical.")
    if insertion_slice is not None:
        study.slice_at(insertion_slice)
    contours = segment(study, model=model, solver=solver, center=center, progress=progress)
    options = replace(
        contours.options,
        insertion=insertion,
        insertion_slice=insertion_slice,
        base_first=base_first,
        seen_from_apex=seen_from_apex,
        level=Level(level) if level else None,
    )
    slices = tuple(
        in_parallel(lambda each: _tracked(*each), [*zip(study.slices, contours.slices, strict=True)])
    )
    return Result.of(measured(replace(contours, slices=slices, options=options)))


@one_blas_thread()
def track(
    study: Study, points: ArrayLike, *, slice: int | None = None, frame: int | None = None
) -> tuple[Floats, Floats]:
    """Follow points, shape (n, 2) as (x, y) in pixels, through a slice.

    They lie on `frame`, by default the reference frame. Returns their positions in pixels, shape
    (frames, n, 2), and the confidence of each from 0 to 1, shape (frames, n).
    """
    if slice is None and len(study.slices) > 1:
        raise InputError(
            f"The study has {len(study.slices)} slices. Say which the points lie on with --slice."
        )
    part = study.slice_at(slice or 0)
    if frame is not None and not 0 <= frame < len(part.frames):
        raise InputError(f"There is no frame {frame}: they run from 0 to {len(part.frames) - 1}.")
    points_mm = part.to_mm(points, "A point")
    found = segment(Study((part,))).slices[0]
    if found.tags is None:
        raise InputError("No tags were found in this slice, so its tissue cannot be followed.")
    # The final wall tracks better than the first guess at it, which `found.motion` followed.
    positions, confidence = track_points(part, found.tags, points_mm, frame=frame, wall=found.wall)
    return positions / part.spacing_mm, confidence


def _tracked(part: Slice, result: SliceResult) -> SliceResult:
    """Frame-by-frame contours have had no help from motion yet, and strain starts from their worst frame."""
    if result.motion or not (result.contours and result.tags) or why_untrackable(part, result.tags):
        return result
    contours, motion = with_early_frames_carried_back(part, result.tags, result.contours)
    return replace(result, contours=contours, motion=motion)


def _sightings(
    study: Study, model: Model, center: Point | None, progress: Progress
) -> tuple[Sequence[TagPattern | None], Sequence[Sighting | None]]:
    """Each slice's tags, and where its ventricle is."""
    given = [part.to_mm(center, "The centre")[0] for part in study.slices] if center is not None else []

    def first_look(index: int) -> tuple[TagPattern | None, Sighting | None]:
        part = study.slices[index]
        tags = find_tags(part)
        return tags, look_at(part, tags, given[index], model) if given else locate(part, tags, model)

    tags, seen = zip(*in_parallel(first_look, range(len(study.slices)), progress, "Locating"), strict=True)
    if not given:
        return tags, reconcile(
            study, seen, lambda index, at: look_at(study.slices[index], tags[index], at, model)
        )
    if all(each.sureness <= MIN_SURENESS for each in seen):
        # The user's word outranks the network's, which may not know this kind of image.
        return tags, [replace(each, center_mm=point) for each, point in zip(seen, given, strict=True)]
    return tags, [each if each.sureness > MIN_SURENESS else None for each in seen]
