"""Run the shell and Python blocks of the README and the manual as they are written.

python tools/run_docs.py [PAGE ...]

Each page runs from top to bottom in an empty folder, with this Python and its `myotag`. A block under the
line `<!-- not run: why -->` is left out. All pages take a few minutes.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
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
    environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    with tempfile.TemporaryDirectory() as folder:
        for line, command in blocks(page):
            run = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, timeout=TIMEOUT_S
            )
            print("FAILED" if run.returncode else "ok", f"{os.path.relpath(page)}:{line}", flush=True)
            if run.returncode:
                print(run.stdout, run.stderr)
                return False
    return True


if __name__ == "__main__":
    outcomes = [run_page(Path(page)) for page in sys.argv[1:] or PAGES]
    sys.exit(0 if all(outcomes) else 1)
