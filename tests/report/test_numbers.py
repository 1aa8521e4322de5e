"""Every number on the page is the files', on screen and on paper, in Chromium and in Firefox."""

import io
from base64 import b64decode
from dataclasses import replace

import pytest
from pypdf import PdfReader

import myotag
from myotag.core.study import Study
from myotag.report.page import report_html
from tests.exams import clinical_result
from tests.firefox import FIREFOX, firefox
from tests.report.numbers import READ_PAGE, check_page, is_rounded_once
from tests.report.results import bare, flagged, named

NAME = "S-017 <b> & $title"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    named(clinical_result(), NAME).save(folder := tmp_path_factory.mktemp("result"))
    return folder


def printed_pages(pdf, name):
    """The text of each, which must all have the study's name and their own number."""
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]
    for number, text in enumerate(pages, 1):
        assert name in text
        assert f"Page {number} of {len(pages)}" in text
        assert "Green-Lagrange strain," in text
    assert "GCS" in pages[0]
    return pages


def test_a_value_that_was_rounded_twice_is_caught():
    assert is_rounded_once("\N{MINUS SIGN}0.182", "-0.18153")
    assert not is_rounded_once("\N{MINUS SIGN}0.181", "-0.18153")


def test_a_whole_study_in_chromium(page, saved):
    page.goto((saved / "report.html").as_uri())
    assert page.title().startswith(NAME)
    printed_pages(page.pdf(format="A4"), NAME)
    assert check_page(page.evaluate(READ_PAGE), saved) > 2000


def test_a_lone_slice_without_times_in_engineering_strain_in_chromium(page, tmp_path):
    myotag.analyze(bare().study, strain="engineering").save(tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert "Engineering strain" in page.inner_text(".summary")
    assert "Green-Lagrange strain," not in page.text_content("main")
    assert check_page(page.evaluate(READ_PAGE), tmp_path) > 200


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed and MYOTAG_FIREFOX is not set")
def test_a_whole_study_in_firefox(saved, tmp_path):
    with firefox(tmp_path / "profile") as tab:
        tab.goto(saved / "report.html")
        assert tab.evaluate("() => document.title").startswith(NAME)
        pages = printed_pages(b64decode(tab.pdf()), NAME)
        assert check_page(tab.evaluate(READ_PAGE), saved) > 2000
    assert all(f"Long axis {index}" in " ".join(pages[2:]) for index in range(3))


def test_many_slices_that_all_need_a_look_fill_their_pages_from_the_first(page, tmp_path):
    result = flagged(0, "A doubt that takes a line or two to explain. " * 4)
    first, last = result.slices[0], replace(result.slices[0], strain=None)
    study = Study(result.study.slices[:1] * 44)
    many = replace(result, study=study, slices=(first,) * 4 + (last,) * 40, twist=None)
    (tmp_path / "report.html").write_text(report_html(named(many, "x" * 120)), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(page.pdf(format="Letter"))).pages]
    assert "Slice 0" in pages[0]
    assert all(f"Page {number} of {len(pages)}" in text for number, text in enumerate(pages, 1))
    assert " ".join(pages).count("Slice 43") == 4
