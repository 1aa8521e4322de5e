"""The text format of the UAI inference competitions."""

from itertools import islice
from pathlib import Path

import numpy as np

from myotag.mrf.model import FORBIDDEN, PairwiseModel


def read_uai(path: Path) -> PairwiseModel:
    """A network of factors f on one or two variables, as float64 costs -ln f. A zero is `FORBIDDEN`."""
    numbers = iter(path.read_text().split()[1:])

    def counted_integers() -> list[int]:
        return [int(word) for word in islice(numbers, int(next(numbers)))]

    sizes = counted_integers()
    scopes = [counted_integers() for _ in range(int(next(numbers)))]
    if any(len(scope) not in (1, 2) for scope in scopes):
        raise ValueError(f"{path.name} is not pairwise: every factor must have one or two variables")
    pairs = sorted({tuple(sorted(scope)) for scope in scopes if len(scope) == 2})
    unary = np.where(np.arange(max(sizes)) < np.array(sizes)[:, None], 0.0, FORBIDDEN)
    tables = np.zeros((len(pairs), max(sizes), max(sizes)))
    costs_on = dict(zip(pairs, tables, strict=True)) | {(node,): row for node, row in enumerate(unary)}
    for scope in scopes:
        shape = [sizes[node] for node in scope]
        factor = np.array(list(islice(numbers, int(next(numbers)))), float).reshape(shape)
        with np.errstate(divide="ignore"):
            costs = np.minimum(-np.log(factor), FORBIDDEN).transpose(np.argsort(scope))
        costs_on[tuple(sorted(scope))][tuple(map(slice, costs.shape))] += costs
    return PairwiseModel(unary, np.array(pairs, np.int32).reshape(-1, 2), tables)
