"""Views of a simulated heart, with its true walls and the tracker's motion."""

from myotag.heart import View, fit_heart, measure_heart
from myotag.measures import lay_out_segments
from myotag.motion import track
from myotag.tags import find_tags


def true_views(exam):
    scans = (*exam.phantoms, *exam.long_axis)
    walls = [tuple(map(scan.contours, range(len(scan.slice.frames)))) for scan in scans]
    layouts = lay_out_segments(exam.study, [frames[0] for frames in walls[: len(exam.phantoms)]])
    layouts += [None] * len(exam.long_axis)
    return [
        View(scan.slice, frames, track(scan.slice, find_tags(scan.slice), frames[0]), layout=layout)
        for scan, frames, layout in zip(scans, walls, layouts, strict=True)
    ]


def measures_of(views, *extra, **options):
    return measure_heart(fit_heart(views, *extra, **options)).measures
