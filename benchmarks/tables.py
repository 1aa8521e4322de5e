"""Printing Markdown tables, section by section."""

import os
import sys
from collections.abc import Callable
from pathlib import Path


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row("---", *["---:"] * (len(names) - 1))


def run_sections(*sections: Callable[[Path], None]) -> None:
    """Run the sections that the command line names, or all, on the reference data."""
    named = {section.__name__: section for section in sections}
    if not named.keys() >= set(sys.argv[1:]):
        sys.exit(f"Give any of {', '.join(named)}, or nothing to run them all.")
    if not os.environ.get("MYOTAG_DATA"):
        sys.exit("Set MYOTAG_DATA to the folder of reference data.")
    for name in sys.argv[1:] or named:
        print(f"\n## {name}\n", flush=True)
        named[name](Path(os.environ["MYOTAG_DATA"]))
