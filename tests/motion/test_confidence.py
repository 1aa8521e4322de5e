from dataclasses import replace

import cv2
import numpy as np
import pytest

from myotag.motion import track
from tests.motion.rings import CENTER, SHAPE, SPACING_MM, TAGS, WALL, TaggedRing

RING = TaggedRing()
MIDDLE = WALL.at(WALL.chart.stations(48), np.zeros(1))[:, 0]
ROWS, COLUMNS = np.indices(SHAPE)
PLACES = COLUMNS * SPACING_MM[0] + 1j * ROWS * SPACING_MM[1] - CENTER


def noisy(spread):
    cine = RING.slice()
    noise = np.random.default_rng(1).normal(0, spread, cine.frames.shape)
    return replace(cine, frames=(cine.frames + noise).astype(np.float32))


def blurred(frames):
    """The tags are gone from the right-hand third of the ring in these frames."""
    cine = RING.slice()
    for image in cine.frames[frames]:
        image[:] = np.where(np.abs(np.angle(PLACES)) < 1.1, cv2.GaussianBlur(image, (0, 0), 3), image)
    return cine


@pytest.mark.parametrize("spread", [10, 40])
def test_the_stated_noise_is_within_a_factor_of_two_of_that_of_the_tracks(spread):
    motion = track(noisy(spread), TAGS, WALL)
    misses = (motion.positions(MIDDLE) - RING.track(MIDDLE)) @ motion.directions.T
    assert 0.5 < np.sqrt(np.mean(misses**2) / np.mean(motion.noise_mm**2)) < 1.5
    assert not motion.noise_mm[0].any()
    assert motion.scaled(0.1).noise_mm == pytest.approx(0.1 * motion.noise_mm)


def test_a_slip_is_likely_only_where_and_after_the_tags_were_lost():
    motion = track(blurred(slice(4, 9)), TAGS, WALL)
    lost, kept = motion.chart.interpolate(motion.slip_chance, np.array([0, np.pi])).T
    assert max(kept.max(), lost[:4].max()) < 0.005
    assert lost[6:].min() > 0.03
    assert motion.confidence(MIDDLE[:1])[5:8].max() < 0.5


def test_a_sector_that_is_blurred_for_one_frame_is_followed_and_trusted():
    motion = track(blurred(slice(2, 3)), TAGS, WALL)
    assert np.linalg.norm(motion.positions(MIDDLE) - RING.track(MIDDLE), axis=-1).max() < 1.0
    assert motion.confidence(MIDDLE).min() > 0.5


def test_bright_structures_beside_clear_tags_leave_their_confidence():
    cine = RING.slice()
    for frame, image in enumerate(cine.frames):
        outer_mm = np.abs(RING.track(WALL.epicardium)[frame] @ [1, 1j] - CENTER - (2 - 1j) * RING.beat(frame))
        beside = np.abs(PLACES - (2 - 1j) * RING.beat(frame)) > outer_mm.mean() - 1
        image += 250 * beside * (np.cos(9 * np.angle(PLACES)) > 0)
    motion = track(cine, TAGS, WALL)
    assert np.linalg.norm(motion.positions(MIDDLE) - RING.track(MIDDLE), axis=-1).mean() < 0.5
    assert motion.confidence(MIDDLE).min() > 0.5
