"""myotag review."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from myotag.cli.compiling import announce_compiling


def review(
    directory: Annotated[
        Path, Argument(metavar="DIR", help="A folder that segment, analyze or batch wrote.")
    ],
    model: Annotated[
        str | None, Option(metavar="FILE", help="The model's file, if the result was made with one.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="On this machine only; 0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Correct a result, or a cohort's results, in the browser."""
    import webbrowser
    from threading import Thread

    from myotag.review.server import listen, review_server
    from myotag.review.studies import Studies

    announce_compiling()
    studies = Studies(directory, model)
    listener, token, address = listen(port)
    with listener, suppress(KeyboardInterrupt):
        print(f"Review at {address}\nEvery edit is kept at once. Press Ctrl+C to stop.", flush=True)
        if studies.is_cohort:
            print(f"Studies that need review: {studies.flagged} of {len(studies)}.", flush=True)
        if browser:
            # Some browsers return only once they have the page.
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        review_server(studies, token).run([listener])
    if names := ", ".join(studies.unsaved()):
        print(f"Your edits are kept, but the outputs of {names} lack them. Review again, and press Save.")
