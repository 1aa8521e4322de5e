from dataclasses import replace

import numpy as np
import pytest

from myotag._runtime.progress import silent
from myotag.core.wall import Label
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.model import load_model
from myotag.simulation import Protocol, View, simulate_study
from myotag.training.examples import UNSPECIFIED_BACKGROUND, clinical_wall_example
from myotag.training.flat_phantoms import flat_phantom
from myotag.training.ring_batches import ring_batches
from myotag.training.self_labelled import self_labelled


def test_labels_are_turned_and_stretched_with_their_images():
    example = flat_phantom(0)
    painted = replace(example, frames=(example.labels == Label.MYOCARDIUM).astype(np.float16))
    inputs, labels, _ = ring_batches([painted], 24)(0)
    images = inputs[:, 4:8].reshape(-1, 2, 2, 40, 40).transpose(0, 3, 1, 4, 2).reshape(labels.shape)
    # The inputs are logarithms of the signal plus a half, and a display's window may clip the signal.
    signal = np.exp(images) - 0.5
    bright = signal > signal.max(axis=(1, 2), keepdims=True) / 2
    wall = labels == Label.MYOCARDIUM
    assert np.median((bright & wall).sum(axis=(1, 2)) / (bright | wall).sum(axis=(1, 2))) > 0.8


def test_a_stack_labels_its_own_rings_and_leaves_the_atria_empty():
    exam = simulate_study(
        1, slices=13, protocol=Protocol(frames=8, frame_ms=60.0), view=View((88, 88), (1.5, 1.5))
    )
    examples = self_labelled(exam.study, load_model())
    true_radii = [scan.contours(0).diameter_mm / 2 for scan in exam.phantoms if scan.closed_ring]
    outer = [example.radii_mm[1] for example in examples]
    assert min(outer) == 0
    assert 0 < max(outer) - max(true_radii) + 1 < 2.5
    assert all(example.labels.max() == UNSPECIFIED_BACKGROUND for example in examples)


def test_a_toy_training_learns_and_gives_a_network_in_integers(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="training needs the train extra")
    from myotag.training import ring_bundled

    monkeypatch.setattr(ring_bundled, "BATCH", 2)
    monkeypatch.setattr(ring_bundled, "CALIBRATION_STEPS", range(2))
    phantoms, teachers = [clinical_wall_example(0)], []
    exported = ring_bundled.train_rings(
        phantoms,
        lambda teacher: teachers.append(teacher) or phantoms,
        30,
        tmp_path / "wall.checkpoint",
        silent,
    )
    inputs, labels, _ = ring_batches(phantoms, 4)(1000)
    before, after = (
        np.mean(Network(each)(inputs).argmax(axis=1) == labels) for each in (*teachers, exported)
    )
    assert after > max(before, 0.7)
    assert len(exported) < len(teachers[0]) / 2


def test_fine_tuning_starts_from_the_bundled_networks_own_weights():
    pytest.importorskip("torch", reason="training needs the train extra")
    from myotag.training.unet import to_onnx, wall_network, with_weights

    bundled, inputs = load_model().source, ring_batches([flat_phantom(1)], 4)(0)[0]
    again = Network(to_onnx(with_weights(wall_network(), bundled.onnx)))
    assert np.mean(again(inputs).argmax(axis=1) == bundled(inputs).argmax(axis=1)) > 0.99


def test_masks_that_skip_the_first_frame_do_not_pass_for_a_slice_without_a_ventricle():
    whole = flat_phantom(0)
    labels = whole.labels * (np.arange(len(whole.labels)) == 1)[:, None, None]
    sparse = replace(whole, labels=labels, labelled=np.array([1]))
    assert sparse.radii_mm == pytest.approx(whole.radii_mm, rel=0.15)
