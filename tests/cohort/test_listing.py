import pytest
from typer.main import get_command

from myotag import InputError
from myotag.cli import app
from myotag.cohort.columns import OPPOSITES, option_columns
from myotag.cohort.listing import Entry, list_studies, other_files
from tests.io.exports import cine, enhanced, save


def read(folder, text, keep=()):
    (folder / "list.csv").write_bytes(text.encode())
    return list_studies(folder / "list.csv", folder / "out", keep)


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
        ("path,level\na,mid\nb,base\n", "line 3: level must be basal or mid or apical"),
        ("path,insertion\na,107\n", "x and y"),
        ("path,base_first\na,maybe\n", "true or false"),
        ("path,base_first,apex_first\na,1,0\n", "two columns for base_first"),
        ("path\nTotal\n", "holds no studies"),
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


def test_every_option_of_analyze_is_a_column():
    flags = {
        flag for one in get_command(app).commands["analyze"].params for flag in one.opts + one.secondary_opts
    }
    names = {flag[2:].replace("-", "_") for flag in flags if flag.startswith("--")}
    assert names - {"output", "overwrite", "name"} == {*option_columns(), *OPPOSITES}


def test_options_are_read_by_their_types(tmp_path):
    (entry,) = read(
        tmp_path,
        "path,Centre,insertion,--insertion-slice,Apex first,SeenFromApex,Level,model,solver,"
        "Reference frame,export\n"
        'a,"107,130",(90.5 101),2.0,TRUE,no,Mid,own.npz,fastpd,1,"seg, vtk"\n',
    )
    assert entry.analysis == {
        **{"center": (107, 130), "insertion": (90.5, 101), "insertion_slice": 2, "reference_frame": 1},
        **{"base_first": False, "seen_from_apex": False, "level": "mid"},
        **{"model": tmp_path / "own.npz", "solver": "fastpd"},
    }
    assert entry.export == ("seg", "vtk")


def test_a_users_own_column_with_an_options_name_is_no_option(tmp_path):
    text = "path,Name,center,model,level,strain\na,Jane Roe,2,Aera,high,C57BL/6\n"
    assert read(tmp_path, text, ["center"]) == [Entry("a", tmp_path / "a", kept={"center": "2"})]


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,",
        "Total,2,110",
        ",TOTAL: 2,",
        ",,Mean 55",
        "Control Total,1,",
        "n = 2,,",
        "(2 rows)",
        "# sent on 1/2",
    ],
)
def test_totals_and_remarks_are_no_studies(footer, tmp_path, caplog):
    entries = read(tmp_path, f"study,path,age\none,a,50\n{footer}\ntwo,b,60\n{footer}\n")
    assert [entry.name for entry in entries] == ["one", "two"]
    assert "line 5" in caplog.text


def test_a_study_that_is_called_total_is_kept_even_if_it_is_missing(tmp_path):
    (tmp_path / "Total").mkdir()
    entries = read(tmp_path, "study,path\nTotal,Total\nSD 1,scans/gone\nMax,gone.zip\n")
    assert [entry.name for entry in entries] == ["Total", "SD 1", "Max"]


def test_kept_numbers_get_decimal_points_and_other_cells_stay_as_written(tmp_path):
    text = "path;Age (years);ID;Arm\na;54,5;007;A, left\nb;\N{MINUS SIGN}3;1e3;1,5\nc;n/a\n"
    assert [
        [*entry.kept.values()] for entry in read(tmp_path, text, ["age_years", "ID", "arm", "study"])
    ] == [
        ["54.5", "007", "A, left"],
        ["-3", "1e3", "1,5"],
        ["n/a", "", ""],
    ]


@pytest.mark.parametrize(
    ("cells", "copied"),
    [(["950", "12,345", "1,200"], ["950", "12,345", "1,200"]), (["9,5", "12,345"], ["9.5", "12.345"])],
)
def test_a_kept_comma_is_a_decimal_point_only_if_it_cannot_mark_thousands(tmp_path, cells, copied):
    text = "path,bnp\n" + "".join(f'{number},"{cell}"\n' for number, cell in enumerate(cells))
    assert [entry.kept["bnp"] for entry in read(tmp_path, text, ["bnp"])] == copied


def test_groups_that_only_look_alike_are_joined_or_pointed_out(tmp_path, caplog):
    entries = read(tmp_path, "path,arm\na,trait\u00e9\nb,traite\u0301\nc,Trait\u00e9\n", ["arm"])
    assert entries[0].kept == entries[1].kept != entries[2].kept
    assert "capitals" in caplog.text


def test_columns_that_cannot_be_kept_are_refused(tmp_path):
    with pytest.raises(InputError, match="no column 'sex'"):
        read(tmp_path, "path,age\na,3\n", ["sex"])
    with pytest.raises(InputError, match="is a folder"):
        list_studies(tmp_path, tmp_path / "out", ["age"])


def test_a_header_with_its_pixels_is_one_study_and_sidecars_and_segmentations_are_none(tmp_path):
    names = "a.hdr a.img b.PAR b.REC c.tar.gz d.tgz e.seq.nrrd e.seg.nrrd f.nii.gz f.json g.mha h.dcm.gz"
    for name in names.split():
        (tmp_path / name).write_bytes(b"\x08\x00\x01\x00" if name in ("a.img", "b.REC") else b"{}")
    assert [entry.name for entry in list_studies(tmp_path, tmp_path / "out")] == list("abcdefgh")
    assert other_files(tmp_path) == ["e.seg.nrrd"]
