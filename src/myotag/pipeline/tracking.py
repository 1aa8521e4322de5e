"""The second stage: the motion of each wall."""

from dataclasses import replace

from myotag import motion
from myotag._runtime.remembering import remembered
from myotag._runtime.threads import in_parallel
from myotag.core.study import Slice
from myotag.result import Result
from myotag.view_result import SliceResult

# A drag of the grid starts from the motion that its wall already had.
_track = remembered(2)(motion.track)


def track(outlined: Result) -> Result:
    """Follow every wall that shows tags, unless that was done in outlining it."""
    views = in_parallel(
        lambda pair: tracked_view(*pair), [*zip(outlined.study.views, outlined.views, strict=True)]
    )
    return replace(outlined.with_views(views), analyzed=True)


def tracked_view(cine: Slice, view: SliceResult) -> SliceResult:
    """One view with its motion, if it can have any."""
    if view.strain_dropped:
        return view
    if view.motion or not (view.wall and view.tags) or motion.why_untrackable(cine, view.tags):
        return view
    return replace(view, motion=_track(cine, view.tags, view.wall))
