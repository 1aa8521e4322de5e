import pytest

from myotag.core.errors import InputError
from myotag.io import read_points, read_table


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n10.5,20\n3,4.25",
        "\ufeffX;Y;\r\n10,5;20;\r\n;;\r\n3;4,25;\r\n",
        "sep=;\nx;y\n10,5;20\n3;4,25\n",
        'Points (x and y), by eye\n\nname,Y (px), X (px)\né, 20, 10.5\n"b,c",4.25,3\n',
        'x,y\n"10,5",20\n3,"4,25"\n',
        "x\ty\r1.05E+01\t20\r3\t4.25\r",
        "10.5,20\n3,4.25\n",
        "10,5;20\n3;4,25\n",
        "10.5 20\n3  4.25\n",
    ],
)
def test_points_are_read_however_a_spreadsheet_saved_them(write, text):
    assert read_points(write(text)).tolist() == [[10.5, 20], [3, 4.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n", "no rows"),
        ("x (mm),y (mm)\n1,2\n", "no header with the columns x, y"),
        ("1,2,3\n4,5,6\n", "no header"),
        ("x,y,x\n1,2,3\n", "two columns named x"),
        ("x,y\n1,2\n3,\n", "line 3: y is ''"),
        ("x,y\n1,nan\n", "not a number"),
        ("x,y\n10,5,20,5\n", "more cells than the header"),
        ('x,y\n"1,234",5\n', "decimals or thousands"),
    ],
)
def test_unclear_points_are_refused_with_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        read_points(write(text))


def test_another_encoding_is_named(write):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_points(write("x,y\n1,2\n", "utf-16"))


@pytest.mark.parametrize("text", ["Path\nmy scans/a;1\n", 'Frame time;Path\n;"my scans/a;1"\n'])
def test_text_cells_keep_their_spaces(write, text):
    assert [row.cells["path"] for row in read_table(write(text), ["path"])] == ["my scans/a;1"]
