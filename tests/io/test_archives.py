import bz2
import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile

import pytest

from myotag.core.errors import InputError
from myotag.io import limits, load
from tests.io.exports import assert_clean, save, stack


@pytest.fixture(autouse=True)
def nothing_is_left_behind(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return save(tmp_path_factory.mktemp("study"), stack())


@pytest.mark.parametrize("kind", ["tar", "gztar", "bztar", "xztar"])
def test_a_tar_archive_gives_the_clean_study(tmp_path, study, kind):
    archive = shutil.make_archive(tmp_path / "study", kind, study)
    loaded = load(archive)
    assert_clean(loaded)
    assert list(map(str, loaded.files)) == [archive]


@pytest.mark.parametrize(
    ("ending", "module"), [(".dcm.gz", gzip), (".gz", gzip), (".dcm", gzip), (".dcm.bz2", bz2)]
)
def test_compressed_dicom_files_give_the_clean_study(tmp_path, study, ending, module):
    for n, file in enumerate(study.iterdir()):
        name, content = (
            (file.name + ending, module.compress(file.read_bytes())) if n else ("a", file.read_bytes())
        )
        (tmp_path / name).write_bytes(content)
    (tmp_path / "log.txt.gz").write_bytes(b"stray")
    loaded = load(tmp_path)
    assert_clean(loaded)
    assert len(loaded.files) == 15


def test_a_folder_or_an_archive_of_zips_gives_the_clean_study(tmp_path):
    for level in range(3):
        shutil.make_archive(tmp_path / f"zips/{level}", "zip", save(tmp_path / str(level), stack([level])))
    assert_clean(load(tmp_path / "zips"))
    assert_clean(load(shutil.make_archive(tmp_path / "all", "gztar", tmp_path / "zips")))


def test_a_stray_archive_beside_the_images_is_left_shut(tmp_path):
    (save(tmp_path, stack()) / "viewer.zip").write_bytes(b"anything")
    assert_clean(load(tmp_path))


def test_members_of_one_name_are_all_kept(tmp_path, study):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for file in study.iterdir():
            archive.add(file, "image")
    assert_clean(load(tmp_path / "a.tar"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, tarfile.REGTYPE) for name in ("../out", "/out", "a\\..\\..\\out", "C:/out")),
        *(("link", kind) for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE)),
    ],
)
def test_paths_that_lead_out_and_links_are_refused(tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "elsewhere"
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO())
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (0o100644 if kind == tarfile.REGTYPE else 0o120777) << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(entry, "elsewhere")
    for path in ("a.tgz", "a.zip"):
        with pytest.raises(InputError, match="unsafe"):
            load(tmp_path / path)


@pytest.mark.parametrize("kind", ["zip", "gztar", "gz"])
def test_what_expands_more_than_scans_do_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_BLANK_BYTES", 2**20)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.dcm").write_bytes(bytes(2**22))
    path = tmp_path / "a.dcm.gz"
    if kind == "gz":
        path.write_bytes(gzip.compress(bytes(2**22)))
    with pytest.raises(InputError, match="times its size"):
        load(path if kind == "gz" else shutil.make_archive(tmp_path / "a", kind, tmp_path / "in"))


def test_archives_within_too_many_archives_are_refused(tmp_path):
    content = b"x"
    for _ in range(5):
        with zipfile.ZipFile(outer := io.BytesIO(), "w") as archive:
            archive.writestr("a.zip", content)
        content = outer.getvalue()
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(InputError, match="nests more"):
        load(tmp_path / "a.zip")


def test_a_tar_archive_that_ends_between_two_files_is_refused(tmp_path, study):
    path = shutil.make_archive(tmp_path / "a", "tar", study)
    with tarfile.open(path, "r") as archive:
        last = archive.getmembers()[-1].offset
    with (tmp_path / "a.tar").open("r+b") as file:
        file.truncate(last)
    with pytest.raises(InputError, match="truncated"):
        load(path)


def test_messages_name_a_file_by_its_place_in_the_archive(tmp_path):
    folder = save(tmp_path / "study", stack())
    (folder / "IM3").write_bytes((folder / "IM3").read_bytes()[:-100])
    with pytest.raises(InputError) as refusal:
        load(shutil.make_archive(tmp_path / "study", "zip", folder))
    assert str(refusal.value).startswith(str(tmp_path / "study.zip" / "IM3"))
