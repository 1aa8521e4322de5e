"""The viewer as one page, with its scripts and styles inside it."""

import html
from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from myotag.export.documents import Document, as_json
from myotag.report.content import content, image
from myotag.report.sheets import sheet
from myotag.result import Result

NAME = "report.html"
VIEWER = Path(__file__).parent / "viewer"


def report_html(result: Result) -> str:
    """The report, which needs no other file and no network."""
    return _report(result).decode()


def _report(result: Result) -> bytes:
    images = []
    for cine, view in zip(result.study.views, result.views, strict=True):
        tiles = sheet(cine, view, whole=False)
        images.append(image(_data_url("image/jpeg", tiles.picture), tiles))
    links = [(name, name) for name in ("heart.csv", "summary.json", "strain.csv", "overlay.png")]
    return page(content(result) | {"images": images}, "report", name=result.options.name, links=links)


def write_report(path: Path, result: Result) -> None:
    """Write `report_html`."""
    path.write_bytes(_report(result))


def notebook_html(result: Result) -> str:
    """The report in a frame of its own, so that it and the notebook leave each other alone."""
    return (
        '<iframe title="myotag report" sandbox="allow-scripts" style="width:100%;height:680px;border:0" '
        f'srcdoc="{html.escape(report_html(result))}"></iframe>'
    )


def page(
    document: Document,
    entry: str,
    folders: Sequence[Path] = (),
    *,
    name: str | None = None,
    links: Iterable[tuple[str, str | None]] = (),
) -> bytes:
    """A page, in UTF-8, that runs the module `entry` on a document.

    `folders` add to the viewer's modules and styles, and `name` is for its tab. `links` are texts and
    addresses, for a browser that runs no scripts.
    """
    files = [path for folder in (VIEWER, *folders) for path in sorted(folder.iterdir())]
    modules = {
        path.stem: _data_url("text/javascript", path.read_bytes()) for path in files if path.suffix == ".js"
    }
    parts = {
        "styles": "".join(path.read_text(encoding="utf-8") for path in files if path.suffix == ".css"),
        "modules": _script_json({"imports": modules}).decode(),
        "entry": entry,
        "title": html.escape(f"{name} · myotag {entry}" if name else f"myotag {entry}"),
        "files": "".join(_list_item(*link) for link in links),
    }
    # The document is megabytes, so it stays in bytes and is copied once.
    halves = (VIEWER / "page.html").read_text(encoding="utf-8").split("$content")
    return _script_json(document).join(Template(half).substitute(parts).encode() for half in halves)


def _list_item(text: str, address: str | None) -> str:
    text = html.escape(text)
    return f'<li><a href="{html.escape(address)}">{text}</a>' if address else f"<li>{text}"


def _script_json(document: Document) -> bytes:
    """Without a literal <, no text can end the script element that holds it."""
    return as_json(document).replace(b"<", b"\\u003c")


def _data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"
