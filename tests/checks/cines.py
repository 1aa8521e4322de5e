"""A clean simulated stack to spoil, made once."""

from functools import cache

import numpy as np

from benchmarks.faults import spoiled
from myotag.simulation import Protocol, View, simulate_study
from myotag.tags import find_tags

VIEW = View((112, 112), (1.5, 1.5))


@cache
def stack():
    return simulate_study(2, protocol=Protocol(frames=16, first_frame_ms=25.0, frame_ms=45.0), view=VIEW)


@cache
def faults():
    """By name: the code of each fault's cause, and the middle slice with that fault."""
    base, middle, apex = stack().phantoms
    cine, neighbours = middle.slice, [base.slice, apex.slice]
    drawn = spoiled(cine, find_tags(cine), middle.contours(0), neighbours, np.random.default_rng(0))
    return {name: (code, faulty) for name, code, faulty in drawn}


def codes(reasons):
    return [reason.code for reason in reasons]
