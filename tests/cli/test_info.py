import io
import sys

import pytest

from myotag.cli import main
from myotag.cli.info import info
from myotag.core.errors import InputError
from tests.io.exports import cine, save, stack, tagged


def test_info_gives_the_use_of_each_series_and_prints_header_text_inertly(tmp_path, capsys):
    untagged = cine(tagged(angles=()), number=8, SeriesDescription="[red]cine\x07")
    info([save(tmp_path, stack()[:-3] + stack()[-2:] + untagged)])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "2 grid 1 5 48 x 56 used as slice 1" in lines
    assert "8 [red]cine 1 5 48 x 56 not used: no tags found" in lines
    assert "0 5 1.8 x 1.4 mm 20-180 ms patient 8.0 mm grid, fresh in frame 0" in lines
    assert lines[-1] == "warning: slice 2: A frame is missing after frame 1."


def test_info_lists_the_series_even_when_it_cannot_choose(tmp_path, capsys):
    with pytest.raises(InputError, match="2 patients"):
        info(save(tmp_path, cine() + cine(number=2, PatientID="P2")))
    listing = capsys.readouterr().out
    assert listing.count("not used") == 2
    assert "P2" not in listing


def test_text_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    save(tmp_path, cine(SpecificCharacterSet="ISO_IR 192", SeriesDescription="é 心"))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit, match="0"):
        main(["info", str(tmp_path)])
    assert b"\xe9 \\u5fc3" in sys.stdout.buffer.getvalue()
