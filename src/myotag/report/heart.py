"""What the viewer shows of the fitted heart: its mid-wall in 3D, among the views' planes."""

import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.reasons import Reason
from myotag.core.study import Slice
from myotag.export.documents import Document, rounded
from myotag.heart import Heart, heart_mesh
from myotag.measures.strain import MIN_CONFIDENCE
from myotag.result import Result

# Every second point around is enough on a screen.
STRIDE = 2
# A plane is drawn as a square around its wall, this many times the heart's length.
PLANE_SIDE = 1.1


def heart_scene(result: Result) -> Document | None:
    """Positions are about the heart's middle, with z towards the base, in hundredths of its length."""
    if isinstance(heart := result.heart, Reason):
        return None
    mesh = heart_mesh(heart, result.options.strain, depths=1)
    strain = mesh.strain.at(depth=0)
    return {
        "points": rounded(_upright(heart, mesh.positions[:, ::STRIDE, :, 0]), 1),
        "values": {
            name: hundredths(_cell_means(strain.at(measure=name).values))
            for name in strain.labels("measure")
            if np.isfinite(strain.at(measure=name).values).any()
        },
        "trusted": (_cell_means(mesh.confidence) >= MIN_CONFIDENCE).astype(np.uint8, order="C"),
        "planes": [
            rounded(_upright(heart, _square(cine, view.wall.center, heart.length_mm) + shift), 1)
            for cine, view, shift in zip(result.study.views, result.views, heart.shifts_mm, strict=True)
            if view.wall and cine.plane
        ],
    }


def hundredths(values: Floats) -> NDArray[np.int16]:
    """Values that only pick colours. JSON has whole numbers shorter and sooner."""
    return np.rint(100 * np.nan_to_num(values).clip(-300, 300)).astype(np.int16, order="C")


def _upright(heart: Heart, points: Floats) -> Floats:
    local = (points - (heart.base_mm + heart.apex_mm) / 2) @ heart.basis.axes.T
    # Half a turn about x, because the heart's own z runs towards the apex.
    return local * [1, -1, -1] * (100 / heart.length_mm)


def _square(cine: Slice, center_mm: Floats, length_mm: float) -> Floats:
    assert cine.plane is not None
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (PLANE_SIDE * length_mm / 2)
    return cine.plane.to_patient(center_mm + corners)


def _cell_means(nodes: Floats) -> Floats:
    """From shape (frames, around, along), at each drawn cell's middle."""
    between = nodes[:, STRIDE // 2 :: STRIDE]
    return (between[..., 1:] + between[..., :-1]) / 2
