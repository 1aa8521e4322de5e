"""The bundled model of open walls."""

from functools import cache

import numpy as np

from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.model import BUNDLED, Model, _Header, _unpack
from myotag.segmentation.shape.control_points import ARCH
from myotag.segmentation.shape.prior import ShapePrior


def long_axis_model(model: Model | None = None) -> Model:
    """What outlines long-axis views for this model."""
    return _bundled()


@cache
def _bundled() -> Model:
    arrays = dict(np.load(BUNDLED / "long-axis.npz"))
    prior = ShapePrior(_unpack("prior", arrays, ARCH.groups.max() + 1, 1), ARCH)
    weights = _Header.model_validate_json(arrays["header"].tobytes()).weights
    return Model(Network(arrays["network"].tobytes()), prior, weights)
