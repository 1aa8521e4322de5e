import pytest
from pydicom import uid

from myotag.core.errors import InputError
from myotag.io import load
from tests.io.exports import assert_clean, cine, compressed, enhanced, save, stack, tagged

UNTAGGED = {"frames": tagged(7, angles=()), "number": 9, "SeriesDescription": "cine"}


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


@pytest.mark.parametrize("length", [0, 300, 800, -100], ids=["empty", "early", "header", "pixels"])
def test_a_damaged_file_stops_the_study_only_if_it_is_part_of_it(tmp_path, length):
    save(tmp_path / "tagged", stack())
    cut(save(tmp_path / "cine", cine(**UNTAGGED)) / "IM5", length)
    if not length:
        (tmp_path / "cine/IM5").rename(tmp_path / "cine/IM5.dcm")
    assert_clean(load(tmp_path))
    cut((tmp_path / "tagged/IM1").rename(tmp_path / "tagged/IM1.dcm"), length)
    with pytest.raises(InputError, match=r"IM1\.dcm"):
        load(tmp_path)


def test_a_file_of_no_known_series_is_left_out_only_if_no_frame_is_missing(tmp_path):
    (save(tmp_path, stack(CardiacNumberOfImages=5)) / "other.dcm").write_bytes(bytes(50))
    assert_clean(load(tmp_path))
    (tmp_path / "other.dcm").replace(tmp_path / "IM1.dcm")
    (tmp_path / "IM1").unlink()
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path)


@pytest.mark.parametrize(("description", "needed"), [("cine", False), ("grid", True), ("tag 90", True)])
def test_a_series_of_which_nothing_can_be_read_is_judged_by_its_name(tmp_path, description, needed):
    file = compressed(enhanced(cine(level=3, SeriesDescription=description)), uid.JPEG2000Lossless)
    file.SeriesNumber = 9
    cut(save(tmp_path, [*stack(), file]) / "IM1", -9000)
    if needed:
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path)
    assert_clean(load(tmp_path, series=[1, 2, 3] if needed else None))


def test_a_sound_copy_stands_in_for_a_damaged_file(tmp_path):
    cut(save(tmp_path / "a", stack()) / "IM3", -100)
    assert_clean(load(save(tmp_path / "b", stack()).parent))


def test_damage_to_a_first_attempt_at_a_slice_does_no_harm(tmp_path):
    cut(save(tmp_path, stack() + cine(tagged(9), number=0)) / "IM2", -100)
    assert_clean(load(tmp_path))
