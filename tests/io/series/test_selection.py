import shutil

import numpy as np
import pytest
from pydicom import uid

from myotag.core.errors import InputError
from myotag.io import load, survey
from tests.io.exports import assert_clean, cine, long_axis, save, stack, tagged

UNTAGGED = tagged(7, angles=())


def test_a_whole_examination_gives_its_tagged_short_axis_stack_and_a_reason_for_the_rest(tmp_path):
    report, screenshot = cine(number=90)[:2]
    report.SOPClassUID = uid.BasicTextSRStorage
    del report.PixelData
    screenshot.SOPClassUID = uid.SecondaryCaptureImageStorage
    screenshot.set_pixel_data(np.zeros((30, 30, 3), np.uint8), "RGB", 8)
    others = [
        *cine(UNTAGGED[:1], number=10, SeriesDescription="localizer"),
        *(
            image
            for level in range(4)
            for image in cine(UNTAGGED, level=level, number=11, SeriesDescription="cine sax")
        ),
        *long_axis(12),
        *cine(number=13, SeriesDescription="cineDENSE_mid"),
    ]
    save(tmp_path / "a" / "b", stack())
    save(tmp_path / "c", [report, screenshot, *others])
    for name in ("report.pdf", "Thumbs.db", "screen.png", "._IM1.dcm"):
        (tmp_path / name).write_bytes(b"stray")
    found = survey(tmp_path)
    assert_clean(found.study)
    assert {finding.series_number: finding.verdict for finding in found.findings if not finding.used} == {
        10: "single images, not a cine",
        11: "no tags found",
        13: "DENSE, which is not tagging",
    }
    assert sum(found.ignored.values()) == 5


@pytest.mark.parametrize("description", ["", "anonymised"])
def test_tags_are_told_by_the_pixels_when_every_series_has_one_name(tmp_path, description):
    untagged = cine(UNTAGGED, level=1, number=8, SeriesDescription=description)
    assert_clean(load(save(tmp_path, stack(SeriesDescription=description) + untagged)))


def test_a_slice_past_the_apex_with_no_tags_to_see_stays_in_its_stack(tmp_path):
    assert len(load(save(tmp_path, stack() + cine(UNTAGGED, level=3, number=4) + long_axis(9))).slices) == 4


def test_series_overrides_the_choice(tmp_path):
    save(tmp_path, stack() + cine(UNTAGGED, number=8, SeriesDescription="cine"))
    assert [part.series_number for part in load(tmp_path, series=[3, 1]).slices] == [1, 3]
    np.testing.assert_array_equal(load(tmp_path, series=8).slices[0].frames, UNTAGGED)
    with pytest.raises(InputError, match="no series 5; the input has series 1,2,3,8"):
        load(tmp_path, series=[5])


def test_a_lone_long_axis_view_loads_as_a_slice_with_a_warning(tmp_path):
    assert load(save(tmp_path, long_axis(1))).slices[0].warnings[0].code == "long-axis-view"


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        ({"PatientID": "P2"}, "2 patients"),
        ({"PatientName": "Fantôme^Deux"}, "2 patients"),
        ({"StudyInstanceUID": "1.2.4"}, "2 examinations"),
    ],
)
@pytest.mark.parametrize("series", [None, [1, 2]])
def test_two_patients_or_examinations_are_never_merged(tmp_path, difference, message, series):
    with pytest.raises(InputError, match=message):
        load(save(tmp_path, stack([0]) + stack([1], **difference)), series=series)


@pytest.mark.parametrize(("description", "name"), [("DENSE_sax", "DENSE"), ("fast-SENC", "SENC")])
def test_other_encodings_are_refused_by_name(tmp_path, description, name):
    with pytest.raises(InputError, match=name):
        load(save(tmp_path, cine(SeriesDescription=description) + cine(UNTAGGED, number=2)))


def test_parallel_imaging_is_not_taken_for_another_encoding(tmp_path):
    assert_clean(load(save(tmp_path, stack(SeriesDescription="tag SENSE condensed", ProtocolName="Essence"))))


def test_phase_images_alone_are_refused(tmp_path):
    with pytest.raises(InputError, match="only phase"):
        load(save(tmp_path, cine(ImageType=["ORIGINAL", "PRIMARY", "P"])))


def test_a_zip_with_spaces_and_accents_gives_the_clean_study(tmp_path):
    folder = save(tmp_path / "étude du cœur" / "série 1", stack()).parent
    archive = shutil.make_archive(tmp_path / "données (2)", "zip", folder)
    assert_clean(load(folder))
    study = load(archive)
    assert_clean(study)
    assert list(map(str, study.files)) == [archive]


def test_a_dicomdir_stands_for_its_folder(tmp_path):
    from pydicom.fileset import FileSet

    files = FileSet()
    for image in stack(StudyDate="20200101", StudyID="1"):
        files.add(image)
    files.write(tmp_path)
    assert_clean(load(tmp_path / "DICOMDIR"))


def test_the_whole_real_examination_gives_the_same_as_its_short_axis_folder(data):
    whole, part = load(data / "tagged/amrg"), load(data / "tagged/amrg/short-axis")
    assert [each.series_number for each in whole.slices] == list(range(6, 21))
    for a, b in zip(whole.slices, part.slices, strict=True):
        np.testing.assert_array_equal(a.frames, b.frames)
        np.testing.assert_array_equal([*a.times_ms, *a.plane.origin], [*b.times_ms, *b.plane.origin])
        assert a.warnings == b.warnings == ()


def test_a_series_number_that_an_untagged_examination_shares_still_selects(tmp_path):
    save(tmp_path, stack() + cine(UNTAGGED, number=2, StudyInstanceUID="1.2.4", SeriesDescription="cine"))
    assert_clean(load(tmp_path, series=[1, 2, 3]))
