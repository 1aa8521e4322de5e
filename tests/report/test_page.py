import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from myotag.report.page import report_html
from tests.browsing import drag, middle_of
from tests.exams import clinical_result
from tests.report.results import MARKUP, bare, blank, flagged, one_image, with_lost_segment
from tests.studies import analyzed


@pytest.fixture
def show(page, tmp_path):
    def opened(result):
        (tmp_path / "report.html").write_text(report_html(result), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("#stage")

    return opened


def test_report_is_written_after_analyze_unless_declined(tmp_path):
    analyzed().save(tmp_path / "with")
    analyzed().save(tmp_path / "without", report=False)
    one_image().save(tmp_path / "contours")
    assert [path.parent.name for path in tmp_path.glob("*/report.html")] == ["with"]


def test_saving_does_not_import_matplotlib():
    code = "import sys, myotag.saving; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_flagged_slice_comes_first_and_its_numbers_are_marked(page, show):
    result = flagged(2)
    show(result)
    assert page.locator(".rail b").all_inner_texts() == ["Slice 2", "Slice 0", "Slice 1"]
    assert "A doubt." in page.inner_text("#standing")
    peaks = [f"{each.peak_ecc:.3f}".replace("-", "\N{MINUS SIGN}") for each in result.slices]
    assert page.inner_text(".details .global td:last-child") == f"({peaks[2]})"
    page.keyboard.press("ArrowDown")
    assert page.inner_text(".details .global td:last-child") == peaks[0]


def test_a_measure_that_the_heart_doubts_is_marked_wherever_it_stands(page, show):
    result = clinical_result()
    measures = dict(result.heart_strain.measures)
    measures["torsion_deg_per_cm"] = replace(measures["torsion_deg_per_cm"], trusted=False)
    show(replace(result, heart_strain=replace(result.heart_strain, measures=measures)))
    assert page.locator(".figures div:has(.doubtful) small").all_text_contents() == ["Peak torsion"]


def test_player_plays_steps_and_draws_each_layer(page, show):
    show(analyzed())
    page.click("text=Play")
    page.wait_for_selector(".caption:has-text('Frame 2')")
    for key in ("Home", "ArrowLeft", "g", "s"):
        page.keyboard.press(key)
    assert page.inner_text(".caption").startswith("Frame 9")
    assert page.get_attribute(".backdrop svg", "viewBox") == "1 2 1 1"
    assert (
        page.locator("#stage .grid polygon").count()
        == page.locator("#stage .strain-map polygon").count()
        > 100
    )


def test_contours_lie_on_their_pixels_when_these_are_not_square(page, show):
    result = one_image()
    show(result)
    (part,), (found,) = result.study.slices, result.slices
    drawn = page.get_attribute("#stage .contour", "points").replace(" ", ",").split(",")
    np.testing.assert_allclose(np.array(drawn, float).reshape(-1, 2), found.wall.endocardium, atol=0.006)
    box = [float(page.get_attribute(".backdrop svg", name)) for name in ("x", "y", "width", "height")]
    edges = np.cumsum(np.reshape(box, (2, 2)), axis=0) / part.spacing_mm + 0.5
    np.testing.assert_allclose(edges, edges.round(), atol=1e-6)
    assert page.is_disabled("text=Play")


def test_zoom_and_window_change_the_view_and_fit_restores_it(page, show):
    show(analyzed())

    def view():
        return float(page.get_attribute("#stage", "viewBox").split()[2]), page.get_attribute(
            "feFuncR", "slope"
        )

    first = view()
    page.mouse.move(*middle_of(page, "#stage"))
    page.keyboard.press("+")
    page.keyboard.down("Shift")
    drag(page, "#stage", 60, 0)
    page.keyboard.up("Shift")
    assert view()[0] < first[0]
    assert float(view()[1]) < float(first[1])
    page.click("text=Fit")
    assert view() == first


def test_untrusted_values_look_untrusted(page, show):
    show(with_lost_segment(flagged(2)))
    page.click('[data-slice="1"]')
    assert page.locator(".details tbody tr").nth(1).inner_text().count("tags lost") == 2
    assert page.locator(".details .curve").nth(5).locator(".untrusted").get_attribute("d").count("M") == 8
    page.click("text=Whole heart")
    wedges = page.locator(".wedge")
    assert wedges.count() == 17
    assert wedges.nth(6).text_content().endswith("7\N{EN DASH}")
    assert page.locator(".wedge.doubtful .small").all_text_contents() == ["13", "14", "15", "16"]
    assert page.locator(".card:has(h2:text-is('Twist')) .doubtful").count() == 3


def test_the_heart_shows_its_numbers_beats_and_turns(page, show):
    show(result := clinical_result())
    page.click("text=Whole heart")
    gls = result.heart_strain.measures["gls"]
    assert f"{-gls.value:.3f}\t± {gls.error:.3f}" in page.inner_text('[data-measure="gls"]')
    assert page.locator(".wedge").last.text_content().startswith("17 apex17\N{MINUS SIGN}0.")
    pictures = [page.evaluate(drawn := "document.querySelector('.solid').toDataURL()")]
    page.get_by_label("Frame of the heart").fill("0")
    pictures.append(page.evaluate(drawn))
    page.locator(".solid").drag_to(page.locator(".bullseye"))
    assert len({*pictures, page.evaluate(drawn)}) == 3


def test_a_long_axis_view_opens_on_its_own_measure_with_open_contours(page, show):
    show(clinical_result())
    page.click('[data-slice="4"]')
    assert page.locator(".details [aria-label=measure] [aria-pressed=true]").inner_text() == "Ell"
    assert page.locator("#stage polyline.contour").count() == 2
    assert f"{-clinical_result().long_axis[1].peak_ell:.3f}" in page.inner_text(".details tr.global")


def test_numbered_sectors_get_no_bullseye_and_frames_stand_in_for_times(page, show):
    show(bare())
    assert page.locator("#stage .badge").all_text_contents() == [f"s{number}" for number in range(1, 7)]
    assert "Time" not in page.text_content(".details .chart")
    page.click("text=Whole heart")
    assert page.locator(".bullseye").count() == 0
    assert "Sectors are numbered" in page.inner_text(".heart")


def test_study_without_a_ventricle_says_so(page, show):
    show(blank())
    assert "No ventricle" in page.inner_text("#standing")
    page.click("text=Methods")
    assert blank().model_hash in page.inner_text(".methods")


def test_markup_shows_as_text(page, show):
    show(flagged(0, MARKUP))
    assert page.inner_text("#standing li") == MARKUP
    assert page.locator("img").count() == 0


def test_print_lays_out_every_slice(page, show):
    show(flagged(1))
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".sheets h2").all_inner_texts() == ["Slice 1", "Slice 0", "Slice 2"]
    assert all(page.is_visible(part) for part in (".bullseye", ".methods", ".sheets .chart >> nth=0"))
    assert not page.is_visible(".player")


def test_result_shows_itself_in_a_notebook(page):
    page.set_content(flagged(0, MARKUP)._repr_html_())
    assert page.frame_locator("iframe").locator("#standing li").inner_text() == MARKUP
