import pytest

from myotag import InputError
from myotag.cohort.listing import Entry, list_studies
from tests.io.exports import cine, enhanced, save


def read(folder, text):
    (folder / "list.csv").write_bytes(text.encode())
    return list_studies(folder / "list.csv", folder / "out")


@pytest.mark.parametrize(
    "text",
    [
        "study,path,spacing\none,scans/a.npy,1.5\ntwo,b,\n",
        "\ufeffStudy;PATH;Spacing;Notes\r\n;;;\r\none;scans\\a.npy;1,5;x\r\n\r\ntwo; b ;;\r\n;;;\r\n",
        'My cohort\npath\tstudy\tSpacing X\tSpacing Y\n"scans/a.npy"\tone\t1.5\t1.5\nb\ttwo\n',
        "Study ID,Path,Spacing (mm)\none,scans/a.npy,1.5\ntwo,b,NA\n",
        "StudyName;Path;Pixel spacing [mm];Study date\none;scans/a.npy;1,5 x 1,5;2020\ntwo;b\n",
        'Study ID,study,path,spacing\n17,one,scans/a.npy,"1.5,1.5"\n18,two,b,\n',
    ],
)
def test_a_manifest_is_read_as_people_and_spreadsheets_write_it(text, tmp_path):
    assert read(tmp_path, text) == [
        Entry("one", tmp_path / "scans/a.npy", {"spacing": (1.5, 1.5)}),
        Entry("two", tmp_path / "b"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path\na/scan.zip\nb/Scan.zip\n", "2 studies are named"),
        ("study,path\n../up,a\n", "cannot be a folder's name"),
        ("study,path\none,\n", "line 2 has no path"),
        ("file\na\n", "no header with the columns path"),
        ("path,Frame time (s)\na,0.04\n", "another unit"),
        ("path,Study ID,Study name\na,1,one\n", "two columns for study"),
    ],
)
def test_an_ambiguous_manifest_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_unused_columns_and_unnamed_studies_are_announced(tmp_path, caplog):
    read(tmp_path, "Subject,path\none,Doe_Jane\n")
    assert "not used: subject" in caplog.text
    assert "names go into the tables" in caplog.text


def test_a_second_path_makes_a_pair(tmp_path):
    (entry,) = read(tmp_path, "path,Path 2\nx.nii,y.nii\n")
    assert entry.paths == [tmp_path / "x.nii", tmp_path / "y.nii"]


def test_a_dicom_file_with_no_extension_is_a_study(tmp_path):
    assert [entry.name for entry in list_studies(save(tmp_path, [enhanced(cine())]), tmp_path / "out")] == [
        "IM1"
    ]


def test_masks_and_the_hearts_size_are_arguments_of_the_analysis(tmp_path):
    entries = read(
        tmp_path, "path;Mask;Mask frame;cavity;Heart size (mm)\na;m/a.nii;1 0 2;3.0;6,5\nb;b.nii;0\nc;;;3\n"
    )
    assert [entry.analysis for entry in entries] == [
        {"masks": tmp_path / "m/a.nii", "mask_frame": [1, 0, 2], "cavity": 3, "heart_size": 6.5},
        {"masks": tmp_path / "b.nii", "mask_frame": 0},
        {},
    ]
