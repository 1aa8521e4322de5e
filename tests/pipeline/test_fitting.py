"""The fitted heart, from the study to the files."""

import csv
import json
from dataclasses import replace

import meshio
import numpy as np
import pytest

import myotag
from myotag import InputError, Study, pipeline
from myotag.correction import Correction
from myotag.heart import HEART_MEASURES
from myotag.measures import Volumes
from myotag.pipeline import correct
from tests.cli.test_commands import run
from tests.exams import clinical, clinical_result


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heart")
    clinical_result().save(folder, export=["vtk"])
    return folder


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_heart_twist_volumes_and_tables_agree(saved):
    summary, (row,) = json.loads((saved / "summary.json").read_bytes()), table(saved / "heart.csv")
    values = {name: estimate["value"] for name, estimate in summary["heart"]["measures"].items()}
    assert {name: float(row[name]) if row[name] else None for name in HEART_MEASURES} == pytest.approx(values)
    others = [summary["twist"][name] for name in ("peak_twist_deg", "peak_torsion_deg_per_cm")]
    others += [
        summary["volumes"][name]
        for name in ("end_diastolic_ml", "end_systolic_ml", "ejection_fraction", "mass_g")
    ]
    names = ("twist_deg", "torsion_deg_per_cm", "edv_ml", "esv_ml", "ejection_fraction", "mass_g")
    assert others == pytest.approx([values[name] for name in names])
    assert [view["level"] for view in summary["slices"]] == ["basal", "mid", "apical"]
    peaks = {
        row["aha_segment"]: row["peak"]
        for row in table(saved / "peaks-heart.csv")
        if (row["layer"], row["measure"]) == ("mid", "ell")
    }
    assert peaks.keys() == {"", *map(str, range(1, 18))}
    assert float(peaks[""]) == pytest.approx(values["gls"], abs=1e-5)
    assert values["gls"] == pytest.approx(clinical().truth.measures["gls"], abs=0.02)


def test_an_independent_reader_finds_solid_cells_that_weigh_the_mass(saved):
    mesh = meshio.read(saved / "heart" / "frame-000.vtu")
    corners = mesh.points[mesh.cells_dict["hexahedron"]]
    sides = ([[0, 3, 4, 7], [1, 2, 5, 6]], [[0, 1, 4, 5], [3, 2, 7, 6]], [[0, 1, 2, 3], [4, 5, 6, 7]])
    edges = np.stack([(corners[:, last] - corners[:, first]).mean(axis=1) for first, last in sides], axis=1)
    volumes = np.linalg.det(edges)
    assert volumes.min() > 0
    assert 1.05 * volumes.sum() / 1000 == pytest.approx(clinical_result().volumes.mass_g, rel=0.04)
    # meshio hands wedges over with their triangles turning towards the other end, as hexahedra do.
    wedges = mesh.points[mesh.cells_dict["wedge"]]
    assert np.linalg.det(wedges[:, 1:4] - wedges[:, :1]).min() > 0
    systole = meshio.read(saved / "heart" / f"frame-{clinical_result().volumes.end_systolic_frame:03}.vtu")
    assert systole.point_data["ecc"].mean() < -0.1 < 0.2 < systole.point_data["err"].mean()


def test_points_are_followed_in_space(tmp_path, monkeypatch):
    points = clinical().truth.wall_points(60)
    np.savetxt(tmp_path / "points.csv", points, delimiter=",", header="x_mm,y_mm,z_mm", comments="")
    monkeypatch.setattr("myotag.cli.options.read_study", lambda *_: clinical().study)
    assert not run("track", tmp_path, "--points", tmp_path / "points.csv", "-o", tmp_path / "tracks.csv")
    rows = table(tmp_path / "tracks.csv")
    assert list(rows[0]) == ["point", "frame", "x_mm", "y_mm", "z_mm", "confidence"]
    tracks = np.array([[float(row[axis]) for axis in ("x_mm", "y_mm", "z_mm")] for row in rows]).reshape(
        60, -1, 3
    )
    misses = np.linalg.norm(tracks.swapaxes(0, 1) - clinical().truth.track(points), axis=-1)
    assert np.sqrt(np.mean(misses**2)) < 1.0


def test_points_that_cannot_be_followed_in_space_are_refused():
    points = clinical().truth.wall_points(5)
    with pytest.raises(InputError, match="long-axis views"):
        myotag.track(Study(clinical().study.slices), points)
    with pytest.raises(InputError, match="RAS"):
        myotag.track(clinical().study, points + 300)


def test_a_lone_slice_fills_what_it_can_and_says_why_not_the_rest(tmp_path):
    myotag.analyze(Study(clinical().study.slices[1:2]), level="mid").save(tmp_path, report=False)
    measures = json.loads((tmp_path / "summary.json").read_bytes())["heart"]["measures"]
    assert measures.keys() == HEART_MEASURES.keys()
    assert all(
        (estimate["value"] and estimate["error"]) or estimate["reason"] for estimate in measures.values()
    )
    codes = {name: measures[name]["reason_code"] for name in ("gls", "gcs_basal", "edv_ml", "twist_deg")}
    assert [*codes.values()] == ["no-long-axis", "no-level", "no-ends", "no-levels"]
    (row,) = table(tmp_path / "heart.csv")
    assert "no-ends: edv_ml" in row["why_empty"]
    for name in ("gcs", "gcs_mid", "gcs_systolic_rate_per_s", "wall_thickness_mm", "cure"):
        assert abs(float(row[name]) - clinical_result().measures[name].value) < float(row[f"{name}_error"])
    filled = [row["level"] for row in table(tmp_path / "heart-segments.csv") if row["peak_ecc"]]
    assert filled == ["mid"] * 6


def test_a_fault_that_all_views_share_is_the_hearts_too():
    study = clinical().study
    late = [
        tuple(replace(cine, times_ms=cine.times_ms + 130) for cine in cines)
        for cines in (study.slices, study.long_axis)
    ]
    strain = myotag.analyze(Study(late[0], long_axis=late[1])).heart_strain
    assert "views-doubted" in [reason.code for reason in strain.reasons]
    assert not strain.measures["gcs"].trusted


def test_excluding_a_slice_keeps_the_volumes_and_the_other_levels():
    result = correct(clinical_result(), {1: Correction(excluded=True)})
    assert result.volumes.ejection_fraction == pytest.approx(
        clinical_result().volumes.ejection_fraction, abs=0.03
    )
    assert [result.slices[index].layout.level for index in (0, 2)] == ["basal", "apical"]


def test_the_interval_of_twist_between_two_slices_holds_the_tissues_own():
    measures = myotag.analyze(Study(clinical().study.slices)).heart_strain.measures
    for name in ("twist_deg", "torsion_deg_per_cm"):
        assert abs(measures[name].value - clinical().truth.measures[name]) < measures[name].error


def test_discs_are_not_trusted_where_the_fit_sees_no_ends():
    measured = pipeline.measure(myotag.analyze(Study(clinical().study.slices)))
    discs = Volumes(np.linspace(120, 50, len(measured.study.slices[0].frames)), 0, 5, 130.0)
    unfitted = replace(measured, volumes=discs, heart_strain=None)
    assert not unfitted.to_review()
    assert not unfitted.is_trusted("ejection_fraction")
    estimate = pipeline.fit(unfitted).heart_strain.measures["ejection_fraction"]
    assert (estimate.trusted, estimate.reason.code) == (False, "ends-unseen")
