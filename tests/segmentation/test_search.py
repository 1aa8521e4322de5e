import numpy as np
import pytest
import shapely

from myotag.mrf import SOLVERS
from myotag.segmentation.energy import Energy, Guide, Weights
from myotag.segmentation.evidence.window import SIZE, STEP_MM
from myotag.segmentation.model import load_model
from myotag.segmentation.search import FROM_AFAR, FROM_NEIGHBOUR, search
from myotag.segmentation.shape.control_points import BETWEEN, RING, circles
from myotag.segmentation.shape.prior import distances, scales
from myotag.segmentation.validity import is_valid
from tests.segmentation.scenes import CENTER, WINDOW, random_evidence, ring_evidence

WEAK = Weights(boundary=0.0, within=0.1, between=0.01)
START = circles(CENTER, 20, 30)


@pytest.fixture(scope="module")
def prior():
    return load_model("paper").prior


def radii(contours):
    return [np.linalg.norm(line - CENTER, axis=1) for line in (contours.endocardium, contours.epicardium)]


def test_the_tables_add_up_to_the_papers_energy(prior):
    rng = np.random.default_rng(0)
    evidence, candidates = random_evidence(0), START.points[:, None] + rng.uniform(-1, 1, (40, 8, 2))
    labels = rng.integers(8, size=40)
    points = candidates[np.arange(40), labels]

    y, x = STEP_MM * np.indices((SIZE, SIZE)) + WINDOW.origin_mm[::-1, None, None]
    pixels = shapely.box(x - STEP_MM / 2, y - STEP_MM / 2, x + STEP_MM / 2, y + STEP_MM / 2)
    expected = 0.0
    for line, ratios, costs in zip(
        np.split(points, [16]), evidence.log_ratios, evidence.boundary_costs, strict=True
    ):
        expected += (shapely.area(pixels & shapely.Polygon(line)) * ratios).sum() / STEP_MM**2
        expected += 2 * (shapely.length(pixels & shapely.LinearRing(line)) * costs).sum() / STEP_MM
    for group, kind, length in zip(
        RING.groups, RING.kinds, distances(points) / scales(candidates[:, 0])[RING.kinds], strict=True
    ):
        expected -= (0.5 if kind == BETWEEN else 1.5) * prior.mixtures[group].log_density(
            np.array([[length]])
        )[0]

    model = Energy(evidence, prior, Weights(2.0, 1.5, 0.5)).model(candidates)
    assert model.energy(labels) == pytest.approx(expected, abs=3)  # The prior is looked up in bins.


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("inner", "outer"), [(5, 14), (22, 31), (36, 43)])
def test_one_start_reaches_an_apex_and_a_dilated_base(prior, solver, inner, outer):
    energy = Energy(ring_evidence(inner, outer), prior, WEAK)
    found = radii(
        search(energy, START.through(START.points + np.array([4.0, -3.0])), FROM_AFAR, solver=SOLVERS[solver])
    )
    assert found[0] == pytest.approx(inner, abs=1.2)
    assert found[1] == pytest.approx(outer, abs=1.2)


@pytest.mark.parametrize("seed", range(8))
def test_contours_stay_simple_and_nested_even_without_a_prior(prior, seed):
    found = search(Energy(random_evidence(seed), prior, Weights(0, 0, 0)), START, FROM_AFAR)
    cavity, heart = shapely.Polygon(found.endocardium), shapely.Polygon(found.epicardium)
    assert np.abs(found.points - START.points).max() > 5
    assert cavity.is_valid
    assert heart.is_valid
    assert heart.contains_properly(cavity)


def test_crossed_reversed_and_twice_wound_contours_are_invalid():
    crossed = START.points.copy()
    crossed[3] = CENTER + 1.6 * (crossed[3] - CENTER)
    twice = np.concatenate([START.endocardium[np.arange(0, 32, 2) % 16], START.epicardium])
    assert is_valid(START.points)
    assert not is_valid(crossed)
    assert not is_valid(twice)
    assert not is_valid(np.concatenate([START.endocardium[::-1], START.epicardium]))


def test_a_pinned_point_stays_while_the_rest_move(prior):
    energy = Energy(ring_evidence(17, 27), prior, WEAK)
    found = search(energy, START, FROM_NEIGHBOUR, pinned=np.arange(40) == 0)
    assert np.array_equal(found.points[0], START.points[0])
    assert radii(found)[0][8] == pytest.approx(17, abs=0.8)


def test_a_guide_draws_contours_part_of_the_way(prior):
    energy = Energy(ring_evidence(17, 30), prior, WEAK, Guide.towards(START, 0.5))
    assert 17.8 < radii(search(energy, START, FROM_NEIGHBOUR))[0].mean() < 19.6
