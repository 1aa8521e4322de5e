from dataclasses import replace

import numpy as np
import pytest

from myotag.core.polygons import area
from myotag.core.study import Slice, Study
from myotag.measures.volumes import measure_volumes
from myotag.segmentation.shape.control_points import circles

RADII = [None, 24, 24, 22, 18, 12, 6, None]
SIZES = (1.0, 0.7, 0.6, 0.9)


def volumes_of(radii=RADII, step_mm=10.0, base_closed=1.0):
    part = Slice(np.zeros((len(SIZES), 16, 16), np.float32), (1.0, 1.0))
    contours = [
        radius and [circles(np.zeros(2), radius * size, radius + 8) for size in SIZES] for radius in radii
    ]
    shares = [np.ones(len(SIZES)) * (base_closed if index == 1 else 1) for index in range(len(radii))]
    study = replace(Study((part,) * len(radii)), slice_step_mm=step_mm)
    return measure_volumes(study, contours, shares, [0] * len(radii))


def disc_ml(radius):
    return area(circles(np.zeros(2), radius, radius).endocardium) / 100


def test_discs_add_up():
    volumes = volumes_of()
    assert volumes.end_diastolic_ml == pytest.approx(sum(map(disc_ml, RADII[1:-1])))
    assert volumes.ejection_fraction == pytest.approx(1 - 0.6**2)
    assert volumes.mass_g == pytest.approx(
        1.05 * np.pi * sum(16 * r + 64 for r in RADII[1:-1]) / 100, rel=0.02
    )
    assert volumes_of(RADII[::-1]).end_diastolic_ml == pytest.approx(volumes.end_diastolic_ml)


def test_an_open_basal_ring_counts_only_while_it_is_mostly_closed():
    whole = volumes_of().end_diastolic_ml
    assert volumes_of(base_closed=0.7).end_diastolic_ml == pytest.approx(whole)
    assert volumes_of(base_closed=0.3).end_diastolic_ml == pytest.approx(whole - disc_ml(24))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"radii": [None, 24, 20, 10, None]}, "at least 5"),
        ({"radii": RADII[1:]}, "mitral valve"),
        ({"radii": RADII[:-1]}, "tip"),
        ({"radii": [None, 24, 24, 23, 22, 21, None, None]}, "tip"),
        ({"radii": [None, 24, 24, None, 22, 18, 12, 6, None]}, "gaps"),
        ({"step_mm": 16.0}, "gaps"),
        ({"step_mm": None}, "distance between slices"),
    ],
)
def test_a_stack_that_does_not_cover_the_ventricle_gives_no_volumes(settings, reason):
    assert reason in volumes_of(**settings)
