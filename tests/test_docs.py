import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import myotag
from tools import api_page
from tools.run_docs import PAGES, ROOT, run_page

ALL_PAGES = [*PAGES, ROOT / "CHANGELOG.md"]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each local link and picture."""
    inline = [child for token in tokens(page) for child in token.children or ()]
    for target in (token.attrs.get("href") or token.attrs.get("src") for token in inline):
        if target and "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_resolve():
    known = {page: anchors(page) for page in ALL_PAGES}
    broken = [
        f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
        for page in ALL_PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in known.get(path, ()))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(ROOT / "README.md")}


def test_the_api_page_is_current():
    assert api_page.PAGE.read_text(encoding="utf-8") == api_page.page(), "Run python tools/api_page.py"


@pytest.mark.parametrize(("mark", "runs"), [("", False), ("<!-- not run: it fails -->\n", True)])
def test_a_block_that_fails_fails_its_page_unless_it_is_left_out(tmp_path: Path, mark, runs):
    page = tmp_path / "page.md"
    page.write_text(
        f"```sh\ntouch made\n```\n\n```python\nopen('made')\n```\n\n{mark}```sh\nfalse\ntrue\n```\n"
    )
    assert run_page(page) == runs


def test_the_citation_is_of_this_version():
    assert f"\nversion: {myotag.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
