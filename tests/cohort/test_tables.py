"""The tables as they are first written, and after a review."""

import csv
import shutil
import zipfile
from pathlib import Path

import pytest

import myotag
from myotag.cohort import cohort_of, is_cohort, members, refresh
from myotag.cohort.roster import Member, Roster
from myotag.cohort.tables import NAMES, write_tables
from myotag.correction import Correction
from myotag.export.table import write_table
from myotag.store.corrections import images_hash, write_corrections
from myotag.store.folder import result_folder
from tests.studies import analyzed

MEMBERS = [
    Member("a", {"group": "=control", "change": "-3.5", "status": "007"}),
    Member("broken", {"group": "", "change": "", "status": ""}, failure="It is damaged."),
    Member("-b, é", {"group": "patient", "change": "2", "status": "8"}),
    Member("c", {"group": "patient", "change": "NA", "status": "9"}),
]


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def exclude_a_slice(folder):
    result = myotag.load_result(folder)
    write_corrections(folder, images_hash(result.study), {0: Correction(excluded=True)})
    result.save(folder, report=False)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    analyzed().save(folder / "studies/a", report=False)
    for name in ("-b, é", "c"):
        shutil.copytree(folder / "studies/a", folder / "studies" / name)
    write_tables(folder, Roster(MEMBERS))
    return folder


def test_a_row_has_every_cell_of_its_heart_table_and_every_table_has_the_kept_columns(written):
    first, (heart,) = rows(written / "cohort.csv")[0], rows(written / "studies/a/heart.csv")
    assert {name: first[name] for name in heart if name != "status"} | {
        "status": first["heart_status"]
    } == heart
    kept = {"study": "a", "group": "'=control", "change": "-3.5", "manifest_status": "007"}
    assert list(first.items())[:4] == list(kept.items())
    own = rows(written / "studies/a/heart-segments.csv")
    assert rows(written / "heart-segments.csv")[: len(own)] == [kept | row for row in own]


def test_refreshing_reads_only_the_saved_study_and_equals_writing_afresh(written, tmp_path):
    folder = shutil.copytree(written, tmp_path / "cohort")
    refresh(folder)
    exclude_a_slice(changed := folder / "studies/-b, é")
    hidden = (folder / "studies/c/peaks.csv").rename(tmp_path / "peaks.csv")
    refresh(cohort_of(changed))
    refreshed = [(folder / name).read_bytes() for name in NAMES]
    assert [member.name for member in members(folder) if member.corrected] == ["-b, é"]
    assert [row["corrected"] for row in rows(folder / "cohort.csv")] == ["false", "", "true", "false"]
    hidden.rename(folder / "studies/c/peaks.csv")
    write_tables(folder, Roster(MEMBERS))
    assert [(folder / name).read_bytes() for name in NAMES] == refreshed


def test_a_deleted_table_comes_back_and_an_edited_one_is_never_replaced(written, tmp_path):
    folder = shutil.copytree(written, tmp_path / "cohort")
    (folder / "segments.csv").unlink()
    refresh(folder)
    assert (folder / "segments.csv").read_bytes() == (written / "segments.csv").read_bytes()
    (folder / "cohort.csv").write_text("my own notes")
    with pytest.raises(myotag.InputError, match="was changed"):
        refresh(folder)
    assert (folder / "cohort.csv").read_text() == "my own notes"


def test_a_cohort_of_the_first_release_is_listed_and_refreshed(written, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "store/format-1/reviewed.zip") as archive:
        archive.extractall(tmp_path / "studies/=old")
    shutil.copytree(written / "studies/a", tmp_path / "studies/new")
    listed = [("=old", "ok", ""), ("new", "ok", ""), ("broken", "failed", "It is damaged.")]
    with result_folder(tmp_path, inputs=[]) as staging:
        write_table(staging / "cohort.csv", ("study", "status", "reason"), listed)
    assert [member.name for member in members(tmp_path)] == ["=old", "new", "broken"]
    refresh(tmp_path)
    old, new, broken = rows(tmp_path / "cohort.csv")
    assert (old["corrected"], old["gcs"], broken["reason"]) == ("true", "", "It is damaged.")
    assert float(new["gcs"]) < 0
    peaks = [row["peak"] for row in rows(tmp_path / "segments.csv") if row["study"] == "'=old"]
    assert peaks == [row["peak"] for row in rows(tmp_path / "studies/=old/peaks.csv")]


def test_other_folders_are_no_cohorts(written, tmp_path):
    assert not is_cohort(written / "studies/a")
    assert cohort_of(written) is None
    with pytest.raises(myotag.InputError, match="holds no cohort"):
        refresh(tmp_path)
    assert not list(tmp_path.iterdir())
