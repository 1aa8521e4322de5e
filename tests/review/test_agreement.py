"""Whatever is done, in any order, the page, the files and a fresh run with the same corrections agree."""

import json
import shutil
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import myotag
from myotag.export.documents import as_json
from myotag.report.content import _with_flags, content
from myotag.review.studies import OpenStudy
from myotag.review.tabs import Step
from tests.exams import clinical, clinical_result

EDITS = (
    *("pin", "release", "anchor", "unanchor", "center", "insertion", "level", "segment"),
    *("reference_frame", "end_systolic_frame", "drop", "accept", "exclude", "reset"),
)
KINDS = (*EDITS, "pin", "anchor", "undo", "undo", "redo", "save", "restart", "analyze")
# Two slices and a long-axis view, so that edits meet.
VIEWS = (0, 1, 3)


def plain(document):
    return json.loads(as_json(document))


def action(kind, index, page, rng):
    """What the page would send, from what it shows."""
    view, extra = page["slices"][index], page["editable"][index]
    entry = [*page["summary"]["slices"], *page["summary"]["long_axis"]][index]
    contours, nodes, frame = np.array(view["contours"]), extra["nodes"], int(rng.integers(2, 9))
    if kind in ("pin", "center", "insertion") and not len(contours):
        return None
    details = {
        "accept": {"seen": entry["reason_codes"]},
        "level": {"level": rng.choice(["basal", "apical"])},
    }.get(kind, {})
    if kind == "pin":
        point = int(rng.integers(contours.shape[1]))
        details = {
            "pin": {"frame": frame, "point": point},
            "at": contours[frame, point] + rng.normal(0, 2, 2),
        }
    elif kind == "release":
        details = view["pins"] and {"pin": view["pins"][0]}
    elif kind in ("center", "insertion"):
        details = {"at": contours[0].mean(axis=0) if kind == "center" else contours[0, rng.integers(16, 40)]}
    elif kind == "segment":
        details = extra["segments"] and {"stretch": rng.choice(extra["segments"])["stretch"]}
    elif kind.endswith("_frame"):
        details = {
            "frame": frame % 3 if kind == "reference_frame" else frame,
            "everywhere": bool(rng.integers(2)),
        }
    elif kind.endswith("anchor"):
        if not nodes or (kind == "unanchor" and not nodes["held"]):
            return None
        node, frame = nodes["held"][0] if kind == "unanchor" else (int(rng.integers(8)), frame)
        at = None if kind == "unanchor" else nodes["positions"][frame][node] + rng.normal(0, 3, 2)
        kind, details = (
            "anchor",
            {"point": nodes["positions"][entry["reference_frame"]][node], "frame": frame, "at": at},
        )
    return None if details == [] else plain({"kind": kind, "slice": index} | details)


class Desk:
    """A folder, its server and one tab, with a plain model of what undo must give back."""

    def __init__(self, root):
        self.root, self.folder, self.numbers = root, root / "study", count(1)
        clinical_result().save(self.folder, report=False)
        self.restart()

    def restart(self):
        self.study, self.undo, self.redo = OpenStudy(self.folder), [], []
        self.page = plain(self.study.document("tab"))

    def look(self):
        """As the page does, it keeps the views that it has."""
        old, self.page = self.page["slices"], plain(self.study.document("tab", self.page["keys"]))
        self.page["slices"] = [entry or known for entry, known in zip(self.page["slices"], old, strict=True)]

    def stored(self):
        path = self.folder / "corrections.json"
        return json.loads(path.read_bytes())["slices"] if path.exists() else {}

    def do(self, kind, index, rng):
        before, outcome = self.stored(), {}
        if kind == "restart":
            self.restart()
        elif kind == "analyze":
            clinical_result().save(self.folder, report=False)
        elif wanted := action(kind, index, self.page, rng) if kind in EDITS else {"kind": kind}:
            step = Step(number=next(self.numbers), shown=self.page["revision"], action=wanted)
            (outcome,) = self.study.tabs["tab"].take([step])
        self.look()
        source, target = (self.undo, self.redo) if kind == "undo" else (self.redo, self.undo)
        if kind in EDITS and outcome and "error" not in outcome:
            self.undo, self.redo = [*self.undo, before], []
        elif kind in ("undo", "redo") and source:
            assert self.stored() == source.pop()
            target.append(before)
        else:
            assert kind in EDITS or "error" not in outcome
            assert self.stored() == before
        assert (self.page["can_undo"], self.page["can_redo"]) == (bool(self.undo), bool(self.redo))
        if kind in ("save", "analyze"):
            assert not self.page["unsaved"]
        if not self.page["unsaved"]:
            written = _with_flags(json.loads((self.folder / "summary.json").read_bytes()))
            assert {name: written[name] for name in self.page["summary"]} == self.page["summary"]

    def check_against_a_fresh_run(self):
        fresh = self.root / "fresh"
        fresh.mkdir()
        if self.stored():
            shutil.copy(self.folder / "corrections.json", fresh)
        shown = plain(content(myotag.analyze(clinical().study).save(fresh, report=False)))
        assert {name: self.page[name] for name in shown} == shown
        self.study.save()
        for path in [*fresh.glob("*.csv"), *fresh.glob("[!.]*.json"), *fresh.glob("*.nii.gz")]:
            assert (self.folder / path.name).read_bytes() == path.read_bytes(), path.name
        assert plain(content(myotag.load_result(self.folder))) == shown


@settings(max_examples=2, phases=[Phase.generate])
@given(st.permutations(KINDS), st.integers(0, 999))
def test_the_page_the_files_and_a_fresh_run_agree(kinds, seed):
    rng = np.random.default_rng(seed)
    with TemporaryDirectory() as root:
        desk = Desk(Path(root))
        for kind in kinds:
            held = {"release": "pins", "unanchor": "anchors"}.get(kind)
            views = [int(index) for index, stored in desk.stored().items() if stored.get(held)]
            desk.do(kind, int(rng.choice(views or VIEWS)), rng)
        desk.check_against_a_fresh_run()
