from dataclasses import replace

import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.core.study import Study
from myotag.evaluation import experiments
from myotag.evaluation.experiments import cross_validate, split_subjects
from myotag.io.dataset import LabelledStudy
from tests.studies import three_slices


def test_folds_hold_out_each_subject_once():
    assert split_subjects([0, 1, 2], None) == [[0], [1], [2]]
    assert split_subjects([0, 1, 2, 3, 5], 2) == [[0, 2, 5], [1, 3]]


@pytest.mark.parametrize(
    ("subjects", "folds", "cause"), [([0], None, "2 or more"), ([0, 1], 3, "cannot fill")]
)
def test_too_few_subjects_are_refused(subjects, folds, cause):
    with pytest.raises(InputError, match=cause):
        split_subjects(subjects, folds)


def labelled(subject, index, frames):
    phantom = three_slices().phantoms[index]
    masks = phantom.labels * np.isin(np.arange(len(phantom.labels)), frames)[:, None, None]
    return LabelledStudy(subject, Study((replace(phantom.slice),)), [masks])


def test_no_study_of_a_held_out_subject_is_trained_on_and_a_slice_not_located_counts_as_zero(monkeypatch):
    studies = [labelled("a", 0, [3, 4]), labelled("b", 1, [3, 4, 5]), labelled("a", 2, [3, 4])]
    sizes, fit = [], experiments.fit_mixtures
    monkeypatch.setattr(
        experiments, "fit_mixtures", lambda sampled, **_: sizes.append(len(sampled)) or fit(sampled)
    )

    def centering(part, _):
        return None if part is studies[2].study.slices[0] else three_slices().phantoms[0].view.center_mm

    exact = [record for record in cross_validate(studies, centering=centering) if record.method == "exact"]
    assert sizes == [3, 4]
    assert [record.subject for record in exact] == [0, 0, 1, 1, 1, 0, 0]
    assert min(record.scores.dice_myocardium for record in exact[:5]) > 0.75
    assert [(record.missed, record.scores.dice_myocardium) for record in exact[5:]] == [(True, 0)] * 2
