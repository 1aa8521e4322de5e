import csv
import shutil
import time

import numpy as np
import pytest

import myotag
from myotag.cohort.roster import Member, Roster
from myotag.cohort.tables import write_tables
from myotag.store.swap import locked
from tests.browsing import LAPTOP, drag, forwarded, middle_of, serving, settle, watched_page
from tests.exams import clinical
from tests.report.results import blank, flagged, one_image

POINT = '[data-point="16"]'


def press(page, key):
    page.keyboard.press(key)
    settle(page)


def test_drag_undo_redo_save_and_reload(page, session):
    with serving(session.directory) as address:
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
    with serving(session.directory) as address:
        page.goto(address)
        page.click('[data-slice="2"]')
        assert page.locator(".pinned").get_attribute("data-point") == "16"
        page.goto((session.directory / "report.html").as_uri())
    page.click("header >> text=Slices")
    page.click('[data-slice="2"]')
    assert "A person corrected the contours and accepted the slice." in page.inner_text("#standing")
    assert myotag.load_result(session.directory).slices[2].status == "ok"


def test_every_other_edit_is_made_on_the_page_and_told_in_the_report(page, session):
    with serving(session.directory) as address:
        page.goto(address)
        page.click('[data-slice="1"]')
        target = middle_of(page, '[data-point="22"]')
        press(page, "i")
        page.mouse.click(*target)
        settle(page)
        # The diamond now stands right on that control point.
        (x, y), (to_x, to_y) = middle_of(page, ".insertion"), middle_of(page, '[data-point="28"]')
        drag(page, ".insertion", to_x - x, to_y - y)
        settle(page)
        assert page.locator(".pinned").count() == 0
        assert middle_of(page, ".insertion") == pytest.approx((to_x, to_y), abs=20)
        press(page, "t")
        start = np.array(middle_of(page, '[data-node="0"]'))
        drag(page, '[data-node="0"]', 14, 14)
        settle(page)
        assert middle_of(page, ".pinned") == pytest.approx(start + 14, abs=2)
        automatic, now = (page.inner_text(f'[data-{when}="view"]') for when in ("automatic", "now"))
        assert automatic == f"\N{MINUS SIGN}{-session.automatic.slices[1].peak_ecc:.3f}"
        assert page.inner_text(".details .global td:last-child") == now
        page.click(".segments button >> nth=1")
        page.get_by_label("Level", exact=True).select_option("basal")
        page.get_by_label("Frame", exact=True).fill("4")
        page.get_by_label("all views").uncheck()
        page.click(".actions button:text-is('End-systole')")
        page.click('[data-slice="0"]')
        page.click("button:text-is('Drop strain')")
        page.click('[data-slice="2"]')
        press(page, "x")
        assert page.locator(".handle").count() == 0
        press(page, "Control+s")
        page.goto((session.directory / "report.html").as_uri())
    page.click("header >> text=Slices")
    page.click('[data-slice="1"]')
    for deed in (
        "tracking",
        "insertion point",
        "end-systole to frame 4",
        "level to basal",
        "basal anteroseptal as bad",
    ):
        assert deed in page.inner_text("#standing")
    first, _, last = myotag.load_result(session.directory).slices
    assert (first.strain, first.status, first.given_end_systole, last.status) == (
        None,
        "ok",
        None,
        "no-ventricle",
    )


def test_two_tabs_of_which_one_is_behind_a_forwarded_port(page, browser, session):
    with serving(session.directory) as address, forwarded(address) as tunnel, watched_page(browser) as other:
        other.clock.install()
        page.goto(address)
        other.goto(tunnel)
        # Its polls stop, as a hidden tab's do.
        other.clock.pause_at(time.time() + 60)
        drag(page, POINT, 12, 0)
        settle(page)
        press(other, "a")
        assert other.inner_text("#progress") == "The last edit was not made"
        assert (other.locator(".pinned").count(), session.settle()[2].accepted) == (1, False)
        other.click('[data-slice="0"]')
        press(other, "x")
        press(page, "Control+z")
        assert list(session.settle()) == [0]
        press(other, "Control+s")
        page.wait_for_selector("#progress:text-is('Outputs are up to date')")
        assert page.is_disabled("button:text-is('Undo')")
        for each in (page, other):
            each.goto("about:blank")
    assert list(myotag.load_result(session.directory).corrections) == [0]


