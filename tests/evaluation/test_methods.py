from functools import cache

import numpy as np
import pytest

from myotag.core.polygons import spokes
from myotag.core.wall import Wall
from myotag.evaluation.active_shapes import fit_shape_model
from myotag.evaluation.methods import ABLATIONS, METHODS, Learned
from myotag.evaluation.voronoi import VoronoiEnergy
from myotag.segmentation.energy import Energy, Weights
from myotag.segmentation.model import load_model
from myotag.segmentation.shape.control_points import circles
from myotag.segmentation.spokes import spoke_radii
from tests.segmentation.scenes import CENTER, ring_evidence

ALL_METHODS = {**METHODS, **ABLATIONS}


def oval(ratio, stretch, angle=0.0):
    inner, outer = (1 + stretch * (spokes(count) @ [np.cos(angle), np.sin(angle)]) ** 2 for count in (16, 24))
    return Wall.from_radii(CENTER, 30 * ratio * inner, 30 * outer)


@cache
def shapes():
    rng = np.random.default_rng(0)
    return fit_shape_model([oval(rng.uniform(0.4, 0.8), rng.uniform(0, 0.5)) for _ in range(30)])


@pytest.mark.parametrize("name", ALL_METHODS)
def test_each_method_finds_a_clear_ring(name):
    start = circles(CENTER + np.array([3, -2]), 20, 30)
    found = ALL_METHODS[name](Learned(load_model("paper"), shapes()), ring_evidence(17, 28), start)
    assert spoke_radii(found, CENTER).mean(axis=1) == pytest.approx([17, 28], abs=1.2)
    assert found.center == pytest.approx(CENTER, abs=1)


def test_the_shape_model_keeps_a_known_shape_at_any_angle_place_and_size_and_drops_a_spike():
    known = 1.4 * oval(0.6, 0.12, angle=1.0).points + 17
    spiked = known.copy()
    spiked[20] += 10
    assert shapes().nearest(known) == pytest.approx(known, abs=0.3)
    assert np.abs(shapes().nearest(spiked) - known).max() < 10 / 4


def test_voronoi_cells_price_a_small_move_about_as_the_exact_term_does_but_with_no_pairs():
    start = circles(CENTER, 20, 30).points
    candidates = np.stack([start, CENTER + 0.98 * (start - CENTER)], axis=1)
    evidence, prior = ring_evidence(14, 24), load_model("paper").prior
    exact, cells = (
        kind(evidence, prior, Weights(0, 0, 0)).model(candidates) for kind in (Energy, VoronoiEnergy)
    )
    gains = [model.energy(np.ones(40, int)) - model.energy(np.zeros(40, int)) for model in (exact, cells)]
    assert gains[0] < -100
    assert not cells.tables.any()
    assert gains[1] == pytest.approx(gains[0], rel=0.3)
