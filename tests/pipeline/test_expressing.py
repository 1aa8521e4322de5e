"""Strain as (L - L0) / L0."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myotag
from myotag import pipeline
from myotag.cli.console import print_result
from myotag.core.options import StrainDefinition
from myotag.correction import Correction
from myotag.measures import SegmentLayout, measure_strain
from myotag.measures.engineering import expressed
from myotag.report.content import content
from tests.exams import clinical, clinical_result
from tests.measures.motions import BEAT, TIMES_MS, beating
from tests.motion.rings import WALL

ENGINEERING = StrainDefinition.ENGINEERING


@pytest.fixture(scope="module")
def result():
    return myotag.analyze(clinical().study, strain="engineering")


def converted(green_lagrange):
    return np.sqrt(1 + 2 * np.asarray(green_lagrange)) - 1


def test_a_wall_that_loses_a_fifth_of_its_length_has_that_strain():
    strain = measure_strain(beating(), WALL, TIMES_MS, SegmentLayout(), definition=ENGINEERING)
    assert strain.curve("ecc") == pytest.approx(-0.2 * BEAT, abs=1e-6)


def test_a_shear_is_the_angle_by_which_a_right_angle_closes():
    around, along = 0.8 * np.array([1, 0]), 0.9 * np.array([np.sin(0.2), np.cos(0.2)])
    tensor = {"ecc": around @ around - 1, "ell": along @ along - 1, "ecl": around @ along}
    values = expressed({name: value / 2 for name, value in tensor.items()}, ENGINEERING)
    assert values == pytest.approx({"ecc": -0.2, "ell": -0.1, "ecl": 0.2})


def test_values_rates_intervals_and_maps_are_converted(result):
    usual = clinical_result()
    pairs = [(result.measures[name], usual.measures[name]) for name in ("gcs", "gls_apical", "grs")]
    pairs += [
        tuple(own.views[index].estimate("peak", name) for own in (result, usual))
        for index, name in ((1, "ecc"), (4, "ell"))
    ]
    pairs.append(
        tuple(own.heart_strain.estimate("end_systolic", "ecc", "mid inferior") for own in (result, usual))
    )
    for new, old in pairs:
        assert new.value == pytest.approx(converted(old.value), rel=0.02)
        assert new.error == pytest.approx(
            np.ptp(converted([old.value - old.error, old.value + old.error])) / 2, rel=0.03
        )
    rates = [own.measures["gcs_systolic_rate_per_s"].value for own in (result, usual)]
    assert 1.04 < rates[0] / rates[1] < 1.15
    assert result.maps(1)["ecc"] == pytest.approx(converted(usual.maps(1)["ecc"]), abs=1e-6, nan_ok=True)
    assert np.allclose(result.slices[1].mesh.values["e2"], converted(usual.slices[1].mesh.values["e2"]))
    solid, usual_solid = (own.heart_mesh.strain.at(measure="ell").values for own in (result, usual))
    assert np.allclose(solid, converted(usual_solid))
    assert [scale["limit"] for scale in content(result)["style"]["measures"][:2]] == [0.35, 0.5]


def test_trust_and_what_is_no_strain_stay(result):
    usual = clinical_result()
    assert [view.reasons for view in result.views] == [view.reasons for view in usual.views]
    assert [own.trusted for own in result.measures.values()] == [
        own.trusted for own in usual.measures.values()
    ]
    for name in ("ejection_fraction", "twist_deg", "wall_thickening"):
        assert result.measures[name] == usual.measures[name]


def test_it_survives_saving_loading_and_correcting_and_every_file_says_so(result, tmp_path):
    result.save(tmp_path, export=["vtk"], report=False)
    tables = sorted(tmp_path.glob("*.csv"))
    assert len(tables) == 8
    assert all(set(pd.read_csv(path)["strain_definition"]) == {"engineering"} for path in tables)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["strain_definition"] == "engineering"
    assert (
        "Green"
        not in summary["definitions"]["ecc"]["definition"] + summary["heart_definitions"]["gcs"]["definition"]
    )
    assert "strain is engineering" in (tmp_path / "wall" / "frame-000.vtp").read_text()
    corrected = pipeline.correct(myotag.load_result(tmp_path), {0: Correction(accepted=True)})
    assert [view.peak_ecc for view in corrected.slices] == pytest.approx(
        [view.peak_ecc for view in result.slices]
    )
    assert corrected.slices[1].peak_ecc_error == pytest.approx(result.slices[1].peak_ecc_error)
    assert corrected.measures["gcs"].value == pytest.approx(result.measures["gcs"].value)


def test_the_command_prints_the_headlines_with_their_intervals_and_names_the_definition(result, capsys):
    print_result(result, Path("out"))
    printed, (gls, mass) = capsys.readouterr().out, (result.measures[name] for name in ("gls", "mass_g"))
    assert f"{gls.value:+.3f} +/- {gls.error:.3f}" in printed
    assert f"{mass.value:.0f} +/- {mass.error:.0f} g" in printed
    assert "engineering" in printed


def test_an_unknown_definition_is_refused():
    with pytest.raises(myotag.InputError, match="engineering"):
        myotag.analyze(clinical().study, strain="natural")
