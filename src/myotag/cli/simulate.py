"""myotag simulate and demo."""

from enum import StrEnum
from functools import partial
from math import radians
from pathlib import Path
from typing import Annotated

from typer import Option

import myotag
from myotag.cli import options as shared
from myotag.cli.console import announce_compiling, print_result, show_progress
from myotag.core.errors import InputError
from myotag.store.folder import check_writable, result_folder


class Pattern(StrEnum):
    GRID = "grid"
    LINES = "lines"


def simulate(
    output: shared.OutputFolder,
    subjects: Annotated[int, Option(min=1, max=10_000, help="How many studies.")] = 1,
    seed: Annotated[int, Option(min=0, help="Of the first; the rest count up from it.")] = 0,
    slices: Annotated[
        int, Option(min=1, max=30, help="More than 6 run past both ends of the ventricle.")
    ] = 3,
    frames: Annotated[int, Option(min=1, max=100)] = 20,
    pattern: Pattern = Pattern.GRID,
    tag_spacing: Annotated[float, Option(min=3, max=15, metavar="MM")] = 7.0,
    tag_angle: Annotated[float, Option(min=-180, max=180, metavar="DEGREES")] = 45.0,
    pixel: Annotated[float, Option(min=0.5, max=3, metavar="MM")] = 1.4,
    snr: Annotated[float, Option(min=1, max=1000, help="Muscle signal over noise.")] = 22.0,
    shortening: Annotated[float, Option(min=0, max=0.3, help="Of the mid-wall circumference.")] = 0.19,
    infarct: Annotated[
        float | None, Option(min=-360, max=360, metavar="DEGREES", help="Where: 0 is lateral, 90 inferior.")
    ] = None,
    through_plane: Annotated[
        float, Option(min=0, max=4, metavar="MM", help="Drift of the wall's borders.")
    ] = 0.0,
    cine: Annotated[Path | None, Option(help="Take the anatomy from this untagged study.")] = None,
    masks: Annotated[Path | None, Option(help="Its labels.")] = None,
    cavity: shared.Cavity = 1,
    myocardium: shared.Myocardium = 2,
    spacing: shared.Spacing = None,
    axes: shared.Axes = None,
) -> None:
    """Make tagged studies with true masks and true motion."""
    from myotag._runtime.threads import in_parallel
    from myotag.simulation import Beat, Infarct, Protocol, Tagging, View, simulate_study
    from myotag.simulation.cine_stack import simulate_over_cine
    from myotag.simulation.files import write_phantom

    if (cine is None) != (masks is None):
        raise InputError("Give --cine and --masks together.")
    protocol = Protocol(
        Tagging(pattern), tag_spacing, tag_angle, frames=frames, frame_ms=760 / frames, snr=snr
    )
    view = View((2 * round(123 / pixel),) * 2, (pixel, pixel))
    damage = None if infarct is None else Infarct(radians(infarct))
    inputs: tuple[Path, ...] = ()
    make = partial(simulate_study, slices=slices)
    if cine and masks:
        from myotag.io.masks import load_masks

        study = shared.read_study(cine, spacing, None, None, axes)
        labels = load_masks(masks, study, cavity=cavity, myocardium=myocardium, axes=axes)
        inputs, make = study.files, partial(simulate_over_cine, study, labels)

    def write(number: int) -> None:
        beat = Beat(shortening, shortening, through_plane_mm=through_plane, infarct=damage, seed=number)
        write_phantom(folder, f"phantom-{number}", make(number, beat=beat, protocol=protocol, view=view))

    with result_folder(output, inputs=inputs) as folder:
        in_parallel(write, range(seed, seed + subjects), show_progress, "Simulating")
    print(f"Images, labels and truth are in {output}")


def demo(output: shared.OutputFolder) -> None:
    """Simulate a three-slice study and analyze it."""
    from myotag.simulation import simulate_study
    from myotag.simulation.files import write_phantom

    check_writable(output)
    announce_compiling()
    with result_folder(output / "study", inputs=()) as folder:
        write_phantom(folder, "demo", simulate_study())
    result = myotag.analyze(myotag.load(output / "study" / "images" / "demo.nii.gz"), progress=show_progress)
    print_result(result.save(output), output)
