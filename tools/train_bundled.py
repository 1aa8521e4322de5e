"""Train the bundled models.

python tools/train_bundled.py SUNNYBROOK OUTPUT [--only paper|locator|default|long-axis]
"""

from pathlib import Path

import typer

from myotag.cli.console import show_progress
from myotag.training.bundled import train_bundled


def main(sunnybrook: Path, output: Path, only: str | None = None) -> None:
    train_bundled(sunnybrook, output, only, show_progress)


if __name__ == "__main__":
    typer.run(main)
