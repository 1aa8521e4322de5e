import csv
import errno
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest

import myotag
from myotag.cohort import members, refresh
from myotag.cohort.job import Job, Settings
from myotag.cohort.listing import Entry, list_studies
from myotag.correction import Correction
from myotag.export.nifti import write_images
from myotag.simulation import Protocol, View, simulate_study
from myotag.store.corrections import images_hash, write_corrections
from tests.cohort.clusters import local_cluster, wait_for

TABLES = ("cohort.csv", "segments.csv")
GOOD = ("=1+1 <b>é", "b", "c", "d")


def rows(folder, name="cohort.csv"):
    with (folder / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def tables(folder):
    return [(folder / name).read_bytes() for name in TABLES]


def written(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("studies/*/summary.json")}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    for seed, name in enumerate(GOOD):
        stack = simulate_study(
            seed, slices=1, protocol=Protocol(frames=8, frame_ms=70.0), view=View((80, 80), (1.6, 1.6))
        )
        write_images(folder / f"{name}.nii.gz", stack.study)
    with zipfile.ZipFile(folder / "broken.zip", "w") as archive:
        archive.writestr("DOE^JANE.nii.gz", (folder / "b.nii.gz").read_bytes()[:9000])
    (folder / "empty").mkdir()
    (folder / "notes.txt").write_text("not a study")
    return folder


@pytest.fixture(scope="module")
def finished(cohort, tmp_path_factory):
    output = tmp_path_factory.mktemp("finished")
    command = [sys.executable, "-m", "myotag", "batch", cohort, "-o", output]
    assert subprocess.run(command, check=False).returncode == 1
    return output


def test_good_studies_equal_single_runs_and_bad_ones_say_why(cohort, finished):
    by_name = {row["study"]: row for row in rows(finished)}
    single = myotag.analyze(myotag.load(cohort / "c.nii.gz")).slices[0]
    assert (
        json.loads((finished / "studies/c/summary.json").read_text())["slices"][0]["peak_ecc"]
        == single.peak_ecc
    )
    assert float(by_name["c"]["peak_ecc"]) == pytest.approx(single.peak_ecc)
    assert [name for name, row in by_name.items() if row["status"] == "failed"] == ["broken", "empty"]
    assert "truncated" in by_name["broken"]["reason"]
    assert by_name["notes.txt"]["status"] == "skipped"
    assert "empty" in by_name["empty"]["reason"]
    assert {row["study"] for row in rows(finished, "segments.csv")} == by_name.keys() - {
        "broken",
        "empty",
        "notes.txt",
    }
    assert float(rows(finished, "segments.csv")[0]["peak"]) < 0


def test_names_stay_text_and_file_names_stay_out(cohort, finished):
    page = (finished / "index.html").read_text(encoding="utf-8")
    assert rows(finished)[0]["study"].startswith("'=1+1")
    assert "<b>" not in page
    assert page.index(">broken") < page.index('href="studies/c/report.html"')
    assert not any(secret in page + (finished / "cohort.csv").read_text() for secret in ("DOE", str(cohort)))


def test_running_again_does_only_what_changed(cohort, finished, tmp_path):
    output = shutil.copytree(finished, tmp_path / "out")
    before = written(output)
    (cohort / "b.nii.gz").touch()
    myotag.batch(cohort, output, workers=1)
    assert [name for name, when in written(output).items() if when != before[name]] == ["b"]
    assert tables(output) == tables(finished)

    settings = Settings(
        {},
        {"model": "default", "solver": "trws", "strain": "green-lagrange"},
        myotag.load_result(output / "studies/b").model_hash,
        True,
    )
    job = Job(Entry("b", cohort / "b.nii.gz"), settings, output / "studies/b")
    assert job.is_done()
    for change in (
        {"model_hash": "other"},
        {"reading": {"frame_time": 50}},
        {"reading": {"spacing": np.array([1.4, 1.4]), "series": np.int64(3)}},
        {"analysis": {"solver": "fastpd"}},
    ):
        assert not Job(job.entry, Settings(**vars(settings) | change), job.directory).is_done()


def test_a_killed_run_resumes_to_the_same_tables(cohort, finished, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "myotag", "batch", cohort, "-o", tmp_path, "--workers", "1"],
        stdout=subprocess.PIPE,
    ) as run:
        wait_for(lambda: written(tmp_path))
        run.kill()
        run.communicate(timeout=60)  # The pipe closes only when the worker has gone too.
    assert not (tmp_path / "cohort.csv").exists()
    myotag.batch(cohort, tmp_path, workers=1)
    assert tables(tmp_path) == tables(finished)


