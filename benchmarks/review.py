"""How fast and how well review corrects contours, and what the report costs.

MYOTAG_DATA=... python -m benchmarks.review [report] [latency] [pins]

`screenshots`, which runs only when named, redraws the pictures of the viewer in docs/images.
"""

import io
import os
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import myotag
from benchmarks.phantoms import frozen_cases
from myotag.report.page import report_html
from myotag.review.session import Session
from myotag.segmentation.model import load_model
from tests.browsing import chromium, drag, serving, settle, watched_page
from tests.review.hand import FAULTS, correct, spoiled

DATA = Path(os.environ["MYOTAG_DATA"])
PINS, GOOD_DICE, DRAGS = 5, 0.85, 40
# From the pointer's release to the first animation frame after the contour's points have changed.
STOPWATCH = """() => {
  window.waits = [];
  const lines = () => [...document.querySelectorAll("#stage .contour")].map((each) => each.outerHTML).join();
  addEventListener("pointerup", ({ timeStamp }) => {
    const before = lines();
    const stop = () => waits.push(performance.now() - timeStamp);
    const look = () => (lines() === before ? requestAnimationFrame(look) : stop());
    look();
  }, true);
}"""


@cache
def amrg() -> myotag.Result:
    return myotag.analyze(myotag.load(DATA / "tagged" / "amrg"))


def report() -> None:
    """Size and processor time of the report on amrg."""
    result, start = amrg(), time.process_time()
    size = len(report_html(result).encode())
    print(
        f"report: {size / 1e6:.1f} MB in {time.process_time() - start:.2f} s for {len(result.slices)} slices"
    )


def latency() -> None:
    """Drags of 15 to 40 screen pixels on amrg, through Chromium, the server and the disk."""
    rng = np.random.default_rng(0)
    slices = [index for index, each in enumerate(amrg().slices) if each.status == "ok"]
    with tempfile.TemporaryDirectory() as folder:
        amrg().save(folder)
        with serving(Session(folder)) as address, chromium() as browser, watched_page(browser) as page:
            page.goto(address)
            page.evaluate(STOPWATCH)
            for count in range(DRAGS):
                if count % 8 == 0:
                    with page.expect_response("**/prepare"):
                        page.click(f'[data-slice="{slices[count // 8 % len(slices)]}"]')
                page.get_by_label("Frame", exact=True).fill(str(rng.integers(20)))
                step = rng.uniform(15, 40) * np.exp(2j * np.pi * rng.random())
                drag(page, f'[data-point="{rng.integers(40)}"]', step.real, step.imag)
                page.wait_for_function("(count) => waits.length > count", arg=count)
                settle(page)
            waits = page.evaluate("waits")
    median, high, worst = np.percentile(waits, [50, 90, 100])
    print(
        f"release to contours: median {median:.0f} ms, 90% {high:.0f} ms, worst {worst:.0f} ms, {DRAGS} drags"
    )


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
        page.click('[data-slice="6"]')
        page.keyboard.press("End")
        page.click("button:text-is('Strain')")
        shoot("report")
        page.click("text=Whole heart")
        shoot("whole-heart")
        with serving(Session(folder)) as address:
            page.goto(address)
            with page.expect_response("**/5/prepare"):
                page.click('[data-slice="5"]')
            page.get_by_label("Frame", exact=True).fill("3")
            drag(page, '[data-point="4"]', 0, 6)
            settle(page)
            shoot("review")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (report, latency, pins, screenshots)}
    for name in sys.argv[1:] or ("report", "latency", "pins"):
        parts[name]()
