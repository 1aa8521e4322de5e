"""The frozen test phantoms: tags simulated over the 25 ACDC subjects, one slice each.

Every setting is drawn here, from a seed fixed before the tracker was tuned. Tune on other anatomy and
other seeds: `draw_case` takes any.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import nibabel as nib
import numpy as np

from myotag.core.wall import Label
from myotag.simulation import (
    Beat,
    Infarct,
    Protocol,
    Scan,
    View,
    scan_plane,
)
from myotag.simulation.cine import CineSlice, cine_slices
from myotag.simulation.cine_stack import subject_of_slice

SEED = 20_110_904
DIAGNOSES = ("dilated", "hypertrophic", "infarct", "normal", "abnormal RV")
# Mid-wall shortening at end-systole.
SHORTENING = dict(
    zip(DIAGNOSES, [(0.05, 0.11), (0.13, 0.2), (0.13, 0.19), (0.16, 0.23), (0.15, 0.21)], strict=True)
)
# Each diagnosis has five subjects, imaged at these shares of the way from base to apex.
LEVELS = (0.2, 0.5, 0.75, 0.35, 0.6)
# The hard case: a thick wall that shortens strongly and moves through the plane, under tags that fade fast
# and are squeezed to near the pixel size.
HARD_CASES = (6, 16, 18, 21)
FIELD_OF_VIEW_MM = 200.0


@dataclass(frozen=True, eq=False)
class Case:
    """A phantom, and what it stands for."""

    name: str
    diagnosis: str
    hard: bool
    phantom: Scan


def draw_case(cine: CineSlice, diagnosis: str, hard: bool, rng: np.random.Generator) -> Scan:
    """Image one slice of anatomy, with motion that suits the diagnosis."""
    shortening, systole_ms = rng.uniform(*SHORTENING[diagnosis]), rng.uniform(290, 380)
    infarct = Infarct(rng.uniform(0, 2 * np.pi), rng.uniform(1.1, 2.0), rng.uniform(0.8, 1.1))
    beat = Beat(
        shortening=shortening,
        long_shortening=rng.uniform(0.65, 0.9) * shortening,
        rotation_deg=rng.normal(2.5, 1) * shortening / 0.2,
        shear_deg=rng.uniform(-1, 4) * shortening / 0.2,
        shift_mm=(rng.normal(0, 2), rng.normal(0, 2)),
        through_plane_mm=rng.uniform(-1, 1),
        right_squeeze=rng.uniform(0.2, 0.5),
        infarct=infarct if diagnosis == "infarct" else None,
        unevenness=rng.uniform(0.7, 1.3),
        systole_ms=systole_ms,
        cycle_ms=systole_ms * rng.uniform(2.4, 2.9),
        seed=int(rng.integers(2**31)),
    )
    frames = int(rng.integers(16, 26))
    protocol = Protocol(
        tag_spacing_mm=rng.uniform(6, 8),
        tag_angle_deg=float(rng.choice([45, 0, rng.uniform(0, 90)])),
        tag_order=rng.uniform(2, 6),
        tag_flip_deg=rng.uniform(85, 115),
        frames=frames,
        first_frame_ms=rng.uniform(10, 40),
        frame_ms=beat.cycle_ms * rng.uniform(0.75, 0.95) / frames,
        fading_ms=rng.uniform(400, 800),
        recovery=rng.uniform(0.65, 0.95),
        washout_ms=rng.uniform(20, 60),
        blood=rng.uniform(0.9, 1.25),
        fat=rng.uniform(0.9, 1.6),
        resolution=(rng.uniform(0.75, 1), 1.0),
        thickness_mm=rng.uniform(6, 9),
        snr=rng.uniform(16, 35),
        shading=rng.uniform(0.1, 0.6),
        ghosting=0.0,
    )
    pixel_mm = rng.uniform(1.2, 1.5)
    spacing_mm = (pixel_mm, pixel_mm * float(rng.choice([1, 1, 1.3])))
    if hard:
        beat = replace(beat, shortening=0.23, long_shortening=0.19, through_plane_mm=1.5)
        protocol = replace(protocol, tag_spacing_mm=6.0, fading_ms=320.0, snr=18.0, thickness_mm=9.0)
        spacing_mm = (1.5, 1.5)
    columns, rows = (2 * round(FIELD_OF_VIEW_MM / size / 2) for size in spacing_mm)
    view = View(
        (rows, columns),
        spacing_mm,
        offset_mm=(rng.uniform(-10, 10), rng.uniform(-10, 10)),
        angle_deg=rng.uniform(0, 360),
        mirrored=bool(rng.integers(2)),
    )
    thicken_mm = 3.0 if hard and diagnosis != "hypertrophic" else 0.0
    return scan_plane(*subject_of_slice(cine, beat, rng, thicken_mm=thicken_mm), protocol, view, rng)


def frozen_cases(data: Path) -> Iterator[Case]:
    """The test set, from the reference data folder."""
    for index, path in enumerate(sorted((data / "cine" / "acdc").glob("*_ED.nii.gz"))):
        number = int(path.name[:3])
        diagnosis, hard = DIAGNOSES[(number - 1) // 20], index in HARD_CASES
        cine = min(acdc_slices(path), key=lambda cine: abs(cine.level - LEVELS[index % len(LEVELS)]))
        phantom = draw_case(cine, diagnosis, hard, np.random.default_rng([SEED, number]))
        yield Case(path.name[:3], diagnosis, hard, phantom)


def acdc_slices(path: Path) -> list[CineSlice]:
    """The slices of one ACDC image that show a closed ring, from base to apex."""
    return [cine for cine in acdc_stack(path) if cine.closed]


def acdc_stack(path: Path) -> list[CineSlice]:
    """All slices of one ACDC image, from base to apex."""
    image = nib.load(path)
    masks = np.asarray(nib.load(path.with_name(path.name.replace(".nii", "_seg.nii"))).dataobj).T
    labels = np.select([masks == 3, masks == 2], [Label.CAVITY, Label.MYOCARDIUM]).astype(np.uint8)
    x_mm, y_mm = map(float, image.header.get_zooms()[:2])
    return cine_slices(image.get_fdata(dtype=np.float32).T, labels, (x_mm, y_mm), masks == 1)
