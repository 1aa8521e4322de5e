import json

import numpy as np
import pytest

import myotag
from myotag.review.session import Session
from tests.browsing import drag, middle_of, serving, settle
from tests.exams import clinical
from tests.report.results import blank, one_image

POINT = '[data-point="16"]'


def press(page, key):
    page.keyboard.press(key)
    settle(page)


def test_drag_undo_redo_save_and_reload(page, session):
    with serving(session) as address:
        page.goto(address)
        start = np.array(middle_of(page, POINT))
        drag(page, POINT, 20, 5)
        settle(page)
        assert middle_of(page, ".pinned") == pytest.approx(start + np.array([20, 5]), abs=1)
        press(page, "Control+z")
        assert page.locator(".pinned").count() == 0
        assert middle_of(page, POINT) == pytest.approx(start, abs=0.1)
        press(page, "Control+Shift+z")
        press(page, "a")
        assert page.inner_text("#progress").startswith("Edits kept")
        page.click("button:text-is('Save')")
        settle(page)
        assert page.inner_text("#progress") == "Outputs are up to date"
        page.goto("about:blank")
    with serving(Session(session.directory)) as address:
        page.goto(address)
        page.click('[data-slice="2"]')
        assert page.locator(".pinned").get_attribute("data-point") == "16"
        page.goto((session.directory / "report.html").as_uri())
    page.click("header >> text=Slices")
    page.click('[data-slice="2"]')
    assert "A person corrected the contours and accepted the slice." in page.inner_text("#standing")
    assert myotag.load_result(session.directory).slices[2].status == "ok"


def test_insertion_point_and_exclusion_by_keys(page, session):
    with serving(session) as address:
        page.goto(address)
        target = middle_of(page, '[data-point="22"]')
        press(page, "i")
        page.mouse.click(*target)
        settle(page)
        assert middle_of(page, ".insertion") == pytest.approx(target, abs=2)
        press(page, "ArrowDown")
        press(page, "x")
        assert "Excluded" in page.inner_text("#standing")
        assert page.locator(".handle").count() == 0
        page.goto("about:blank")
    stored = json.loads((session.directory / "corrections.json").read_text())["slices"]
    assert (stored["0"]["excluded"], stored["2"]["excluded"]) == (True, False)


def test_one_segmented_image_is_editable_and_its_folder_name_is_text(page, tmp_path):
    folder = tmp_path / "<img src=x onerror=alert(1)>"
    one_image().save(folder)
    with serving(Session(folder)) as address:
        page.goto(address)
        assert page.inner_text("h1 span") == folder.name
        drag(page, POINT, 15, 0)
        settle(page)
        press(page, "Control+s")
        page.mouse.click(*middle_of(page, ".pinned"), button="right")
        settle(page)
        assert page.locator(".pinned").count() == 0
        page.goto("about:blank")
    assert (myotag.load_result(folder).labels(0) != one_image().labels(0)).any()


def test_centre_click_gives_contours_where_none_were_found(page, tmp_path):
    blank().save(tmp_path)
    with serving(Session(tmp_path)) as address:
        page.goto(address)
        page.click("button:text-is('Set centre')")
        page.mouse.click(*middle_of(page, "#stage"))
        settle(page)
        assert page.locator(".handle").count() == 40
        assert "Review" in page.inner_text("#standing")
        page.goto("about:blank")


def test_the_measures_keep_their_names_when_an_edit_takes_some_away(page, tmp_path):
    study = clinical().study
    myotag.analyze(myotag.Study(study.slices[1:2], long_axis=study.long_axis[:1])).save(
        tmp_path, report=False
    )
    with serving(Session(tmp_path)) as address:
        page.goto(address)
        page.click('[data-slice="1"]')
        page.click(".details button:text-is('E2')")
        press(page, "x")
        page.click('[data-slice="0"]')
        shown = page.locator(".details [aria-label=measure] button:visible").all_inner_texts()
        assert shown == ["Ecc", "Err", "E1", "E2", "Rotation"]
        assert page.inner_text(".details [aria-label=measure] [aria-pressed=true]") == "E2"
        e2 = myotag.load_result(tmp_path).slices[0].strain.summary("peak", "e2")
        assert page.inner_text(".details .global td:last-child .value") == f"\N{MINUS SIGN}{-e2:.3f}"
        page.goto("about:blank")
