from dataclasses import replace

import numpy as np
import pytest

from myotag.core.reasons import Reason
from myotag.core.study import Study
from myotag.pipeline import measure
from myotag.segmentation.shape.control_points import circles
from myotag.segmentation.walls import Segmentation
from myotag.view_result import SliceResult
from tests.studies import analyzed


def with_slice(index, **changes):
    slices = list(analyzed().slices)
    slices[index] = replace(slices[index], segmentation=replace(slices[index].segmentation, **changes))
    return measure(replace(analyzed(), slices=tuple(slices)))


def test_a_wide_open_ring_gets_no_strain():
    found = with_slice(0, closed_shares=np.full(10, 0.5)).slices[0]
    assert found.peak_ecc is None
    assert found.reasons[0].code == "open-ring"


def test_twist_is_not_taken_from_the_middle_when_the_base_is_doubtful():
    assert analyzed().twist is not None
    assert with_slice(0, reasons=(Reason("off-axis", "Uncertain."),)).twist is None


def test_a_basal_ring_that_loses_its_tags_in_systole_is_atrium():
    def volumes(basal_quality):
        middle, sizes = analyzed().slices[1], 1 - 0.3 * np.sin(np.linspace(0, np.pi, 10))
        slices = [SliceResult(None)]
        for radius in (24, 24, 22, 18, 12, 6):
            basal = len(slices) == 1
            quality = np.ones_like(middle.motion.quality) * np.atleast_3d(basal_quality if basal else 1)
            contours = tuple(circles(np.zeros(2), radius * size, radius + 8) for size in sizes)
            shares = np.full(10, 0.85 if basal else 1.0)
            slices.append(
                SliceResult(
                    None,
                    Segmentation(contours, closed_shares=shares),
                    motion=replace(middle.motion, quality=quality),
                )
            )
        study = Study((replace(analyzed().study.slices[1], plane=None),) * 8, slice_step_mm=10.0)
        return measure(
            replace(analyzed(), analyzed=False, study=study, slices=(*slices, SliceResult(None)))
        ).volumes

    kept, lost = volumes(1), volumes(np.abs(np.arange(10) - 4.5)[:, None] > 2)
    assert lost.end_diastolic_ml == kept.end_diastolic_ml
    assert lost.end_systolic_ml / kept.end_systolic_ml == pytest.approx(1 - 24**2 / 2140)
