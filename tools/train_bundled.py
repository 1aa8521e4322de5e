"""Train the bundled models.

python tools/train_bundled.py SUNNYBROOK OUTPUT [--real STUDY] [--only paper|locator|default|long-axis]
"""

from pathlib import Path

import typer

from myotag import load
from myotag.cli.console import show_progress
from myotag.training.bundled import train_bundled


def main(sunnybrook: Path, output: Path, real: Path | None = None, only: str | None = None) -> None:
    train_bundled(sunnybrook, load(real) if real else None, output, only, show_progress)


if __name__ == "__main__":
    typer.run(main)
