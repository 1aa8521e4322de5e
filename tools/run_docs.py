"""Run the shell and Python blocks of the README and the manual as they are written.

python tools/run_docs.py [PAGE ...]

Each page runs from top to bottom in an empty folder, with this Python and its `myotag`. A block under the
line `<!-- not run: why -->` is left out. All pages take a few minutes.
"""

import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}
TIMEOUT_S = 600


def blocks(page: Path) -> Iterator[tuple[int, list[str]]]:
    """The line and the command of each block that is to be run."""
    before = ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence" and token.info in RUNNERS and not before.startswith("<!-- not run:"):
            yield token.map[0] + 1, [*RUNNERS[token.info], token.content]
        before = token.content


def run_page(page: Path) -> bool:
    """Whether every block ran. It stops at the first that does not, and prints its output."""
    with tempfile.TemporaryDirectory() as folder:
        for line, command in blocks(page):
            status, output = _run(command, folder)
            print("FAILED" if status else "ok", f"{os.path.relpath(page)}:{line}", flush=True)
            if status:
                print(output)
                return False
    return True


def _run(command: list[str], folder: str) -> tuple[int, str]:
    """The exit status and the output. Servers that the block started end with it."""
    environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        block = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log, process_group=0
        )
        try:
            status = block.wait(TIMEOUT_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(block.pid, signal.SIGTERM)
        log.seek(0)
        return status, log.read()


if __name__ == "__main__":
    outcomes = [run_page(Path(page)) for page in sys.argv[1:] or PAGES]
    sys.exit(0 if all(outcomes) else 1)
