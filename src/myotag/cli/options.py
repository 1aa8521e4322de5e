"""Arguments and options that several commands share, and how their text is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from myotag.core.errors import InputError

if TYPE_CHECKING:
    from myotag.core.study import Study

_READING = "Reading"
_NAMING = "Naming the segments, where the input does not"

Input = Annotated[
    list[Path],
    Argument(
        metavar="INPUT",
        help="File, folder or archive of DICOM, NIfTI, NRRD, PAR/REC, arrays or pictures; or a pair.",
    ),
]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder for the results.")]
OutputFile = Annotated[Path, Option("--output", "-o", metavar="FILE", help="File to write.")]

Spacing = Annotated[
    str | None,
    Option(metavar="X,Y[,STEP]", help="Pixel size in mm, and slice step.", rich_help_panel=_READING),
]
FrameTime = Annotated[
    float | None, Option(metavar="MS", help="Time between frames.", rich_help_panel=_READING)
]
Series = Annotated[
    str | None, Option(metavar="N,N,...", help="DICOM series to use.", rich_help_panel=_READING)
]
Axes = Annotated[
    str | None,
    Option(help="An array's axes, such as tyx: x column, y row, z slice, t frame.", rich_help_panel=_READING),
]
Cavity = Annotated[int, Option(help="The cavity's value in the masks.", rich_help_panel=_READING)]
Myocardium = Annotated[int, Option(help="The myocardium's value in the masks.", rich_help_panel=_READING)]

ModelName = Annotated[str, Option(metavar="NAME|FILE", help="default, paper, or a file from myotag train.")]
SolverName = Annotated[str, Option(metavar="trws|fastpd", help="The MRF solver.")]
Center = Annotated[str | None, Option(metavar="X,Y", help="A pixel in the cavity, in place of searching.")]
HeartSize = Annotated[
    float | None, Option(metavar="MM", help="The ventricle's outer diameter, in place of the one found.")
]
Masks = Annotated[Path | None, Option(metavar="PATH", help="Your own wall, on one frame or on all.")]
MaskFrame = Annotated[
    int | None, Option(help="The frame of a mask of one frame; by default the reference frame.")
]
ReferenceFrame = Annotated[
    int | None,
    Option(metavar="N", help="The frame that strain counts from; by default the first with fresh tags."),
]
EndSystolicFrame = Annotated[
    int | None, Option(metavar="N", help="End-systole; by default the frame of greatest shortening.")
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace another study's result, or strain by contours.")
]
Export = Annotated[
    str,
    Option(
        metavar="NAME,...", help="Also write any of seg (DICOM-SEG), points, vtk, maps (NIfTI), animation."
    ),
]
Strain = Annotated[
    str, Option(metavar="NAME", help="green-lagrange, or engineering for (L - L0) / L0, as other tools give.")
]

Insertion = Annotated[
    str | None,
    Option(metavar="X,Y", help="The anterior RV insertion point, in pixels.", rich_help_panel=_NAMING),
]
InsertionSlice = Annotated[
    int | None, Option(help="The slice that it lies on; by default the middle one.", rich_help_panel=_NAMING)
]
BaseFirst = Annotated[
    bool | None, Option("--base-first/--apex-first", help="The order of the slices.", rich_help_panel=_NAMING)
]
SeenFromApex = Annotated[
    bool | None,
    Option("--seen-from-apex/--seen-from-base", help="The view, with row 0 on top.", rich_help_panel=_NAMING),
]
LevelName = Annotated[
    str | None,
    Option(metavar="basal|mid|apical", help="The level of one or two slices.", rich_help_panel=_NAMING),
]


def numbers(
    text: str | None, option: str, example: str, counts: Sequence[int] = ()
) -> tuple[float, ...] | None:
    """The comma-separated numbers of an option; `counts` are how many there may be."""
    if text is None:
        return None
    try:
        values = tuple(map(float, text.strip("()[] ").split(",")))
    except ValueError:
        values = ()
    if not values or (counts and len(values) not in counts):
        raise InputError(f"Cannot read {option} {text!r}. Write it like {option} {example}.")
    return values


def point(text: str | None, option: str) -> tuple[float, float] | None:
    """An X,Y option."""
    values = numbers(text, option, "107,130", [2])
    return None if values is None else (values[0], values[1])


def spacing_mm(text: str | None) -> tuple[float, ...] | None:
    """The --spacing option."""
    return numbers(text, "--spacing", "1.4,1.8", [1, 2, 3])


def series_numbers(text: str | None) -> list[int] | None:
    """The --series option."""
    values = numbers(text, "--series", "12,13,14")
    if values is not None and not all(value.is_integer() for value in values):
        raise InputError(f"Cannot read --series {text!r}: series have whole numbers.")
    return None if values is None else list(map(int, values))


def exports(text: str) -> list[str]:
    """The --export option."""
    return text.lower().replace(",", " ").split()


def read_study(
    source: Path | list[Path],
    spacing: str | None,
    frame_time: float | None,
    series: str | None,
    axes: str | None,
) -> "Study":
    """Load INPUT with the reading options."""
    from myotag.io import load

    return load(
        source, spacing=spacing_mm(spacing), frame_time=frame_time, series=series_numbers(series), axes=axes
    )
