import numpy as np
import pytest
import shapely

from myotag.mrf import SOLVERS
from myotag.segmentation.energy import Energy, Guide, Weights
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.mixture import Mixture
from myotag.segmentation.search import FROM_AFAR, FROM_DETECTION, FROM_NEIGHBOUR, search
from myotag.segmentation.shape.control_points import APEX, ARCH, BETWEEN, ENDS, wall_through
from myotag.segmentation.shape.prior import ShapePrior, distances, scales
from myotag.segmentation.validity import is_valid
from tests.segmentation.scenes import arch, turned_window, wall_evidence

WEAK = Weights(boundary=0.0, within=0.1, between=0.01)
START, WINDOW = arch(), turned_window()


@pytest.fixture(scope="module")
def prior():
    """Gaussians about the start's own distances."""
    first = np.unique(ARCH.groups, return_index=True)[1]
    means = (distances(START.points) / scales(START.points)[ARCH.kinds])[first]
    spreads = np.where(ARCH.kinds[first] == BETWEEN, 5.0, 0.1)
    pairs = zip(means, spreads, strict=True)
    return ShapePrior(
        tuple(Mixture(np.ones(1), np.array([[m]]), np.array([[[s * s]]])) for m, s in pairs), ARCH
    )


def random_evidence(seed):
    coarse = np.random.default_rng(seed).normal(0, 4, (3, 12, 10))
    return Evidence(WINDOW, np.kron(coarse, np.ones((8, 8))).astype(np.float32))


def polygons(wall):
    return shapely.Polygon(wall.endocardium), shapely.Polygon(np.r_[wall.epicardium, wall.endocardium[::-1]])


def test_the_regional_term_is_exact_over_the_cavity_and_the_wall(prior):
    rng = np.random.default_rng(0)
    evidence, candidates = random_evidence(0), START.points[:, None] + rng.uniform(-1, 1, (42, 8, 2))
    labels = rng.integers(8, size=42)
    cavity, wall = polygons(wall_through(WINDOW.to_pixels(candidates[np.arange(42), labels])))
    y, x = np.indices(WINDOW.shape)
    pixels = shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5)
    covered = shapely.area(pixels & cavity), shapely.area(pixels & (cavity | wall))

    model = Energy(evidence, prior, Weights(0, 0, 0)).model(candidates)
    assert model.energy(labels) == pytest.approx((covered * evidence.log_ratios).sum(), abs=0.1)


def test_mirror_images_share_their_prior():
    lengths = distances(START.points)
    assert ARCH.groups.max() + 1 == 441
    assert max(np.ptp(lengths[group == ARCH.groups]) for group in range(441)) < 1e-6


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_search_finds_the_borders_and_the_hinges(prior, solver):
    truth = arch(width_mm=20, length_mm=78, thickness_mm=11)
    found = search(
        Energy(wall_evidence(truth, WINDOW), prior, WEAK), START, FROM_DETECTION, solver=SOLVERS[solver]
    )
    ours, theirs = polygons(found)[1], polygons(truth)[1]
    assert not found.closed
    assert (ours & theirs).area / (ours | theirs).area > 0.92
    assert np.abs(found.points[ENDS] - truth.points[ENDS]).max() < 1.5


@pytest.mark.parametrize("seed", range(6))
def test_an_open_wall_stays_simple_even_without_a_prior(prior, seed):
    found = search(Energy(random_evidence(seed), prior, Weights(0, 0, 0)), START, FROM_AFAR)
    cavity, wall = polygons(found)
    assert np.abs(found.points - START.points).max() > 3
    assert cavity.is_valid
    assert wall.is_valid


def test_crossed_reversed_and_swapped_borders_are_invalid():
    crossed = START.points.copy()
    crossed[APEX] += 2 * (START.epicardium[APEX] - crossed[APEX])
    assert is_valid(START.points)
    assert not is_valid(crossed)
    assert not is_valid(np.r_[START.endocardium[::-1], START.epicardium[::-1]])
    assert not is_valid(np.r_[START.epicardium, START.endocardium])


def test_a_pin_stays_and_a_guide_keeps_a_hinge_from_sliding(prior):
    evidence = wall_evidence(arch(length_mm=77), WINDOW)
    free, guided = (
        search(Energy(evidence, prior, WEAK, guide), START, FROM_NEIGHBOUR, pinned=np.arange(42) == 0)
        for guide in (None, Guide.towards(START, 3.0))
    )
    moves = [np.linalg.norm(each.endocardium[-1] - START.endocardium[-1]) for each in (free, guided)]
    assert np.array_equal(free.points[0], START.points[0])
    assert moves[0] > 2.5
    assert moves[1] < 1.5
