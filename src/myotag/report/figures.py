"""The report's figures in Matplotlib. As there, what is not trusted is dotted, hatched or in brackets."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from myotag._runtime.progress import Item
from myotag.core.arrays import Floats, Mask
from myotag.core.errors import InputError
from myotag.core.options import StrainDefinition
from myotag.core.reasons import Reason
from myotag.export import palette
from myotag.heart import TENSOR, Quantity
from myotag.measures import LAYERS, MEASURES, Measure
from myotag.measures.engineering import SHEARS, STRETCHES, WORDS, scale_limit
from myotag.measures.strain import MIN_CONFIDENCE
from myotag.report.bullseye import SUMMARIES, WEDGES, bullseye
from myotag.report.sheets import cropped, view_box, white_level
from myotag.result import Result
from myotag.view_result import SliceResult, Status

_SCALES: dict[str, Measure | Quantity] = {**TENSOR, **MEASURES}
_COLOURS = LinearSegmentedColormap.from_list("myotag", palette.DIVERGING).with_extremes(bad="0.75")


class _Figure(Figure):
    """Shows in a notebook even if pyplot has not been imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


@dataclass(frozen=True, eq=False)
class Figures:
    """Each method returns a new figure, or raises InputError saying why the result has none."""

    result: Result

    def image(self, slice: int = 0, frame: int | None = None, *, measure: str | None = None) -> Figure:
        """A frame, by default end-systole, with its contours and perhaps a map of ecc, err, e1 or e2."""
        view, cine = self._slice(slice), self.result.study.views[slice]
        frame = view.systolic_frame if frame is None else _one_of(frame, range(len(cine.frames)), "frame")
        figure, axes = _new(f"{_title(self.result.study.name_of(slice), view)}, frame {frame}", (5.2, 4.6))
        square = view_box(cine, view)
        frames, (left, top, width, height) = cropped(cine, square)
        extent = (left, left + width, top + height, top)
        axes.imshow(
            frames[frame],
            "gray",
            vmin=0,
            vmax=white_level(cine, square),
            extent=extent,
            interpolation="bicubic",
        )
        if measure is not None:
            if (wall := view.mesh) is None:
                raise _no_strain(self.result.study.name_of(slice), view)
            _one_of(measure, [name for name in wall.values if name in MEASURES], "map of")
            lost = wall.cell_means("confidence")[frame] < MIN_CONFIDENCE
            values = np.ma.masked_where(lost, wall.cell_means(measure)[frame])
            x, y = np.concatenate(
                [wall.positions[frame], wall.positions[frame, : int(wall.closed)]]
            ).transpose(2, 0, 1)
            low, high = _colour_bar(axes, measure, self.result.options.strain).get_clim()
            axes.pcolormesh(x, y, values, cmap=_COLOURS, vmin=low, vmax=high)
        if view.contours:
            pair = view.contours[frame]
            for line, colour in (
                (pair.endocardium, palette.ENDOCARDIUM),
                (pair.epicardium, palette.EPICARDIUM),
            ):
                axes.add_patch(
                    patches.Polygon(line, closed=pair.closed, fill=False, edgecolor=colour, linewidth=1.5)
                )
        axes.set(xlabel="x (mm)", ylabel="y (mm)")
        return figure

    def strain(self, slice: int = 0, *, measure: str | None = None, layer: str = "mid") -> Figure:
        """A curve for each segment of one of the views, and for its whole wall; by default of ecc or ell."""
        view = self._slice(slice)
        if (strain := view.strain) is None:
            raise _no_strain(self.result.study.name_of(slice), view)
        measure, layer = (
            _one_of(measure or strain.measures[0], strain.measures, "measure"),
            _one_of(layer, LAYERS, "layer"),
        )
        figure, axes = _new(_title(self.result.study.name_of(slice), view), (7.6, 4))
        steps = _time_axis(axes, strain.times_ms, strain.end_systolic_frame)
        for name, colour in zip(strain.segments, ("k", *palette.SEGMENTS), strict=False):
            _curve(axes, steps, strain.curve(measure, name, layer), strain.trusted_frames(name), colour, name)
        axes.set_ylabel(f"{_label(measure, self.result.options.strain)}, {layer} layer")
        figure.legend(loc="outside right center", frameon=False)
        return figure

    def bullseye(self, *, measure: str = "ecc", layer: str = "mid", summary: str = "end_systolic") -> Figure:
        """The 17 AHA segments; `summary` is "end_systolic" or "peak"."""
        at = {
            "summary": _one_of(summary, SUMMARIES, "summary"),
            "measure": _one_of(measure, [*_SCALES], "measure"),
            "layer": _one_of(layer, LAYERS, "layer"),
        }
        if isinstance(eye := bullseye(self.result, [measure]), Reason):
            raise InputError(f"There is no bullseye. {eye}")
        scale = _SCALES[measure]
        figure, axes = _new(
            f"{summary.replace('_', '-').capitalize()} {measure.capitalize()}, {layer} layer", (6.2, 5.2)
        )
        colours = _colour_bar(axes, measure, self.result.options.strain)
        for wedge, value, doubtful in zip(
            WEDGES, eye.values.at(**at).values, eye.doubtful.at(**at).values, strict=True
        ):
            angles = (wedge.start_deg, wedge.start_deg + wedge.span_deg)
            patch = patches.Wedge(
                (0, 0),
                wedge.ring + 0.5,
                *angles,
                width=min(1, wedge.ring + 0.5),
                hatch="///" if doubtful else None,
            )
            patch.set(facecolor=colours.to_rgba(value), edgecolor="0.35")
            axes.add_patch(patch)
            spot = wedge.ring * np.exp(1j * np.radians(np.mean(angles)))
            text = "" if np.isnan(value) else f"{value:.{min(scale.digits, 2)}f}"
            ink = "w" if abs(value) > 0.45 * colours.get_clim()[1] and not doubtful else "k"
            text = f"{wedge.number}\n" + (f"({text})" if doubtful else text)
            axes.text(spot.real, spot.imag, text, color=ink, ha="center", va="center", size=9)
        for turn, wall in enumerate(("anterior", "septal", "inferior", "lateral")):
            spot = 3.7j * 1j**turn
            axes.text(spot.real, spot.imag, wall, ha="center", va="center", rotation=90 * turn * (turn % 2))
        axes.set(xlim=(-3.9, 3.9), ylim=(-3.9, 3.9), aspect=1)
        axes.set_axis_off()
        return figure

    def twist(self) -> Figure:
        """Apical minus basal rotation."""
        if (twist := self.result.twist) is None:
            raise InputError(
                "Twist needs a basal and an apical slice, tracked through systole, in a known view."
            )
        doubt = _doubt(self.result.is_trusted("twist_deg", [twist.basal_slice, twist.apical_slice]))
        figure, axes = _new(f"Apex against base{doubt}", (6, 4))
        steps = _time_axis(axes, twist.times_ms, twist.end_systolic_frame)
        _curve(axes, steps, twist.twist_deg, twist.trusted & (not doubt))
        axes.set_ylabel("Twist (degrees)")
        return figure

    def volumes(self) -> Figure:
        """The cavity's volume."""
        if isinstance(volumes := self.result.volumes, Reason):
            raise InputError(volumes)
        doubt, times_ms = _doubt(self.result.is_trusted("ejection_fraction")), self.result.cavity_times_ms
        figure, axes = _new(f"Ejection fraction {volumes.ejection_fraction:.0%}{doubt}", (6, 4))
        steps = _time_axis(
            axes, np.nan * volumes.cavity_ml if times_ms is None else times_ms, volumes.end_systolic_frame
        )
        _curve(axes, steps, volumes.cavity_ml, np.full(len(steps), not doubt))
        axes.set_ylabel("Cavity volume (ml)")
        return figure

    def _slice(self, index: int) -> SliceResult:
        return self.result.views[_one_of(index, range(len(self.result.views)), "slice")]


