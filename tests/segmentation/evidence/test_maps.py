from dataclasses import replace

import numpy as np
import pytest

from myotag.segmentation.evidence.gabor import gabor_features
from myotag.segmentation.evidence.window import SIZE, STEP_MM, Window
from myotag.tags import TagPattern
from tests.segmentation.scenes import CENTER, ring_evidence


def test_each_boundary_costs_least_on_its_own_transition():
    costs = ring_evidence(15, 27).boundary_costs[:, SIZE // 2, SIZE // 2 :]
    radii = STEP_MM * (np.arange(SIZE // 2) + 0.5)
    assert radii[costs.argmin(axis=1)] == pytest.approx([15, 27], abs=STEP_MM)


def test_the_window_is_in_mm_whatever_the_pixels():
    y, x = np.indices((90, 130), dtype=np.float32)
    cut = Window.around(CENTER + 20).cut((1.2 * x + 10 * 1.8 * y)[None], (1.2, 1.8))[0]
    assert np.diff(cut[40, 20:60]).mean() == pytest.approx(STEP_MM, rel=0.05)
    assert cut[39:41, 39:41].mean() == pytest.approx((CENTER + 20) @ [1, 10], rel=0.01)


def test_gabor_features_follow_the_tags_spacing_and_angle_and_ignore_gain():
    def middle_features(spacing, angle, gain):
        across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        tags = TagPattern(across * 2 * np.pi / spacing, (0, 0), 0)
        phases = np.tensordot(tags.wave_vectors, STEP_MM * np.indices((SIZE, SIZE))[::-1], axes=1)
        image = gain * np.prod(1 + 0.6 * np.cos(phases), axis=0).astype(np.float32)
        wrong = replace(tags, wave_vectors=tags.wave_vectors / 2)
        return [gabor_features(image, each)[:, 25:55, 25:55].mean(axis=(1, 2)) for each in (tags, wrong)]

    (usual, _), (other, mistuned) = middle_features(7, np.pi / 4, 1), middle_features(9, 0.3, 500)
    assert other == pytest.approx(usual, abs=0.15)
    assert np.abs(mistuned - usual).max() > 0.5
