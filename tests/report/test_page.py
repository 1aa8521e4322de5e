import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from myotag.core.reasons import Reason
from myotag.export import palette
from myotag.measures import MEASURES
from myotag.report.page import report_html
from tests.browsing import drag, middle_of
from tests.exams import clinical_result
from tests.report.results import MARKUP, bare, blank, flagged, one_image, with_lost_segment
from tests.studies import analyzed


@pytest.fixture
def show(page, tmp_path):
    def opened(result, tab="Slices"):
        (tmp_path / "report.html").write_text(report_html(result), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        if tab:
            page.click(f"header button:text-is('{tab}')")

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
    assert page.inner_text(".details .global td:last-child .value") == f"({peaks[2]})"
    page.keyboard.press("ArrowDown")
    assert page.inner_text(".details .global td:last-child .value") == peaks[0]


def test_a_measure_that_the_heart_doubts_is_marked_wherever_it_stands(page, show):
    result = clinical_result()
    measures = dict(result.heart_strain.measures)
    measures["twist_deg"] = replace(measures["twist_deg"], trusted=False, reason=Reason("test", "Why."))
    show(replace(result, heart_strain=replace(result.heart_strain, measures=measures)), None)
    assert page.locator(".tile:has(.doubtful)").get_attribute("data-measure") == "twist_deg"
    assert page.inner_text(".summary .why") == "Not trusted: Twist. Why."
    page.click("header >> text=Whole heart")
    assert page.inner_text('.heart [data-measure="twist_deg"] .value').startswith("(")


def test_it_opens_on_a_summary_that_leads_to_the_slice_and_hands_on_the_focus(page, show):
    show(flagged(2), None)
    assert all(page.is_visible(f".summary {part}") for part in (".tiles", ".bullseye", ".chart"))
    assert page.inner_text(".doubts tbody tr").split() == ["Slice", "2", "A", "doubt."]
    assert shlex.split(page.inner_text(".command")) == ["myotag", "review", str(Path(page.url[7:]).parent)]
    page.focus(".doubts button")
    page.keyboard.press("Space")
    assert page.inner_text("#standing h2") == page.inner_text(":focus b") == "Slice 2"
    page.keyboard.press("ArrowDown")
    assert page.inner_text(":focus b") == "Slice 0"


def test_space_presses_the_focused_button_and_else_plays(page, show):
    show(analyzed())
    page.focus("button:text-is('Grid')")
    page.keyboard.press("Space")
    assert page.locator("#stage .grid").count() == 1
    assert page.inner_text(".cine .play") == "Play"
    page.click("h1")
    page.keyboard.press("Space")
    assert page.inner_text(".cine .play") == "Pause"


def test_the_weakest_segment_is_named_and_seen_at_zero_strain(page, show):
    strain = (result := clinical_result()).heart_strain
    peaks = replace(strain.peaks, values=strain.peaks.values.copy())
    peaks.at(measure="ecc", segment="mid inferior").values[:] = 0
    show(replace(result, heart_strain=replace(strain, peaks=peaks)), "Whole heart")
    assert page.get_attribute(".heart .segments tr:has(.least)", "data-segment") == "mid inferior"
    wedge = page.locator('.heart .wedge[data-segment="mid inferior"] path')
    assert page.get_attribute(".heart .weakest", "d") == wedge.get_attribute("d")
    stroke = wedge.evaluate("(path) => getComputedStyle(path).stroke")
    assert max(map(int, re.findall(r"\d+", stroke))) < 128


def test_a_curve_stays_on_its_chart_where_it_is_not_trusted(page, show):
    twist = (result := clinical_result()).twist
    late = np.arange(len(twist.twist_deg)) >= 9
    wild = replace(twist, twist_deg=np.where(late, 80, twist.twist_deg), trusted=~late)
    show(replace(result, twist=wild), "Whole heart")
    box = page.locator('[aria-label="Twist (degrees)"] .curve').evaluate("(curve) => curve.getBBox().y")
    assert box > 0


def test_player_plays_steps_and_draws_each_layer(page, show):
    show(analyzed())
    page.click(".cine .play")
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


def test_the_strain_map_has_the_colours_of_its_values(page, show):
    show(result := flagged(1))
    for key in ("End", "s"):
        page.keyboard.press(key)
    view = result.slices[1]
    values = view.mesh.cell_means("ecc")[view.systolic_frame].ravel()
    fills = page.locator("#stage .strain-map polygon").evaluate_all(
        "(all) => all.map((one) => one.getAttribute('fill'))"
    )
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in palette.DIVERGING])
    drawn = [
        (value, int(fill[4:].split(",")[0]))
        for value, fill in zip(values, fills, strict=True)
        if fill[:3] == "rgb"
    ]
    values, reds = np.transpose(drawn)
    limit = MEASURES["ecc"].limit
    np.testing.assert_allclose(
        reds, np.interp(values, np.linspace(-limit, limit, len(stops)), stops[:, 0]), atol=8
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
    assert page.is_disabled(".cine .play")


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
    page.click(".zoom >> text=Fit")
    assert view() == first


def test_untrusted_values_look_untrusted(page, show):
    show(with_lost_segment(flagged(2)))
    page.click('[data-slice="1"]')
    assert page.locator(".details tbody tr").nth(1).inner_text().count("tags lost") == 2
    assert page.locator(".details .curve").nth(5).locator(".untrusted").get_attribute("d").count("M") == 8
    page.click("header >> text=Whole heart")
    wedges = page.locator(".heart .wedge")
    assert wedges.count() == 17
    assert wedges.nth(6).text_content().endswith("7\N{EN DASH}")
    assert [each[:2] for each in page.locator(".heart .doubtful > title").all_text_contents()] == [
        "13",
        "14",
        "15",
        "16",
    ]
    assert page.locator(".card:has(h2:text-is('Twist')) .doubtful").count() == 2


def test_the_heart_shows_its_numbers_beats_and_turns(page, show):
    show(result := clinical_result())
    page.click("header >> text=Whole heart")
    gls = result.heart_strain.measures["gls"]
    assert f"{-gls.value:.3f} ± {gls.error:.3f}" in page.inner_text('.heart [data-measure="gls"]')
    assert page.locator(".heart .wedge").last.text_content().startswith("17 apex17\N{MINUS SIGN}0.")
    pictures = [page.evaluate(drawn := "document.querySelector('.solid').toDataURL()")]
    page.get_by_label("Frame of the heart").fill("0")
    pictures.append(page.evaluate(drawn))
    page.locator(".solid").drag_to(page.locator(".heart .bullseye"))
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
    page.click("header >> text=Whole heart")
    assert page.locator(".bullseye").count() == 0
    assert "--insertion" in page.inner_text(".heart .thirds")
    page.click("header >> text=Summary")
    assert "--frame-time" in page.inner_text(".untimed")
    assert "`" not in page.text_content("main")


def test_study_without_a_ventricle_says_so(page, show):
    show(blank())
    assert "No ventricle" in page.inner_text("#standing")
    page.click("header >> text=Methods")
    assert blank().model_hash in page.inner_text(".methods")


def test_markup_shows_as_text(page, show):
    show(flagged(0, MARKUP))
    assert page.inner_text("#standing li") == MARKUP
    assert page.locator("img").count() == 0


def test_print_lays_out_every_slice_and_has_no_colour_bar_without_its_map(page, show):
    show(flagged(1))
    page.click(".details button:text-is('Rotation')")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".sheet h2").all_inner_texts() == ["Slice 1", "Slice 0", "Slice 2"]
    assert page.text_content(".sheet .chart .title").startswith("Rotation")
    bars = page.locator(".sheet figure:has(.strain-map) .colour-bar").all_inner_texts()
    assert (
        [bar.split()[0] for bar in bars]
        == ["Ecc"] * page.locator(".sheet .colour-bar").count()
        == ["Ecc"] * 3
    )
    assert not page.is_visible(".player")


def test_result_shows_itself_in_a_notebook(page):
    page.set_content(flagged(0, MARKUP)._repr_html_())
    assert page.frame_locator("iframe").locator(".doubts p").inner_text() == MARKUP
