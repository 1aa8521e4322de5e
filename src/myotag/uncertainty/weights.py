"""A standard deviation from its sources. Each is a term that the scan gives, times a fitted weight.

`python -m benchmarks.trust fit` writes weights.json, which has a row of weights for each kind of error.
"""

import json
from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from myotag.core.arrays import Floats

Terms = Mapping[str, Floats | float]

WEIGHTS: dict[str, dict[str, float]] = json.loads(files(__package__).joinpath("weights.json").read_bytes())


def deviation(row: str, terms: Terms) -> Floats:
    """The root of the sum of the weighted terms' squares."""
    return np.sqrt(sum((WEIGHTS[row][name] * term) ** 2 for name, term in terms.items()))
