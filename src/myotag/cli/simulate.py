"""myotag simulate and demo."""

from dataclasses import replace
from enum import StrEnum
from math import radians
from pathlib import Path
from typing import Annotated

from typer import Option

import myotag
from myotag.cli import options as shared
from myotag.cli.compiling import announce_compiling
from myotag.cli.console import print_result, show_progress
from myotag.core.errors import InputError
from myotag.store.folder import check_writable, result_folder


class Pattern(StrEnum):
    GRID = "grid"
    LINES = "lines"


class Kind(StrEnum):
    NORMAL = "normal"
    DILATED = "dilated"
    HYPERTROPHIC = "hypertrophic"
    THIN = "thin"


# A volume has many slices, so it covers little more than the heart.
VOLUME_FIELD_MM = 140.0
DARK_BLOOD = 0.9


def simulate(
    output: shared.OutputFolder,
    subjects: Annotated[int, Option(min=1, max=10_000, help="How many studies.")] = 1,
    seed: Annotated[int, Option(min=0, help="Of the first; the rest count up from it.")] = 0,
    slices: Annotated[
        int, Option(min=1, max=30, help="More than 6 run past both ends of the ventricle.")
    ] = 3,
    long_axis: Annotated[int, Option(min=0, max=6, help="How many long-axis views.")] = 0,
    volume: Annotated[
        bool, Option("--volume", help="Tag a volume along all three axes, in place of slices and views.")
    ] = False,
    dicom: Annotated[bool, Option("--dicom", help="Also write each study as a folder of DICOM.")] = False,
    frames: Annotated[int, Option(min=1, max=100)] = 20,
    pattern: Pattern = Pattern.GRID,
    tag_spacing: Annotated[float, Option(min=3, max=15, metavar="MM")] = 7.0,
    tag_angle: Annotated[float, Option(min=-180, max=180, metavar="DEGREES")] = 45.0,
    pixel: Annotated[float, Option(min=0.5, max=3, metavar="MM")] = 1.4,
    snr: Annotated[float, Option(min=1, max=1000, help="Muscle signal over noise.")] = 22.0,
    dark_blood: Annotated[bool, Option("--dark-blood", help="Suppress the blood's signal.")] = False,
    breathing: Annotated[float, Option(min=0, max=4, metavar="MM", help="RMS shift of a breath-hold.")] = 0.0,
    rate_spread: Annotated[
        float, Option(min=0, max=0.2, metavar="SHARE", help="Of the heart rate, between breath-holds.")
    ] = 0.0,
    build: Annotated[
        Kind, Option(help="Of the ventricle. Dilated and hypertrophic ones are weaker.")
    ] = Kind.NORMAL,
    shortening: Annotated[
        float | None,
        Option(min=0, max=0.3, help="Of the mid-wall circumference. Else each subject has its own."),
    ] = None,
    infarct: Annotated[
        float | None, Option(min=-360, max=360, metavar="DEGREES", help="Where: 0 is lateral, 90 inferior.")
    ] = None,
    post_systolic: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="The infarct's shortening after systole.")
    ] = 0.0,
    late: Annotated[
        float | None, Option(min=-360, max=360, metavar="DEGREES", help="Where a sector contracts late.")
    ] = None,
    late_by: Annotated[float, Option(min=0, max=200, metavar="MS")] = 90.0,
    through_plane: Annotated[
        float, Option(min=0, max=4, metavar="MM", help="Drift of the whole heart towards the apex.")
    ] = 0.0,
    cine: Annotated[Path | None, Option(help="Take the anatomy from this untagged study.")] = None,
    masks: Annotated[Path | None, Option(help="Its labels.")] = None,
    cavity: shared.Cavity = 1,
    myocardium: shared.Myocardium = 2,
    spacing: shared.Spacing = None,
    axes: shared.Axes = None,
) -> None:
    """Make tagged studies with true masks and true motion."""
    import numpy as np

    from myotag import simulation
    from myotag._runtime.threads import in_parallel
    from myotag.simulation.beat import control_beat
    from myotag.simulation.cine_stack import labelled_stack, subject_of_stack
    from myotag.simulation.files import write_phantom, write_volumes

    if (cine is None) != (masks is None):
        raise InputError("Give --cine and --masks together.")
    if volume and (long_axis or rate_spread):
        raise InputError("--volume takes neither --long-axis nor --rate-spread.")
    if post_systolic and infarct is None:
        raise InputError("--post-systolic is an infarct's. Say where that lies with --infarct.")
    protocol = simulation.Protocol(
        simulation.Tagging(pattern),
        tag_spacing,
        tag_angle,
        frames=frames,
        frame_ms=760 / frames,
        snr=snr,
        dark_blood=DARK_BLOOD * dark_blood,
    )
    view = simulation.View((2 * round(123 / pixel),) * 2, (pixel, pixel))
    inputs: tuple[Path, ...] = ()
    stack = None
    if cine and masks:
        from myotag.io.masks import load_masks

        study = shared.read_study(cine, spacing, None, None, axes)
        labels = load_masks(masks, study, cavity=cavity, myocardium=myocardium, axes=axes)
        inputs, stack = study.files, labelled_stack(study, labels)

    def beat_of(number: int) -> simulation.Beat:
        beat = control_beat(number, simulation.Build(build))
        return replace(
            beat if shortening is None else beat.with_shortening(shortening),
            through_plane_mm=beat.through_plane_mm + through_plane,
            infarct=None
            if infarct is None
            else simulation.Infarct(radians(infarct), post_systolic=post_systolic),
            delay=None if late is None else simulation.Delay(radians(late), ms=late_by),
        )

    def write(number: int) -> None:
        name, beat = f"phantom-{number}", beat_of(number)
        if stack:
            subject, levels = subject_of_stack(*stack, beat, np.random.default_rng(number))
        else:
            subject, levels = simulation.draw_subject(number, build=simulation.Build(build), beat=beat), None
        if volume:
            volumes = simulation.scan_volume(
                subject,
                number,
                protocol=protocol,
                field_mm=VOLUME_FIELD_MM,
                voxel_mm=pixel,
                breathing_mm=breathing,
            )
            write_volumes(folder, name, volumes, dicom=dicom)
            return
        exam = simulation.scan_subject(
            subject,
            number,
            slices=levels or slices,
            long_axis=long_axis,
            protocol=protocol,
            view=view,
            breathing_mm=breathing,
            rate_spread=rate_spread,
        )
        write_phantom(folder, name, exam, dicom=dicom)

    with result_folder(output, inputs=inputs) as folder:
        in_parallel(write, range(seed, seed + subjects), show_progress, "Simulating")
    print(f"Images, labels and truth are in {output}")


def demo(output: shared.OutputFolder) -> None:
    """Simulate three short-axis slices and three long-axis views, and analyze them."""
    from myotag.simulation import simulate_study
    from myotag.simulation.files import write_phantom

    check_writable(output)
    announce_compiling()
    with result_folder(output / "study", inputs=()) as folder:
        write_phantom(folder, "demo", simulate_study(long_axis=3), dicom=True)
    result = myotag.analyze(myotag.load(output / "study" / "dicom" / "demo"), progress=show_progress)
    print_result(result.save(output), output)
