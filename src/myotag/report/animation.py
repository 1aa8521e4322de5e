"""animation.gif: the beat with its strain, for a talk. PowerPoint and Keynote play it on a slide."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from myotag.core.arrays import Floats
from myotag.core.options import StrainDefinition
from myotag.core.study import Slice
from myotag.export import palette
from myotag.measures import MEASURES
from myotag.measures.engineering import WORDS, scale_limit
from myotag.measures.strain import MIN_CONFIDENCE
from myotag.report.sheets import view_box, white_level
from myotag.result import Result
from myotag.view_result import SliceResult, Status

NAME = "animation.gif"
# Two rows of three panels fill a slide. Below each row is its colour bar.
PANEL_PX, BAR_PX, PANELS = 400, 56, 3
# A beat lasts this long, whatever the heart's rate: about half a person's speed.
BEAT_MS = 1600
# The colours cover this much of the image, so that the tags show through.
OPACITY = 0.7
# A GIF has 256 colours: greys, and each step of the scale over each of a few greys.
GREYS, STEPS, SHADES = 64, 47, 4


def write_animation(directory: Path, result: Result) -> None:
    """A row of slices from base to apex, and one of long-axis views. Without strain there is no file."""
    count = len(result.slices)
    groups = (range(count), range(count, len(result.views)))
    rows = [chosen for group in groups if (chosen := _chosen(result, group))]
    if not rows:
        return
    clock = max(
        (result.study.views[index] for row in rows for index in row), key=lambda cine: len(cine.frames)
    )
    width = PANEL_PX * max(map(len, rows))
    pictures = []
    for frame in range(len(clock.frames)):
        picture = Image.new("P", (width, len(rows) * (PANEL_PX + BAR_PX)))
        picture.putpalette(_palette())
        for top, row in zip(range(0, picture.height, PANEL_PX + BAR_PX), rows, strict=True):
            _draw_row(picture, top, result, row, clock, frame)
        time = f"frame {frame}" if clock.times_ms is None else f"{clock.times_ms[frame]:.0f} ms"
        _write(picture, (width - 8, 6), time, "ra")
        pictures.append(picture)
    # Players slow down frames of under 20 ms.
    duration = max(20, round(BEAT_MS / len(pictures), -1))
    pictures[0].save(
        directory / NAME, save_all=True, append_images=pictures[1:], duration=duration, loop=0, optimize=False
    )


def _chosen(result: Result, indices: range) -> list[int]:
    """Up to `PANELS` views, evenly spread among the sound ones, that all show the same measure."""
    measures = {index: strain.measures[0] for index in indices if (strain := result.views[index].strain)}
    sound = [index for index in measures if result.views[index].status == Status.OK] or list(measures)
    alike = [index for index in sound if measures[index] == measures[sound[0]]]
    count = min(PANELS, len(alike))
    chosen = [alike[int((number + 0.5) * len(alike) / count)] for number in range(count)]
    return sorted(chosen, key=lambda index: getattr(result.views[index].layout, "order", 0) or 0)


def _draw_row(
    picture: Image.Image, top: int, result: Result, row: list[int], clock: Slice, frame: int
) -> None:
    definition, strain = result.options.strain, result.views[row[0]].strain
    assert strain is not None
    name = strain.measures[0]
    limit = scale_limit(name, MEASURES[name].limit, definition)
    left = (picture.width - PANEL_PX * len(row)) // 2
    for column, index in enumerate(row):
        cine, view, corner = result.study.views[index], result.views[index], (left + column * PANEL_PX, top)
        panel = _panel(cine, view, _matching(cine, clock, frame), name, limit)
        picture.paste(Image.frombytes("P", panel.shape, panel.tobytes()), corner)
        kind = getattr(view.layout, "level", None) or view.segmentation.view or result.study.name_of(index)
        doubt = " (needs review)" if view.status == Status.REVIEW else ""
        _write(picture, (corner[0] + 8, top + 6), f"{kind}{doubt}", "la")
    _draw_bar(picture, top + PANEL_PX, name, limit, definition)


def _matching(cine: Slice, clock: Slice, frame: int) -> int:
    """The frame of a cine that is nearest in time."""
    if cine.times_ms is None or clock.times_ms is None:
        return frame * len(cine.frames) // len(clock.frames)
    return int(np.abs(cine.times_ms - clock.times_ms[frame]).argmin())


def _panel(cine: Slice, view: SliceResult, frame: int, name: str, limit: float) -> np.ndarray:
    """As indices into the palette. Where the tags were lost, the wall has no colour."""
    box, mesh = view_box(cine, view), view.mesh
    assert mesh is not None
    zoom = PANEL_PX / box[2]
    matrix = np.c_[zoom * np.diag(cine.spacing_mm), -zoom * box[:2]]
    image = cv2.warpAffine(cine.frames[frame], matrix, (PANEL_PX, PANEL_PX), flags=cv2.INTER_CUBIC)
    brightness = np.clip(image / white_level(cine, box), 0, 0.999)
    nodes = np.round(16 * zoom * (mesh.positions[frame] - box[:2])).astype(np.int32)
    ahead, steps = np.roll(nodes, -1, axis=0), np.zeros(image.shape, np.uint8)
    corners = np.stack([nodes[:, :-1], nodes[:, 1:], ahead[:, 1:], ahead[:, :-1]], axis=2)
    cells = np.round((np.clip(mesh.cell_means(name)[frame] / limit, -1, 1) + 1) * (STEPS - 1) / 2)
    for spoke, depth in np.argwhere(mesh.cell_means("confidence")[frame] >= MIN_CONFIDENCE):
        cv2.fillConvexPoly(steps, corners[spoke, depth], 1 + int(cells[spoke, depth]), shift=4)
    coloured = GREYS + SHADES * (steps - 1.0) + np.floor(SHADES * brightness)
    return np.where(steps, coloured, GREYS * brightness).astype(np.uint8)


def _draw_bar(picture: Image.Image, top: int, name: str, limit: float, definition: StrainDefinition) -> None:
    left, draw = picture.width // 2 - 3 * STEPS, ImageDraw.Draw(picture)
    for step in range(STEPS):
        box = (left + 6 * step, top + 8, left + 6 * step + 5, top + 22)
        draw.rectangle(box, GREYS + SHADES * step + SHADES // 2)
    _write(picture, (left - 6, top + 15), f"{-limit:+g}", "rm")
    _write(picture, (left + 6 * STEPS + 6, top + 15), f"{limit:+g}", "lm")
    _write(picture, (picture.width // 2, top + 28), f"{MEASURES[name].symbol}, {WORDS[definition]}", "ma")


def _write(picture: Image.Image, place: tuple[int, int], text: str, anchor: str) -> None:
    """White on black. The palette's greys come first and in order, so they can be blended as numbers."""
    font = ImageFont.load_default(18)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    label = Image.new("L", (right - left + 6, bottom - top + 6))
    ImageDraw.Draw(label).text((3 - left, 3 - top), text, GREYS - 1, font, anchor)
    picture.paste(
        Image.frombytes("P", label.size, label.tobytes()), (place[0] + left - 3, place[1] + top - 3)
    )


def _palette() -> bytes:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in palette.DIVERGING], np.float64)
    places = np.linspace(0, len(stops) - 1, STEPS)
    scale: Floats = np.stack([np.interp(places, range(len(stops)), channel) for channel in stops.T], axis=1)
    shades = 255 * (np.arange(SHADES)[:, None] + 0.5) / SHADES
    blends = OPACITY * scale[:, None] + (1 - OPACITY) * shades
    greys = np.repeat(np.linspace(0, 255, GREYS)[:, None], 3, axis=1)
    return np.vstack([greys, blends.reshape(-1, 3)]).round().astype(np.uint8).tobytes()
