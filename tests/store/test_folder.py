import errno
import hashlib
import itertools
import json
import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from myotag.core.errors import InputError
from myotag.store.folder import RECORD, check_writable, result_file, result_folder
from myotag.store.swap import finish_interrupted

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
    assert {path.name for path in tmp_path.iterdir()} == {*visible(tmp_path), RECORD, ".myotag-lock"}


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


@pytest.mark.parametrize("link", ["seg", ".myotag-committed/seg", ".myotag-committed/.myotag-old"])
def test_an_interrupted_result_is_not_finished_through_a_link(tmp_path, link):
    result, outside = tmp_path / "result", tmp_path / "outside"
    committed = result / ".myotag-committed"
    committed.mkdir(parents=True)
    outside.mkdir()
    (outside / "mine").write_text("mine")
    (result / link).symlink_to(outside)
    (result / "old").write_text("mine")
    if link == "seg":
        (committed / "seg").mkdir()
        (committed / "seg/new").write_text("theirs")
    record = {"files": dict.fromkeys(["old", "seg/mine", "seg/new"], hashlib.sha256(b"mine").hexdigest())}
    for name in (RECORD, ".myotag-outgoing.json"):
        (committed / name).write_text(json.dumps(record))
    with suppress(InputError):
        finish_interrupted(result)
    assert visible(outside) == {"mine": "mine"}


def test_a_new_result_is_not_written_through_a_link(tmp_path):
    write(tmp_path / "result", NEW)
    (tmp_path / "outside").mkdir()
    (tmp_path / "result/seg").symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="link"):
        write(tmp_path / "result", OLD)
    assert (visible(tmp_path / "outside"), visible(tmp_path / "result")) == ({}, NEW)


def test_runs_into_one_folder_take_turns(tmp_path):
    def run(number):
        with result_folder(tmp_path, inputs=()) as staging:
            for name in NEW:
                (staging / name).write_text(str(number))
            together.wait(timeout=60)

    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(20)))
    assert visible(tmp_path).keys() == NEW.keys()
    assert len(set(visible(tmp_path).values())) == 1
    check_writable(tmp_path)


def test_a_file_that_is_open_elsewhere_leaves_the_old_result_whole(tmp_path, monkeypatch):
    def as_on_windows(function):
        def step(path, *arguments, **options):
            if path == tmp_path / "strain.csv":
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return function(path, *arguments, **options)

        return step

    write(tmp_path, OLD)
    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink"):
            patch.setattr(Path, name, as_on_windows(getattr(Path, name)))
        with pytest.raises(InputError, match="used by another process"):
            write(tmp_path, NEW)
        assert visible(tmp_path) == OLD
        finish_interrupted(tmp_path)
        assert visible(tmp_path) == OLD
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW


def test_results_are_built_with_the_access_rights_of_any_new_folder(tmp_path):
    """On Windows, files take their access list from the folder that they were made in."""
    (tmp_path / "usual").mkdir()
    with result_folder(tmp_path, inputs=()) as staging:
        assert stat.S_IMODE(staging.stat().st_mode) == stat.S_IMODE((tmp_path / "usual").stat().st_mode)
