"""How fast and how well review corrects contours, and what the report costs.

MYOTAG_DATA=... python -m benchmarks.review [report] [latency] [costs] [pins] [slips] [off_muscle]

`screenshots`, which runs only when named, redraws the pictures of the viewer in docs/images.
"""

import gc
import io
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import myotag
from benchmarks.phantoms import frozen_cases
from myotag.correction import OFF_MUSCLE, Correction, Pin
from myotag.export.documents import as_json
from myotag.report.page import report_html
from myotag.review.bending import outwards
from myotag.review.commands import DragNode, DragPoint
from myotag.review.edits import SliceEditor
from myotag.review.nodes import tag_nodes
from myotag.review.session import Session
from myotag.review.studies import OpenStudy
from myotag.review.tabs import Step
from myotag.segmentation.model import load_model
from myotag.simulation import Protocol, simulate_study
from tests.browsing import chromium, drag, serving, settle, watched_page
from tests.motion.slips import segment_errors, slipping
from tests.review.hand import FAULTS, correct, drag_worst_node, spoiled

DATA = Path(os.environ["MYOTAG_DATA"])
PINS, GOOD_DICE, DRAGS = 5, 0.85, 40
SLIP_SUBJECTS, SLIP_PLACES, MAX_SEGMENT_ERROR = 8, (0.6, 2.7, 4.8), 0.02
# From the pointer's release to the first animation frame with the new shapes, and to that with the numbers.
STOPWATCH = """() => {
  window.waits = [];
  document.querySelector("#stage").addEventListener("pointerup", async ({ timeStamp }) => {
    const until = async (done) => {
      do await new Promise(requestAnimationFrame);
      while (!done());
      return performance.now() - timeStamp;
    };
    const shapes = document.querySelector("#stage .contour");
    const drawn = await until(() => !shapes.isConnected);
    waits.push([drawn, await until(() => !document.body.matches(".waiting"))]);
  }, true);
}"""


@cache
def amrg() -> myotag.Result:
    return myotag.analyze(myotag.load(DATA / "tagged" / "amrg"), name="Auckland volunteer")


def report() -> None:
    """Size and processor time of the report on amrg."""
    result, start = amrg(), time.process_time()
    size = len(report_html(result).encode())
    print(
        f"report: {size / 1e6:.1f} MB in {time.process_time() - start:.2f} s for {len(result.slices)} slices"
    )


