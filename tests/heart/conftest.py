import pytest

from myotag.heart import fit_heart, measure_heart
from myotag.simulation import Beat, Build, Protocol, draw_subject, scan_subject
from myotag.simulation import View as Field
from tests.heart.views import true_views


@pytest.fixture(scope="session")
def exam():
    """Five short-axis and three long-axis views of a healthy heart, in breath-holds that differ."""
    beat = Beat(shortening=0.19, long_shortening=0.15, twist_deg=14)
    return scan_subject(
        draw_subject(3, build=Build.NORMAL, beat=beat),
        slices=[0.15, 0.3, 0.45, 0.6, 0.75],
        long_axis=3,
        protocol=Protocol(frames=10, frame_ms=60),
        view=Field((96, 96), (1.5, 1.5)),
        breathing_mm=2,
        rate_spread=0.04,
    )


@pytest.fixture(scope="session")
def views(exam):
    return true_views(exam)


@pytest.fixture(scope="session")
def heart(views):
    return fit_heart(views)


@pytest.fixture(scope="session")
def strain(heart):
    return measure_heart(heart)
