from dataclasses import replace

import numpy as np
import pytest

from myotag.measures import SegmentLayout, measure_strain, measure_twist
from tests.measures.motions import BEAT, TIMES_MS, beating, between_frames
from tests.motion.rings import WALL

BASE = SegmentLayout(seen_from_apex=False, order=0, depth_mm=0.0)
MIDDLE, APEX = replace(BASE, order=1, depth_mm=25.0), replace(BASE, order=2, depth_mm=50.0)


def turning(degrees, times_ms=TIMES_MS, **options):
    return measure_strain(beating(degrees, **options), WALL, times_ms, BASE)


def test_twist_is_apical_minus_basal_rotation_in_either_slice_order():
    twist = measure_twist([turning(9), None, turning(2), turning(-3)], [APEX, None, MIDDLE, BASE])
    assert (twist.basal_slice, twist.apical_slice) == (3, 0)
    assert (twist.peak_deg, twist.end_systolic_deg) == pytest.approx(
        [12 * between_frames(BEAT).max()] * 2, abs=0.05
    )
    assert twist.torsion_deg_per_cm == pytest.approx(2.4 * BEAT, abs=0.02)


def test_slices_with_different_frames_are_matched_by_time():
    times_ms = np.arange(10.0, 600, 50)
    apex = turning(9, times_ms, beat=np.interp(times_ms, TIMES_MS, BEAT))
    twist = measure_twist([turning(-3), apex], [BASE, APEX])
    assert twist.trusted.tolist() == (times_ms[-1] >= TIMES_MS).tolist()
    assert twist.twist_deg[twist.trusted] == pytest.approx(12 * BEAT[twist.trusted], abs=0.05)


def test_a_slice_that_was_lost_in_systole_is_passed_over():
    apex = turning(9, quality=(np.arange(len(BEAT)) < 3)[:, None])
    assert measure_twist([turning(-3), turning(2), apex], [BASE, MIDDLE, APEX]).apical_slice == 1


@pytest.mark.parametrize("unknown", ["seen_from_apex", "order"])
def test_there_is_no_twist_while_its_sign_is_unknown(unknown):
    layouts = [replace(layout, **{unknown: None}) for layout in (BASE, APEX)]
    assert measure_twist([turning(-3), turning(9)], layouts) is None
