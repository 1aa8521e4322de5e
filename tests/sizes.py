"""Hearts of other sizes: an adult, imaged with pixels and tags in proportion, then shrunk or grown."""

from dataclasses import dataclass, replace

from myotag import Study
from myotag.simulation import Protocol, View, simulate_study

ADULT_MM, ADULT_BEAT_MS, FIELD_MM = 64.0, 900.0, 170.0


@dataclass(frozen=True)
class Heart:
    diameter_mm: float
    pixel_mm: float
    tags_mm: float
    beat_ms: float


HEARTS = {
    "mouse": Heart(6, 0.1, 0.6, 110),
    "mouse, coarse": Heart(6, 0.2, 1.0, 120),
    "rat": Heart(12, 0.3, 1.0, 170),
    "rat, fine": Heart(12, 0.15, 0.8, 170),
    "infant": Heart(28, 1.0, 5.0, 450),
    "child": Heart(42, 1.3, 6.0, 650),
    "giant": Heart(125, 1.5, 7.0, 900),
}


def sized(heart, seed, frames=18):
    """The study, and the adult phantom whose labels and strain it has."""
    factor = heart.diameter_mm / ADULT_MM
    pixel_mm = heart.pixel_mm / factor
    protocol = Protocol(tag_spacing_mm=heart.tags_mm / factor, frames=frames, frame_ms=720 / frames)
    view = View((2 * round(FIELD_MM / pixel_mm / 2),) * 2, (pixel_mm, pixel_mm))
    (phantom,) = simulate_study(seed, slices=1, protocol=protocol, view=view).phantoms
    cine = phantom.slice.scaled(factor)
    return Study((replace(cine, times_ms=cine.times_ms * heart.beat_ms / ADULT_BEAT_MS),)), phantom
