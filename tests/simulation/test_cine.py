import numpy as np
import pytest

from myotag.core.wall import Wall
from myotag.simulation import Beat, Protocol, Tagging, View, scan_plane, scan_subject, simulate_study
from myotag.simulation.cine_stack import labelled_stack, subject_of_slice, subject_of_stack
from tests.studies import wall_dice

BRIGHT_BLOOD = Protocol(Tagging.NONE, frames=1, first_frame_ms=5, blood=3, fat=1, washout_ms=1e-3, shading=0)
TAGGED = Protocol(frames=2, first_frame_ms=5, frame_ms=325)
VIEW = View((96, 96))


@pytest.fixture(scope="module")
def untagged():
    return simulate_study(1, slices=11, protocol=BRIGHT_BLOOD, view=VIEW)


def stack_of(exam):
    return labelled_stack(exam.study, [scan.labels for scan in exam.phantoms])


def centred_dice(scan, source):
    """Of the first frame's walls, as the simulator puts each ring's middle on the long axis."""
    walls = scan.contours(0), source.contours(0)
    moved = (
        Wall(*(line - wall.center + 67 for line in (wall.endocardium, wall.epicardium))) for wall in walls
    )
    return wall_dice(*(wall.labels(VIEW.shape, VIEW.spacing_mm) for wall in moved))


def test_a_labelled_image_gives_its_wall_and_its_right_ventricle(untagged):
    rng, source = np.random.default_rng(0), untagged.phantoms[5]
    scan = scan_plane(*subject_of_slice(stack_of(untagged)[0][5], Beat(), rng), TAGGED, VIEW, rng)
    assert scan.closed_ring
    assert centred_dice(scan, source) > 0.88
    assert np.linalg.norm(scan.insertion_point(0) - source.insertion_point(0)) < 12


def test_a_labelled_stack_gives_a_whole_ventricle_that_beats(untagged):
    subject, levels = subject_of_stack(*stack_of(untagged), Beat(), np.random.default_rng(0))
    exam = scan_subject(subject, slices=levels[3:8:2], long_axis=1, protocol=TAGGED, view=VIEW)
    for scan, source in zip(exam.phantoms, untagged.phantoms[3:8:2], strict=True):
        assert centred_dice(scan, source) > 0.88
    assert exam.truth.measures["edv_ml"] == pytest.approx(untagged.truth.measures["edv_ml"], rel=0.15)
    assert exam.long_axis[0].peak_ell == pytest.approx(-0.14, abs=0.02)
