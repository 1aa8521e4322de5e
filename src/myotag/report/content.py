"""What the viewer shows, for JSON: summary.json, plus shapes and curves. Lengths are image mm."""

from dataclasses import asdict

import numpy as np

from myotag.core.arrays import Floats
from myotag.core.study import Slice
from myotag.export import palette
from myotag.export.documents import Document, rounded, summary
from myotag.export.wall import tracked_wall
from myotag.measures import LAYERS, MEASURES
from myotag.measures.strain import MIN_CONFIDENCE
from myotag.measures.volumes import Volumes
from myotag.report.bullseye import SUMMARIES, WEDGES, bullseye
from myotag.report.sheets import Sheet, view_box
from myotag.results import Findings, SliceResult
from myotag.segmentation.shape.control_points import ENDOCARDIAL_POINTS


def content(findings: Findings) -> Document:
    """Everything but the images."""
    eye, twist, volumes = bullseye(findings), findings.twist, findings.volumes
    return {
        "summary": summary(findings),
        "analyzed": findings.analyzed,
        "slices": list(map(_slice, findings.study.slices, findings.slices)),
        "bullseye": {"note": eye}
        if isinstance(eye, str)
        else {
            "wedges": list(map(asdict, WEDGES)),
            "values": dict(zip(SUMMARIES, rounded(eye.values, 4), strict=True)),
            "doubtful": dict(zip(SUMMARIES, eye.doubtful.tolist(), strict=True)),
        },
        "twist": twist and {"values": rounded(twist.twist_deg, 2), "trusted": twist.trusted.tolist()},
        "cavity_ml": rounded(volumes.cavity_ml, 1) if isinstance(volumes, Volumes) else None,
        "style": {
            "measures": [{"key": name} | asdict(palette.SCALES[name]) for name in MEASURES],
            "layers": LAYERS,
            "segments": palette.SEGMENTS,
            "diverging": palette.DIVERGING,
            "borders": (palette.ENDOCARDIUM, palette.EPICARDIUM),
            "endocardial_points": ENDOCARDIAL_POINTS,
        },
    }


def image(url: str, sheet: Sheet) -> Document:
    """Where the viewer finds a slice's frames."""
    return {
        "url": url,
        "across": sheet.across,
        "down": sheet.down,
        "box": sheet.box_mm.tolist(),
        "white": sheet.white,
    }


def _slice(part: Slice, result: SliceResult) -> Document:
    strain, layout, wall = result.strain, result.layout, result.wall
    document: Document = {
        "times": None if part.times_ms is None else rounded(part.times_ms, 1),
        "view": rounded(view_box(part, result), 1),
        "systole": result.systolic_frame,
        "contours": rounded([each.points for each in result.contours], 2),
        "pins": [asdict(pin) for pin in result.correction.pins] if result.correction else [],
        "insertion": None,
    }
    if layout and layout.source and wall:
        document["insertion"] = rounded(wall.on_epicardium(np.array([layout.insertion_angle]))[0], 2)
    if strain and layout and wall and result.motion and (tracked := tracked_wall(result)):
        # The start of each segment, then its middle.
        angles = layout.start_angle + layout.turn * np.linspace(0, 2 * np.pi, 2 * len(layout.names) + 1)[:-1]
        marks = wall.at(angles, np.array([-1.0, 1.0]))
        document["wall"] = {
            "nodes": rounded(tracked.positions, 1),
            "values": {
                name: rounded(cell_means(tracked.values[name]), 2)
                for name in MEASURES
                if name in tracked.values
            },
            "trusted": (cell_means(tracked.values["confidence"]) >= MIN_CONFIDENCE).astype(
                np.uint8, order="C"
            ),
            "marks": rounded(result.motion.positions(marks.reshape(-1, 2)).reshape(-1, *marks.shape), 1),
        }
        document["strain"] = {
            "segments": strain.segments,
            "numbers": layout.aha_numbers,
            "curves": rounded(np.moveaxis(strain.curves, 1, -1), 4),
            "trusted": strain.trusted.T.tolist(),
        } | {name: rounded(getattr(strain, name), 4) for name in SUMMARIES}
    return document


def cell_means(nodes: Floats) -> Floats:
    """Means over the four corners of each cell, from shape (frames, spokes, depths)."""
    along = nodes + np.roll(nodes, -1, axis=1)
    return (along[..., 1:] + along[..., :-1]) / 4
