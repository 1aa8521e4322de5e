import json

import numpy as np
import pytest

import myotag
from myotag.simulation import Protocol, Tagging, View, simulate_study
from myotag.simulation.files import write_phantom


@pytest.mark.parametrize("tagging", [Tagging.GRID, Tagging.LINE_PAIR])
def test_dicom_gives_the_study_back(tmp_path, tagging):
    view = View((80, 88), (1.7, 1.6), angle_deg=30)
    exam = simulate_study(
        1, slices=2, long_axis=2, protocol=Protocol(tagging, frames=3, frame_ms=150), view=view
    )
    write_phantom(tmp_path, "one", exam, dicom=True)
    study = myotag.load(tmp_path / "dicom" / "one")
    assert (len(study.slices), len(study.long_axis)) == (2, 2)
    for loaded, cine in zip(study.views, exam.study.views, strict=True):
        corners = np.array([[0, 0], [100, 0], [0, 100]])
        assert loaded.plane.to_patient(corners) == pytest.approx(cine.plane.to_patient(corners), abs=1e-3)
        assert loaded.spacing_mm == pytest.approx(cine.spacing_mm)
        assert loaded.times_ms == pytest.approx(cine.times_ms)
        assert len(loaded.tag_sources) == len(cine.tag_sources)
        assert np.corrcoef(loaded.frames.ravel(), cine.frames.ravel())[0, 1] > 0.99
    truth = json.loads((tmp_path / "truth" / "one.json").read_text())
    assert truth["heart"] == exam.truth.measures
    assert [view["view"] for view in truth["long_axis"]] == ["4ch", "2ch"]
