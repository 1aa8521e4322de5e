"""What a person did to a view, for summary.json."""

from myotag.pipeline.bad_segments import marked_segments
from myotag.view_result import SliceResult


def review_summary(view: SliceResult) -> dict[str, object] | None:
    """Each kind of correction by name, and `deeds`: the same in words that follow "A person"."""
    if (correction := view.correction) is None:
        return None
    layout, level = view.layout, correction.level
    reference, end = correction.reference_frame, correction.end_systolic_frame
    marked = marked_segments(layout, correction.bad_stretches) if layout else []
    bad = [layout.names[index] for index in marked] if layout else []
    deeds = {
        "corrected the contours": correction.redrawn,
        "corrected the tracking": bool(correction.anchors),
        "placed the insertion point": correction.insertion is not None,
        f"set the reference to frame {reference}": reference is not None,
        f"set end-systole to frame {end}": end is not None,
        f"set the level to {level}": level is not None,
        f"marked {', '.join(bad) or 'a segment'} as bad": bool(correction.bad_stretches),
        "dropped the strain": correction.strain_dropped,
        "accepted the slice": correction.accepted,
    }
    return {
        "by": "a person",
        "accepted": correction.accepted and not correction.excluded,
        "excluded": correction.excluded,
        "corrected": correction.redrawn,
        "tracking_corrected": bool(correction.anchors),
        "insertion_moved": correction.insertion is not None,
        "reference_frame": reference,
        "end_systolic_frame": end,
        "level": level,
        "bad_segments": bad,
        "strain_dropped": correction.strain_dropped,
        "accepted_despite": view.accepted_reasons,
        "deeds": ["excluded the slice"] if correction.excluded else [deed for deed in deeds if deeds[deed]],
    }