def _doubt(trusted: bool) -> str:
    return "" if trusted else " (needs review)"


def _time_axis(axes: Axes, times_ms: Floats, systole: int) -> Floats:
    """Frames stand in for times that are NaN."""
    timed = np.isfinite(times_ms[0])
    steps = times_ms if timed else np.arange(len(times_ms), dtype=np.float64)
    axes.set_xlabel("Time (ms)" if timed else "Frame")
    axes.axhline(0, color="0.6", linewidth=0.8)
    axes.axvline(steps[systole], color="0.6", linewidth=0.8, linestyle="--")
    axes.spines[["top", "right"]].set_visible(False)
    return steps


def _new(title: str, size: tuple[float, float]) -> tuple[Figure, Axes]:
    figure = _Figure(size, layout="constrained")
    return figure, figure.add_subplot(title=title)


def _title(name: str, view: SliceResult) -> str:
    return (
        name.capitalize()
        + {Status.OK: "", Status.REVIEW: " (needs review)", Status.NO_VENTRICLE: " (no ventricle)"}[
            view.status
        ]
    )


def _curve(
    axes: Axes, steps: Floats, values: Floats, trusted: Mask, colour: str = "k", name: str | None = None
) -> None:
    width = 2.2 if colour == "k" else 1.3
    axes.plot(steps, values, ":", color=colour, linewidth=width, alpha=0.6)
    axes.plot(
        steps, np.where(trusted, values, np.nan), color=colour, linewidth=width, label=name, zorder=2 + width
    )


def _label(measure: str, strain: StrainDefinition) -> str:
    title = _SCALES[measure].title
    return f"{title} ({WORDS[strain].split()[0]})" if measure in {*STRETCHES, *SHEARS} else title


def _colour_bar(axes: Axes, measure: str, strain: StrainDefinition) -> ScalarMappable:
    limit = scale_limit(measure, _SCALES[measure].limit, strain)
    colours = ScalarMappable(Normalize(-limit, limit), _COLOURS)
    axes.figure.colorbar(colours, ax=axes, shrink=0.7, label=f"{_label(measure, strain)}; grey: tags lost")
    return colours


def _one_of(value: Item, options: Sequence[Item], noun: str) -> Item:
    if value not in options:
        choices = f"0 to {len(options) - 1}" if isinstance(options, range) else ", ".join(map(str, options))
        raise InputError(f"There is no {noun} {value}. Give one of {choices}.")
    return value


def _no_strain(name: str, view: SliceResult) -> InputError:
    return InputError(f"{name.capitalize()} has no strain. {' '.join(view.reasons) or 'Use myotag.analyze.'}")
