import errno
import itertools
import json
import os
from pathlib import Path

import pytest

from myotag.core.errors import InputError
from myotag.store.folder import RECORD, check_writable, result_file, result_folder

OLD = {"summary.json": "old", "strain.csv": "old", "seg/a.dcm": "old"}
NEW = {"summary.json": "new", "strain.csv": "new", "report.html": "new"}
FULL = OSError(errno.ENOSPC, "No space left on device")


def write(directory, files, *, inputs=(), failure=None):
    with result_folder(directory, inputs=inputs) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        if failure:
            raise failure


def visible(directory):
    names = [path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()]
    return {name: (directory / name).read_text() for name in names if not name.startswith(".")}


def test_a_new_result_replaces_ours_and_leaves_the_rest(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "corrections.json").write_text("mine")
    (tmp_path / "notes.txt").write_text("theirs")
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"corrections.json": "mine", "notes.txt": "theirs"}
    assert {path.name for path in tmp_path.iterdir()} == {*visible(tmp_path), RECORD}


def test_a_full_disk_leaves_the_old_result_or_nothing(tmp_path):
    write(tmp_path / "old", OLD)
    before = set(tmp_path.rglob("*"))
    for directory in (tmp_path / "old", tmp_path / "fresh" / "deep"):
        with pytest.raises(InputError, match="No space left"):
            write(directory, NEW, failure=FULL)
    assert (set(tmp_path.rglob("*")), visible(tmp_path / "old")) == (before, OLD)


def test_death_at_any_step_never_mixes_results_and_the_next_run_finishes_the_job(tmp_path, monkeypatch):
    def mortal(function, steps):
        def step(*arguments, **options):
            if next(steps) <= 0:
                raise SystemExit
            return function(*arguments, **options)

        return step

    for life in itertools.count():
        directory = tmp_path / str(life)
        write(directory, OLD)
        with monkeypatch.context() as patch:
            steps = itertools.count(life, -1)
            for name in ("rename", "replace", "unlink"):
                patch.setattr(Path, name, mortal(getattr(Path, name), steps))
            try:
                write(directory, NEW)
                break
            except SystemExit:
                pass
        left = visible(directory)
        assert len(set(left.values())) <= 1
        assert "summary.json" not in left or left in (OLD, NEW)
        check_writable(directory)
        assert visible(directory) == (NEW if life else OLD)
    assert life > len(OLD) + len(NEW)


@pytest.mark.parametrize("case", ["was not written by myotag", "was changed after", "is an input"])
def test_foreign_corrected_and_input_files_are_never_overwritten(tmp_path, case):
    if case != "was not written by myotag":
        write(tmp_path, OLD)
    inputs = [tmp_path / "strain.csv"] if case == "is an input" else []
    if not inputs:
        (tmp_path / "strain.csv").write_text("precious")
    before = visible(tmp_path)
    with pytest.raises(InputError, match=case):
        check_writable(tmp_path, inputs)
    with pytest.raises(InputError, match=case):
        write(tmp_path, NEW, inputs=inputs)
    assert visible(tmp_path) == before


def test_a_stale_file_that_was_edited_stays(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "seg/a.dcm").write_text("edited")
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"seg/a.dcm": "edited"}


def test_a_record_cannot_claim_files_outside_its_folder(tmp_path):
    write(tmp_path / "out", {"a": "same"})
    (tmp_path / "a").write_text("same")
    record = json.loads((tmp_path / "out" / RECORD).read_text())
    record["files"]["../a"] = record["files"]["a"]
    (tmp_path / "out" / RECORD).write_text(json.dumps(record))
    write(tmp_path / "out", NEW)
    assert (tmp_path / "a").exists()


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="not a folder"):
        check_writable(tmp_path / "out" / "deep")


def test_a_single_file_replaces_only_our_own(tmp_path):
    def write_one(text, inputs=()):
        with result_file(tmp_path / "tracks.csv", inputs=inputs) as path:
            path.write_text(text)

    write_one("first")
    write_one("second")
    with pytest.raises(InputError, match="is an input"):
        write_one("third", [tmp_path / "tracks.csv"])
    assert visible(tmp_path) == {"tracks.csv": "second"}
    (tmp_path / "tracks.csv").write_text("edited")
    with pytest.raises(InputError, match="was changed"):
        write_one("fourth")


def test_what_a_killed_run_left_is_cleared_but_not_what_a_live_one_holds(tmp_path):
    for name in ("killed", "live"):
        (tmp_path / f".myotag-staging-{name}").mkdir()
    os.utime(tmp_path / ".myotag-staging-killed", (0, 0))
    write(tmp_path, NEW)
    assert [path.name for path in tmp_path.glob(".myotag-staging-*")] == [".myotag-staging-live"]
