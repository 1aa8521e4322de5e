"""index.html in a browser."""

import io
import json
from urllib.parse import unquote

import pytest
from pypdf import PdfReader

from myotag.cohort.roster import Member, Roster
from myotag.cohort.tables import write_tables
from myotag.export.documents import as_json, summary
from tests.report.numbers import rows, shows
from tests.report.results import MARKUP
from tests.studies import analyzed

LONG = "W" * 110
NAMES = [LONG, "odd #1 é", *(f"s{number}" for number in range(2, 130))]


def cohort(folder, names, failed=()):
    """Patients are weaker than controls. The second study is a control that is as weak as any patient."""
    members, template = [], as_json(summary(analyzed()))
    for number, name in enumerate(names):
        members.append(Member(name, {"group": ("patient", "control")[number % 2], "age": str(200 - number)}))
        document = json.loads(template)
        gcs = -0.05 if number == 1 else (-0.1, -0.2)[number % 2] - 0.00013 * number
        document["heart"]["measures"]["gcs"] |= {"value": gcs, "trusted": number > 0}
        reasons = [] if number else ["Slice 0: Give `series`.", f"Heart: {MARKUP}"]
        document |= {"status": "ok" if number else "review", "reasons": reasons}
        document["slices"][0]["review"] = {"by": "a person"} if number == 5 else None
        (study := folder / "studies" / name).mkdir(parents=True)
        (study / "summary.json").write_text(json.dumps(document))
        (study / "report.html").write_text("<title>A report</title>")
    write_tables(folder, Roster([*members, *failed]))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    broken = Member("broken", {"group": "", "age": ""}, "It is damaged.")
    return cohort(tmp_path_factory.mktemp("cohort"), NAMES, [broken])


@pytest.fixture
def index(page, folder):
    page.goto((folder / "index.html").as_uri())
    return page


def listed(page):
    return page.locator("main td.name").all_inner_texts()


def test_every_number_in_the_table_is_that_of_cohort_csv(index, folder):
    index.get_by_label("Add").select_option("cure")
    found = index.evaluate(
        """() => [...document.querySelectorAll("main td .estimate")].map((each) => ({
          study: each.closest("tr").cells[0].textContent,
          key: each.closest("table").rows[0].cells[each.parentNode.cellIndex].dataset.column,
          value: each.querySelector(".value").textContent,
          error: each.querySelector(".interval")?.textContent,
        }))"""
    )
    by_name = {row["study"]: row for row in rows(folder / "cohort.csv")}
    assert {"gcs", "cure"} <= {shown["key"] for shown in found}
    assert [shown for shown in found if not shows(shown, by_name[shown["study"]], shown["key"])] == []


def test_sorting_filters_and_search_reach_beyond_the_first_page(index):
    assert listed(index)[:3] == [LONG, "broken", NAMES[1]]
    index.click("[data-column=gcs] button")
    assert listed(index)[:2] == ["s129", "s127"]
    index.keyboard.press("Space")
    assert listed(index)[:2] == [NAMES[1], LONG]
    index.click("text=Next")
    assert listed(index)[-2:] == ["s129", "broken"]
    index.click("[data-column='kept age'] button")
    assert listed(index)[0] == "s129"
    index.get_by_label("Search").fill("S12")
    index.get_by_label("group").first.select_option("patient")
    assert listed(index) == ["s128", "s126", "s124", "s122", "s120", "s12"]
    index.get_by_label("Search").fill("")
    index.get_by_label("group").first.select_option("")
    index.click(".tally .corrected")
    assert listed(index) == ["s5"]
    assert index.inner_text("[role=status]") == "1 study"


def test_an_outlier_within_its_group_links_to_its_study_and_the_way_back_keeps_the_filters(index):
    plot = index.locator("[data-measure=gcs]")
    assert plot.locator("[data-group=control] .outlier").count() == plot.locator(".outlier").count() == 1
    assert "n = 64, median \N{MINUS SIGN}0.108" in plot.locator("[data-group=patient]").text_content()
    index.get_by_label("group").first.select_option("control")
    plot.locator(".outlier").click()
    assert unquote(index.url).endswith(f"/studies/{NAMES[1]}/report.html")
    index.go_back()
    assert len(listed(index)) == 65
    index.get_by_label("Plot by").select_option("age")
    assert plot.locator("[data-group]").count() == 4


def test_reasons_stand_apart_and_in_sight_beside_a_long_name_on_screen_and_on_paper(index):
    reasons = index.locator("main .reasons.review li")
    assert reasons.all_inner_texts() == ["Slice 0: Give the manifest column series.", f"Heart: {MARKUP}"]
    box = reasons.first.bounding_box()
    assert box["x"] + box["width"] <= index.viewport_size["width"]
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(index.pdf())).pages]
    assert "Give the manifest column series." in pages[0]
    assert "s129" in pages[-1]
    assert all(f"Page {number} of {len(pages)}" in text for number, text in enumerate(pages, 1))


def test_one_study_is_singular_and_two_definitions_of_strain_are_pointed_out(page, tmp_path):
    page.goto((cohort(tmp_path, ["a"]) / "index.html").as_uri())
    assert page.inner_text("h1 span") == "1 study"
    assert "Green-Lagrange" in page.inner_text("main")
    text = (tmp_path / "studies/a/summary.json").read_text()
    (tmp_path / "studies/b").mkdir()
    (tmp_path / "studies/b/summary.json").write_text(text.replace('"green-lagrange"', '"engineering"'))
    write_tables(tmp_path, Roster([Member("a"), Member("b")]))
    page.reload()
    assert "cannot be compared" in page.inner_text(".cohort > .reasons")
