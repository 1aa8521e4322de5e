from dataclasses import replace

import numpy as np
import pytest

from myotag import InputError, Study
from myotag.evaluation.experiments import cross_validate
from myotag.io.dataset import LabelledStudy
from myotag.segmentation.evidence.sources import Network
from myotag.segmentation.long_axis import long_axis_model
from myotag.segmentation.model import load_model
from myotag.segmentation.shape.control_points import wall_through
from myotag.training.labelled import fine_tune, train_paper_model
from myotag.training.long_axis_batches import ViewExample, view_batches
from myotag.training.long_axis_simulated import simulated_views
from tests.segmentation.long_axis.views import mean_dice, outlined, scanned


def labelled(frames=slice(None)):
    scan = scanned("4ch")
    masks = np.zeros_like(scan.labels)
    masks[frames] = scan.labels[frames]
    return [LabelledStudy("a", Study((scan.slice,)), [masks])]


def test_long_axis_masks_give_a_file_with_its_own_long_axis_network(tmp_path):
    pytest.importorskip("torch", reason="fine-tuning needs the train extra")
    fine_tune(labelled(), steps=3).save(tmp_path / "lab.npz")
    model = load_model(tmp_path / "lab.npz")
    assert long_axis_model(model).source.onnx != long_axis_model().source.onnx
    assert model.digest != load_model().digest == replace(model, long_axis=None).digest
    assert mean_dice(outlined(scanned("4ch").slice, model=model), scanned("4ch")) > 0.85


def test_without_pytorch_long_axis_masks_give_a_prior_that_still_suits_others():
    model = train_paper_model(labelled(slice(0, 3)))
    assert not np.array_equal(long_axis_model(model).prior.costs, long_axis_model().prior.costs)
    assert mean_dice(outlined(scanned("2ch").slice, model=model), scanned("2ch")) > 0.85


def test_too_few_long_axis_masks_are_refused():
    with pytest.raises(InputError, match="Only 2 masks"):
        train_paper_model(labelled(slice(0, 2)))


def test_the_papers_methods_refuse_long_axis_masks():
    with pytest.raises(InputError, match="long-axis"):
        cross_validate(labelled())


@pytest.mark.parametrize("source", [load_model().source, load_model("paper").source, Network(b"none")])
def test_a_long_axis_part_with_another_kind_of_evidence_is_refused(source, tmp_path):
    replace(load_model("paper"), long_axis=replace(long_axis_model(), source=source)).save(
        tmp_path / "lab.npz"
    )
    with pytest.raises(InputError, match="not a myotag model"):
        load_model(tmp_path / "lab.npz")


def test_labels_are_bent_and_mirrored_with_their_images():
    example = next(each for seed in range(9) for each in simulated_views(seed) if each.walls)
    frame = example.reference_frame
    wall = wall_through(example.walls[frame]).labels(example.frames.shape[1:], example.spacing_mm) == 2
    painted = ViewExample(0.2 + wall[None], example.spacing_mm, 0, example.pose, {0: example.walls[frame]})
    inputs, labels, _, verdicts = view_batches([painted])(0)
    images = inputs[:, 4:8].reshape(-1, 2, 2, 48, 40).transpose(0, 3, 1, 4, 2).reshape(labels.shape)
    shown = verdicts[:, 0] > 0
    bright = [
        image > np.median(image[each == 1]) + 0.3
        for image, each in zip(images[shown], labels[shown], strict=True)
    ]
    assert np.mean(np.array(bright)[labels[shown] == 2]) > 0.8
