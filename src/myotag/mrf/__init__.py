"""Pairwise Markov random fields and their solvers. Nothing here knows of hearts."""

from myotag.core.errors import InputError
from myotag.mrf.message_passing import trws
from myotag.mrf.model import FORBIDDEN, PairwiseModel, Solution, Solver
from myotag.mrf.primal_dual import fastpd

SOLVERS: dict[str, Solver] = {"trws": trws, "fastpd": fastpd}

__all__ = ["FORBIDDEN", "SOLVERS", "PairwiseModel", "Solution", "Solver", "fastpd", "solver_named", "trws"]


def solver_named(name: str) -> Solver:
    """The solver that a user asked for."""
    if name not in SOLVERS:
        raise InputError(f"There is no solver {name}. Give {' or '.join(SOLVERS)}.")
    return SOLVERS[name]
