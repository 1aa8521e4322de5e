import numpy as np

from myotag.core.study import Slice, Study
from myotag.segmentation.locate import Detection
from myotag.segmentation.stack import reconcile

STUDY = Study((Slice(np.zeros((1, 16, 16), np.float32), (1.4, 1.4)),) * 5, slice_step_mm=8.0)


def seen(x, sureness=0.95):
    return Detection(np.array([x, 100.0]), {}, sureness)


def centres(detections):
    return [each and each.center_mm[0] for each in detections]


def test_a_ring_off_the_axis_is_marked_if_clear_and_else_dropped_but_a_breath_hold_shift_is_not():
    detections = [seen(60, 0.5), seen(112), seen(101), seen(103), seen(170, 0.99)]
    kept = reconcile(STUDY, detections, lambda index, near: seen(near[0], 0.0))
    assert centres(kept) == [None, 112, 101, 103, 170]
    assert [each.off_axis for each in kept[1:]] == [False, False, False, True]


def test_a_missed_slice_is_looked_at_where_its_neighbour_shows_the_ventricle():
    kept = reconcile(
        STUDY,
        [seen(100), seen(102), None, None, None],
        lambda index, near: seen(near[0] + 1, 0.9 * (index == 2)),
    )
    assert centres(kept) == [100, 102, 103, None, None]


def test_a_clear_ring_off_the_axis_is_dropped_beyond_an_empty_slice():
    detections = [seen(170, 0.99), None, seen(101), seen(103), seen(102)]
    kept = reconcile(STUDY, detections, lambda index, near: seen(near[0], 0.0))
    assert centres(kept) == [None, None, 101, 103, 102]
