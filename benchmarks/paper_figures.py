"""Our counterparts of Fig. 2, 3 and 4 of Xiang et al., on the AMRG volunteer. Run by paper.py."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import myotag
from myotag.core.study import Slice
from myotag.core.wall import Label, Wall
from myotag.mrf import trws
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window
from myotag.segmentation.model import load_model
from myotag.segmentation.observing import observe
from myotag.segmentation.published import from_start
from myotag.segmentation.search import FROM_AFAR
from myotag.segmentation.shape.control_points import circles
from myotag.segmentation.spokes import spoke_radii
from myotag.tags import TagPattern

IMAGES = Path(__file__).parent.parent / "docs" / "images"
# The stack runs from folder 0047 to 0061. These slices show a closed ring, and this frame is late systole.
FOLDERS, FIRST_FOLDER, EXAMPLE, SYSTOLE = range(51, 59), 47, 52, 7
# Okabe and Ito's orange and sky blue.
RESULT, START = "#e69f00", "#56b4e9"
OFFSETS_MM = {"left": (-10, 0), "right": (10, 0), "up": (0, -10), "down": (0, 10)}


def other_starts(wall: Wall) -> dict[str, Wall]:
    """Two circles with the wall's centre and mean radii; then moved 10 mm; then resized by 30%."""
    radii = spoke_radii(wall, wall.center).mean(axis=1)
    fitting = circles(wall.center, *radii)
    return {
        "centred": fitting,
        **{f"10 mm {way}": fitting.through(fitting.points + offset) for way, offset in OFFSETS_MM.items()},
        "30% small": circles(wall.center, *0.7 * radii),
        "30% large": circles(wall.center, *1.3 * radii),
    }


def on_frame(part: Slice, tags: TagPattern | None, frame: int, start: Wall) -> Wall:
    """The paper's model on one frame alone. The start is all it knows of where the ventricle is."""
    alone = replace(part, frames=part.frames[frame][None])
    return from_start(alone, tags, load_model("paper"), trws, 0, start, FROM_AFAR)[0][0]


def figures(data: Path) -> None:
    """Write paper-slices.png, paper-likelihoods.png and paper-starts.png."""
    study, model = myotag.load(data / "tagged" / "amrg" / "short-axis"), load_model("paper")
    results = myotag.segment(study, model=model).slices

    figure, panels = _sheet(2, 4)
    for axes, folder in zip(panels, FOLDERS, strict=True):
        wall = results[folder - FIRST_FOLDER].contours[SYSTOLE]
        _show_frame(axes, study.slices[folder - FIRST_FOLDER], wall, f"{folder:04}")
        _draw(axes, wall, RESULT)
    _save(figure, "paper-slices.png")

    part, result = study.slices[EXAMPLE - FIRST_FOLDER], results[EXAMPLE - FIRST_FOLDER]
    wall = result.contours[SYSTOLE]
    [evidence] = observe(part, result.tags, model.source, wall.center, [SYSTOLE])
    maps = {label.name.lower(): evidence.shares[label] for label in Label}
    maps["endocardial border"], maps["epicardial border"] = np.exp(-evidence.boundary_costs)
    figure, panels = _sheet(2, 3)
    _show_frame(panels[0], part, wall, "image")
    for axes, (title, values) in zip(panels[1:], maps.items(), strict=True):
        _show(axes, evidence.window, values, 1, title)
    for axes in panels[:4]:
        _draw(axes, wall, RESULT)
    _save(figure, "paper-likelihoods.png")

    figure, panels = _sheet(2, 3)
    for axes, (title, start) in zip(panels, list(other_starts(wall).items())[1:], strict=True):
        _show_frame(axes, part, wall, title)
        _draw(axes, start, START)
        _draw(axes, on_frame(part, result.tags, SYSTOLE, start), RESULT)
    _save(figure, "paper-starts.png")
    print("Redrawn in docs/images.")


def _sheet(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(1.9 * columns, 2.1 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns).flat)


def _show_frame(axes: Axes, part: Slice, wall: Wall, title: str) -> None:
    window = Window.around(wall.center)
    image = window.cut(part.frames[SYSTOLE][None], part.spacing_mm)[0]
    _show(axes, window, image, np.percentile(image, 99), title)


def _show(axes: Axes, window: Window, values: np.ndarray, white: float, title: str) -> None:
    left, top = window.origin_mm - STEP_MM / 2
    extent = (left, left + SIZE * STEP_MM, top + SIZE * STEP_MM, top)
    axes.imshow(values, cmap="gray", vmin=0, vmax=white, extent=extent, interpolation="bicubic")
    axes.set_title(title, fontsize=9)
    axes.set_axis_off()


def _draw(axes: Axes, contours: Wall, colour: str) -> None:
    for line in (contours.endocardium, contours.epicardium):
        axes.fill(*line.T, fill=False, edgecolor=colour, linewidth=1.3)


def _save(figure: Figure, name: str) -> None:
    """With few colours, to keep the file small."""
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=100)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        IMAGES / name, optimize=True
    )