def drags(kind: str) -> Iterator[tuple[int, int, int, complex]]:
    """The view, frame, point or node, and step in mm of each drag. Every eighth goes on to another view."""
    rng = np.random.default_rng(0)
    views = [index for index, view in enumerate(amrg().views) if view.status == "ok" and view.strain]
    for count in range(DRAGS):
        index = views[round(count // 8 * (len(views) - 1) / (DRAGS // 8 - 1))]
        view = amrg().views[index]
        points = (
            view.wall.points
            if kind == "point"
            else tag_nodes(amrg().study.views[index], view.tags, view.wall).points
        )
        handle = rng.integers(len(points))
        yield (
            index,
            int(rng.integers(3, 14)),
            int(handle),
            rng.uniform(3, 7) * np.exp(2j * np.pi * rng.random()),
        )


def spread(values_ms: Sequence[float]) -> str:
    return "median {:.0f} ms, 90% {:.0f}, worst {:.0f}".format(*np.percentile(values_ms, [50, 90, 100]))


def latency() -> None:
    """Drags of 3 to 7 mm on all of amrg, through Chromium, the server and the disk, by the clock."""
    for kind in ("point", "node"):
        with tempfile.TemporaryDirectory() as folder:
            amrg().save(folder, report=False)
            with serving(folder) as address, chromium() as browser, watched_page(browser) as page:
                page.goto(address)
                page.evaluate(STOPWATCH)
                if kind == "node":
                    page.keyboard.press("g")
                meter = page.context.new_cdp_session(page)
                meter.send("Performance.enable", {"timeDomain": "threadTicks"})
                for count, (index, frame, handle, step) in enumerate(drags(kind)):
                    if count % 8 == 0:
                        page.click(f'[data-slice="{index}"]')
                        # A person looks at a view before the first drag, and meanwhile it is prepared.
                        page.evaluate(f"fetch('prepare/{index}', {{method: 'POST'}}).then(() => null)")
                    page.get_by_label("Frame", exact=True).fill(str(frame))
                    step *= page.evaluate("document.querySelector('#stage').getScreenCTM().a")
                    drag(page, f'[data-{kind}="{handle}"]', step.real, step.imag)
                    page.wait_for_function("(count) => waits.length > count", arg=count)
                shapes, numbers = np.transpose(page.evaluate("waits"))
                metrics = {
                    each["name"]: each["value"] for each in meter.send("Performance.getMetrics")["metrics"]
                }
                page.goto("about:blank")
        print(f"The page's own processor time: {1000 * metrics['TaskDuration'] / DRAGS:.0f} ms a drag.")
        print(
            f"{DRAGS} drags of a {kind}. To its shapes: {spread(shapes)}. To all numbers: {spread(numbers)}."
        )


def costs() -> None:
    """The same drags without a browser, in the server's processor time."""
    for kind in ("point", "node"):
        with tempfile.TemporaryDirectory() as folder:
            amrg().save(folder, report=False)
            study, times = OpenStudy(Path(folder)), []
            shown = study.document()
            gc.freeze()  # as the server does
            for number, (index, frame, handle, step) in enumerate(drags(kind), 1):
                study.session.prepare(index)
                if kind == "point":
                    at = shown["slices"][index]["contours"][frame][handle] + [step.real, step.imag]
                    action = DragPoint(slice=index, pin=Pin(frame, handle), at=tuple(at))
                else:
                    point, at = shown["editable"][index]["nodes"]["positions"][[0, frame], handle]
                    at = at + np.array([step.real, step.imag])
                    action = DragNode(slice=index, point=tuple(point), frame=frame, at=tuple(at))
                start = time.process_time()
                as_json(
                    {
                        "outcomes": study.tabs[""].take(
                            [Step(number=number, shown=shown["revision"], action=action)]
                        )
                    }
                )
                drawn = time.process_time()
                as_json(news := study.document(known=shown["keys"]))
                slices = [new or old for new, old in zip(news["slices"], shown["slices"], strict=True)]
                shown = news | {"slices": slices}
                times.append((drawn - start, time.process_time() - start))
        shapes, numbers = 1000 * np.transpose(times)
        print(f"Processor time, {kind}. To its shapes: {spread(shapes)}. To all numbers: {spread(numbers)}.")


def slips() -> None:
    """The worst segment's error in end-systolic Ecc, as a hand drags the page's nodes to undo a slip."""
    rows = []
    for seed, along in product(range(SLIP_SUBJECTS), SLIP_PLACES):
        scan = simulate_study(seed, slices=1, protocol=Protocol(frames=18, frame_ms=32.0))
        (phantom,), end = scan.phantoms, scan.phantoms[0].end_systole
        cine = slipping(phantom.slice, phantom.contours(0), phantom.track, along, frames=2)
        with tempfile.TemporaryDirectory() as folder:
            myotag.analyze(myotag.Study((cine,))).save(folder, report=False)
            session, errors = Session(folder), []
            while True:
                (view,) = session.result().slices
                errors.append(segment_errors(view.motion, view.wall, phantom.track)[end].max())
                if len(errors) == 3 or errors[-1] < MAX_SEGMENT_ERROR:
                    break
                drag_worst_node(session, 0, phantom.track, end)
        if len(errors) > 1:
            rows.append((errors[0], errors[1], errors[-1], view.status == "ok"))
    before, first, second, ok = np.transpose(rows)
    print(f"{len(rows)} of {SLIP_SUBJECTS * len(SLIP_PLACES)} slices slipped; {ok.sum():.0f} end as ok.")
    for name, errors in {"No drag": before, "One drag": first, "Two at most": second}.items():
        within = np.sum(errors < MAX_SEGMENT_ERROR)
        print(f"| {name} | {np.median(errors):.3f} | {errors.max():.3f} | {within} |")


def off_muscle() -> None:
    """How many drags of amrg's epicardium, straight outwards in the reference frame, are flagged."""
    rng, views = (
        np.random.default_rng(0),
        [index for index, view in enumerate(amrg().views) if view.status == "ok"],
    )
    flagged: dict[int, list[bool]] = {2: [], 5: [], 10: [], 20: []}
    for index in views:
        editor, view = SliceEditor(amrg(), index, load_model()), amrg().views[index]
        for distance_mm, flags in flagged.items():
            point = int(rng.integers(len(view.wall.endocardium), len(view.wall.points)))
            to_mm = view.wall.points[point] + distance_mm * outwards(view.wall)[point]
            drawing = editor.carry(
                editor.pin(Correction(), Pin(view.reference_frame, point), tuple(to_mm))
            ).drawing
            flags.append(OFF_MUSCLE in [reason.code for reason in drawing.reasons])
    for distance_mm, flags in flagged.items():
        print(f"{distance_mm} mm: {sum(flags)} of {len(flags)} flagged")


def pins() -> None:
    """Mean myocardial Dice over all frames of the frozen phantoms, as a simulated hand pins points."""
    scores: dict[str, list[list[float]]] = {fault: [] for fault in ("automatic", *FAULTS)}
    for number, case in enumerate(frozen_cases(DATA)):
        study = myotag.Study((case.phantom.slice,))
        found = myotag.segment(
            study, center=tuple(case.phantom.contours(0).center / study.slices[0].spacing_mm)
        )
        fault = FAULTS[number % len(FAULTS)]
        for name, start in (("automatic", found), (fault, spoiled(found, fault, number))):
            scores[name].append(correct(start, case.phantom, load_model(), PINS))
    print(f"| Start | Slices | Dice after 0 to {PINS} pins | Reach {GOOD_DICE} | Lowest after {PINS} |")
    for name, rows in scores.items():
        means = " ".join(f"{each:.2f}" for each in np.mean(rows, axis=0))
        reached = sum(max(row) >= GOOD_DICE for row in rows)
        print(f"| {name} | {len(rows)} | {means} | {reached} | {min(row[-1] for row in rows):.3f} |")


def screenshots() -> None:
    """The views of amrg, at laptop size."""
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser, watched_page(browser) as page:

        def shoot(name: str) -> None:
            page.click("h1")
            path = Path(__file__).parent.parent / "docs" / "images" / f"{name}.webp"
            Image.open(io.BytesIO(page.screenshot())).save(path, quality=85)

        amrg().save(folder := Path(scratch, "amrg"))
        page.goto((folder / "report.html").as_uri())
        # The picture must not show this run's scratch folder.
        page.evaluate("document.querySelector('.command').textContent = 'myotag review DIR'")
        shoot("summary")
        page.click("header >> text=Slices")
        page.click('[data-slice="6"]')
        page.keyboard.press("End")
        page.click("button:text-is('Strain')")
        shoot("report")
        page.click("header >> text=Whole heart")
        shoot("whole-heart")
        with serving(folder) as address:
            page.goto(address)
            page.click('[data-slice="6"]')
            page.keyboard.press("t")
            page.click(".segments button >> nth=3")
            settle(page)
            shoot("review")
            page.goto("about:blank")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (report, latency, costs, pins, slips, off_muscle, screenshots)}
    for name in sys.argv[1:] or ("report", "latency", "costs", "pins", "slips", "off_muscle"):
        parts[name]()
