import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.uai import read_uai
from myotag.mrf import FORBIDDEN, PairwiseModel, trws
from tests.mrf import naive


@given(naive.generators, st.sampled_from([(12, 2), (8, 4), (5, 8), (4, 17)]), naive.precisions)
def test_trees_are_solved_exactly(rng, shape, precision):
    nodes, labels = shape
    names = rng.permutation(nodes)
    edges = np.sort(names[[[rng.integers(child), child] for child in range(1, nodes)]], axis=1)
    model = naive.random_model(rng, edges, nodes, labels, precision)
    solution = trws(model)
    assert solution.energy == pytest.approx(naive.optimum(model))
    assert solution.lower_bound == pytest.approx(solution.energy, abs=1e-4)


@given(naive.dense_models(), st.sampled_from([1, 3, 1000]))
def test_the_optimum_lies_between_bound_and_energy(model, iterations):
    solution = trws(model, iterations=iterations)
    best = naive.optimum(model)
    assert solution.lower_bound - 1e-5 <= best <= solution.energy + 1e-9


@given(naive.dense_models(), st.integers(1, 4))
def test_the_bound_equals_that_of_a_plain_implementation(model, iterations):
    expected = naive.trws_bound(model, iterations)
    assert trws(model, iterations=iterations).lower_bound == pytest.approx(expected, abs=1e-4)


@given(naive.dense_models())
def test_more_iterations_worsen_neither_bound_nor_energy(model):
    solutions = [trws(model, iterations=count) for count in range(1, 9)]
    assert np.diff([solution.lower_bound for solution in solutions]).min() >= -1e-5
    assert np.diff([solution.energy for solution in solutions]).max() <= 0


def test_a_stalled_bound_ends_the_search_with_the_gap_open():
    triangle = PairwiseModel(np.zeros((3, 2)), naive.complete_graph(3), [np.eye(2)] * 3)
    solution = trws(triangle, iterations=10**15)
    assert (solution.lower_bound, solution.energy) == (0, 1)


def test_float32_stays_accurate_beside_forbidden_costs():
    drawn = naive.random_model(np.random.default_rng(0), naive.complete_graph(40), 40, 16, forbidden=0.05)
    unary, tables = 1e3 * drawn.unary, np.minimum(1e2 * drawn.tables, FORBIDDEN).astype(np.float32)
    unary[::2, 11:] = FORBIDDEN
    single = trws(PairwiseModel(unary, drawn.edges, tables), iterations=5)
    double = trws(PairwiseModel(unary, drawn.edges, tables.astype(float)), iterations=5)
    assert single.labels.any()
    assert single.labels.tolist() == double.labels.tolist()
    assert single.lower_bound == pytest.approx(double.lower_bound, rel=1e-6)


def test_published_models_are_solved_wherever_the_relaxation_is_tight(data):
    tight = 0
    for known in csv.DictReader((data / "mrf/optima.csv").read_text().splitlines()):
        solution = trws(read_uai(data / "mrf" / known["file"]))
        best = float(known["best_energy"])
        assert solution.lower_bound <= best + 1e-6, known["file"]
        if best - float(known["opengm_trws_bound"]) < 1e-5:
            assert solution.energy == pytest.approx(best, abs=1e-6), known["file"]
            tight += 1
    assert tight == 12