def test_a_killed_worker_costs_one_study_until_the_next_run(cohort, finished, tmp_path):
    def kill():
        wait_for(multiprocessing.active_children)
        multiprocessing.active_children()[0].kill()

    threading.Thread(target=kill, daemon=True).start()
    assert myotag.batch(cohort, tmp_path, workers=1, report=False)["failed"] == 3
    assert "died" in rows(tmp_path)[0]["reason"]
    assert not list(tmp_path.glob("studies/*/report.html"))
    myotag.batch(cohort, tmp_path, workers=1, report=False)
    assert tables(tmp_path) == tables(finished)


def test_corrections_that_were_not_saved_reach_the_tables(cohort, finished, tmp_path):
    output = shutil.copytree(finished, tmp_path / "out")
    study = myotag.load_result(output / "studies/d").study
    write_corrections(output / "studies/d", images_hash(study), {0: Correction(excluded=True)})
    myotag.batch(cohort, output, workers=1)
    assert {row["study"]: row["status"] for row in rows(output)}["d"] == "no-ventricle"
    before = written(output)
    myotag.batch(cohort, output, workers=1)
    assert written(output) == before


def test_a_heart_without_an_ejection_fraction_keeps_its_mass_in_the_table(cohort, finished, tmp_path):
    shutil.copytree(finished, tmp_path / "out")
    path = tmp_path / "out" / "studies" / "b" / "summary.json"
    summary = json.loads(path.read_bytes())
    summary["heart"]["measures"]["mass_g"] = {"value": 150.0, "error": 9.0, "trusted": True, "reason": None}
    path.write_text(json.dumps(summary))
    refresh(tmp_path / "out")
    assert float(rows(tmp_path / "out")[1]["mass_g"]) == 150


def test_a_study_that_fails_on_a_rerun_has_its_result_set_aside_until_it_works_again(
    cohort, finished, tmp_path
):
    output, manifest = shutil.copytree(finished, tmp_path / "out"), tmp_path / "list.csv"
    folder = output / "studies/b"
    study = myotag.load_result(folder).study
    write_corrections(folder, images_hash(study), {0: Correction(accepted=True)})
    manifest.write_text("study,path\nb,gone.nii\n")
    assert myotag.batch(manifest, output, workers=1) == {"failed": 1}
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["corrections.json", "earlier"]
    assert myotag.load_result(folder / "earlier").options.name == "b"
    assert not rows(output, "segments.csv")
    assert refresh(output) == {"failed": 1}
    manifest.write_text(f"study,path,level,export,Group\nb,{cohort / 'b.nii.gz'},apical,points,control\n")
    myotag.batch(manifest, output, workers=1, keep=["group"], analysis={"strain": "engineering"})
    assert rows(output)[0]["strain_definition"] == "engineering"
    assert not (folder / "earlier").exists()
    assert (folder / "points.csv").exists()
    assert myotag.load_result(folder).options.level == "apical"
    assert [(member.kept, member.corrected) for member in members(output)] == [({"group": "control"}, True)]


@pytest.mark.parametrize(
    "wrong", [{"export": ["pdf"]}, {"analysis": {"strain": "x"}}, {"analysis": {"name": "x"}}]
)
def test_an_option_that_every_study_would_fail_on_is_refused_at_once(cohort, tmp_path, wrong):
    with pytest.raises(myotag.InputError):
        myotag.batch(cohort, tmp_path, **wrong)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_fails_the_study_and_leaves_nothing(cohort, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    job = Job(Entry("b", cohort / "b.nii.gz"), Settings({}, {}, "", True), tmp_path / "studies/b")
    assert "No space left" in job.run()
    assert not list(tmp_path.iterdir())


def test_a_dask_cluster_gives_the_same_tables(cohort, finished, tmp_path):
    with local_cluster(tmp_path, workers=2) as (address, _):
        myotag.batch(cohort, tmp_path / "out", scheduler=address)
    assert tables(tmp_path / "out") == tables(finished)


def test_a_manifests_masks_give_the_wall_and_a_change_to_them_is_seen(cohort, finished, tmp_path):
    found = myotag.load_result(finished / "studies/c")
    np.save(tmp_path / "wall.npy", found.labels(0)[1])
    (tmp_path / "list.csv").write_text(f"path,masks,mask_frame\n{cohort / 'c.nii.gz'},wall.npy,1\n")
    (entry,) = list_studies(tmp_path / "list.csv", tmp_path / "out")
    job = Job(entry, Settings({}, {}, "", False), tmp_path / "out")
    assert job.run() is None
    single = myotag.analyze(found.study, masks=tmp_path / "wall.npy", mask_frame=1)
    peak = myotag.load_result(tmp_path / "out").slices[0].peak_ecc
    assert found.slices[0].peak_ecc != peak == single.slices[0].peak_ecc
    assert job.is_done()
    np.save(tmp_path / "wall.npy", found.labels(0)[0])
    assert not job.is_done()
