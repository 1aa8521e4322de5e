"""The myotag command: parse, call, print."""

import io
import sys
import warnings
from typing import Annotated

import typer

from myotag._runtime.process import tune_process
from myotag.cli.analyze import analyze, segment, track
from myotag.cli.batch import batch
from myotag.cli.evaluate import evaluate
from myotag.cli.info import info
from myotag.cli.review import review
from myotag.cli.simulate import demo, simulate
from myotag.cli.train import train
from myotag.core.errors import InputError, with_flags
from myotag.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (demo, info, segment, analyze, track, review, batch, train, evaluate, simulate):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"myotag {__version__}")
        raise typer.Exit


@app.callback()
def _myotag(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Left-ventricle contours, motion and strain from tagged cardiac MR. For research only."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input ends it with one line and exit status 2."""
    tune_process()
    # Names from users' files can hold any letter, and a pipe on Windows only those of its code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app(arguments, prog_name="myotag")
    except InputError as error:
        print(f"error: {with_flags(' '.join(str(error).split()))}", file=sys.stderr)
        sys.exit(2)
