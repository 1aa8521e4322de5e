import pytest

import myotag
from myotag import InputError
from tests.studies import analyzed, one_slice, three_slices


@pytest.mark.parametrize(
    "make",
    [lambda: myotag.segment(three_slices().study), lambda: myotag.analyze(one_slice().study)],
    ids=["contours alone", "another study"],
)
def test_a_result_is_replaced_only_when_asked(tmp_path, make):
    analyzed().save(tmp_path)
    before, other = {path: path.read_bytes() for path in tmp_path.iterdir()}, make()
    with pytest.raises(InputError, match="overwrite"):
        other.save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    other.save(tmp_path, overwrite=True)
    assert (tmp_path / "summary.json").read_bytes() != before[tmp_path / "summary.json"]


def test_the_same_study_with_another_spacing_or_fewer_slices_replaces_its_result(tmp_path):
    analyzed().save(tmp_path)
    myotag.analyze(myotag.Study(three_slices().study.slices[:1]).scaled(1.1)).save(tmp_path)
    assert len(myotag.load_result(tmp_path).slices) == 1
