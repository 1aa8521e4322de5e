"""From a slice and a centre to each frame's evidence."""

from collections.abc import Sequence

import numpy as np

from myotag.core.arrays import Floats, Images
from myotag.core.polygons import headings
from myotag.core.study import Slice
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.sources import Network, Source
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window
from myotag.tags import TagPattern

# Brightness is weighed most at this distance from the centre, where the right ventricle, lung and liver lie.
SURROUNDINGS_MM = 30.0
# A short sequence is shown in several of a square's eight symmetries, for about this many passes.
LEAST_PASSES = 8

_GRID_PX = np.stack(np.meshgrid(np.arange(SIZE), np.arange(SIZE)), axis=-1).astype(np.float64)
_CORNERS_PX = _GRID_PX[:: SIZE - 1, :: SIZE - 1].reshape(-1, 2)
_PLACES = (_GRID_PX.reshape(-1, 2) - (SIZE - 1) / 2) @ [1, 1j] * (STEP_MM / SURROUNDINGS_MM)
_HARMONICS = (_PLACES ** np.array([[1], [2]]) * np.exp(-(np.abs(_PLACES) ** 4) / 3)).astype(np.complex64)


def observe(
    cine: Slice,
    tags: TagPattern | None,
    source: Source,
    center_mm: Floats,
    frames: Sequence[int] | None = None,
) -> list[Evidence]:
    """Evidence on the window around a point, for some frames or all."""
    chosen = list(range(len(cine.frames)) if frames is None else frames)
    # Mixtures read features along the tags, in the image's own axes.
    window, mirrored = (
        upright(cine, center_mm) if isinstance(source, Network) else (Window.around(center_mm), False)
    )
    images = window.cut(cine.magnitudes, cine.spacing_mm)
    if isinstance(source, Network):
        maps = _in_symmetries(source, images, chosen, mirrored=mirrored)
    else:
        maps = source.log_likelihoods(images, tags, chosen)
    # Outside the image all classes are equally likely (Xiang et al., Eq. 14).
    if cine.share_outside(window.to_image(_CORNERS_PX)):
        pixels = window.to_image(_GRID_PX) / cine.spacing_mm + 0.5
        maps[:, :3, ((pixels < 0) | (pixels > cine.frames.shape[:0:-1])).any(axis=2)] = 0
    return [Evidence(window, frame_maps) for frame_maps in maps]


def upright(cine: Slice, center_mm: Floats) -> tuple[Window, bool]:
    """A window that is turned by the anatomy and not by the image, and whether to mirror it.

    A network's answer varies a little as its input turns. So x points to the brighter side of the
    surroundings, and their second harmonic leans towards y, however the image was turned or mirrored.
    """
    mean = Window.around(center_mm).cut(cine.mean_magnitude[None], cine.spacing_mm)
    first, second = (_HARMONICS * np.sqrt(mean.ravel())).sum(axis=1)
    turn = headings(np.angle(first) + np.array([0, np.pi / 2])).T
    return Window.around(center_mm, turn=turn), bool((second * first.conjugate() ** 2).imag < 0)


def _in_symmetries(network: Network, images: Images, chosen: list[int], *, mirrored: bool) -> Images:
    """The mean of a network's logits over the first few symmetries of the square."""
    passes = []
    for symmetry in range(max(1, LEAST_PASSES // len(images))):
        flip = np.s_[..., :: -1 if mirrored != bool(symmetry & 2) else 1, :: -1 if symmetry & 1 else 1]
        axes = (-1, -2) if symmetry & 4 else (-1, -1)
        logits = network.log_likelihoods(np.ascontiguousarray(images[flip].swapaxes(*axes)), None, chosen)
        passes.append(logits.swapaxes(*axes)[flip])
    return np.ascontiguousarray(passes[0] if len(passes) == 1 else np.mean(passes, axis=0))
