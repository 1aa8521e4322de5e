import numpy as np
import pytest

from benchmarks.uai import read_uai
from myotag.mrf import FORBIDDEN


def test_factors_become_costs_whatever_their_order_and_size(tmp_path):
    path = tmp_path / "pair.uai"
    path.write_text("MARKOV 2  2 3  3  1 0  2 1 0  2 0 1  2 .5 1  6 1 2 3 4 5 6  6 1 1 0 1 1 7")
    model = read_uai(path)
    assert model.energy([0, 1]) == pytest.approx(-np.log(0.5 * 3))
    assert model.energy([1, 2]) == pytest.approx(-np.log(6 * 7))
    assert model.energy([0, 2]) == pytest.approx(FORBIDDEN, abs=10)
    assert model.energy([2, 0]) == FORBIDDEN


def test_a_factor_of_three_variables_is_refused(tmp_path):
    path = tmp_path / "triple.uai"
    path.write_text("MARKOV 3  1 1 1  1  3 0 1 2  1 1")
    with pytest.raises(ValueError, match="not pairwise"):
        read_uai(path)