def test_closing_the_tab_while_it_works_asks_first_and_loses_nothing(browser, session):
    with serving(session.directory) as address:
        page, prompts = browser.new_page(viewport=LAPTOP), []
        page.goto(address)
        # No edit is answered while another program holds the folder.
        with locked(session.directory):
            for point in (16, 24, 32):
                drag(page, f'[data-point="{point}"]', 8, 0)
            page.keyboard.press("a")
            # Headless Chromium asks only when a page is left, and not when it is closed.
            page.on("dialog", lambda dialog: (prompts.append(dialog.type), dialog.dismiss()))
            with page.expect_event("dialog"):
                page.evaluate("setTimeout(() => location.reload())")
            page.close()
        for _ in range(600):
            if (correction := session.settle().get(2)) and correction.accepted:
                break
            time.sleep(0.1)
    assert (len(correction.pins), correction.accepted, prompts) == (3, True, ["beforeunload"])


def test_a_cohort_is_reviewed_study_by_study_and_its_tables_follow(page, saved, tmp_path):
    for name in "ac":
        shutil.copytree(saved, tmp_path / "studies" / name)
    flagged(index=None).save(tmp_path / "studies/b", report=False)
    write_tables(tmp_path, Roster([Member("broken", failure="It is damaged."), *map(Member, "abc")]))
    with serving(tmp_path) as address:
        page.goto(address)
        press(page, "a")
        page.click("text=Next")
        page.wait_for_selector("h1 span:text-is('c')")
        assert page.is_disabled("text=Next")
        assert page.locator(".studies option").all_inner_texts() == [
            "a · ok · corrected",
            "c · review",
            "b · ok",
        ]
        page.keyboard.press("p")
        page.wait_for_selector("h1 span:text-is('a')")
        settle(page)
        assert page.inner_text("#progress") == "Outputs are up to date"
        page.goto("about:blank")
    with (tmp_path / "cohort.csv").open() as file:
        rows = [(row["study"], row["status"], row["corrected"]) for row in csv.DictReader(file)]
    assert rows[1:] == [("a", "ok", "true"), ("b", "ok", "false"), ("c", "review", "false")]


def test_one_segmented_image_is_editable_and_its_folder_name_is_text(page, tmp_path):
    folder = tmp_path / "<img src=x onerror=alert(1)>"
    one_image().save(folder)
    with serving(folder) as address:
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
    with serving(tmp_path) as address:
        page.goto(address)
        page.click("button:text-is('Set centre')")
        page.mouse.click(*middle_of(page, "#stage"))
        settle(page)
        assert page.locator(".handle").count() == 40
        assert "Review" in page.inner_text("#standing")
        page.goto("about:blank")


def test_views_cross_and_measures_keep_their_names_when_an_edit_takes_some_away(page, tmp_path):
    study = clinical().study
    myotag.analyze(myotag.Study(study.slices[1:2], long_axis=study.long_axis[:1])).save(
        tmp_path, report=False
    )
    with serving(tmp_path) as address:
        page.goto(address)
        page.click('[data-slice="0"]')
        # The U's two sides cross each contour of the ring, near the ring's own.
        crossings = [
            middle_of(page, f".crossing >> nth={index}") for index in range(page.locator(".crossing").count())
        ]
        points = np.array([middle_of(page, f'[data-point="{point}"]') for point in range(40)])
        assert len(crossings) == 4
        assert np.linalg.norm(points - np.array(crossings)[:, None], axis=2).min(axis=1).max() < 30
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
