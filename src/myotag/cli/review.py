"""myotag review."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from myotag.cli.compiling import announce_compiling


def review(
    directory: Annotated[Path, Argument(metavar="DIR", help="A folder that segment or analyze wrote.")],
    model: Annotated[
        str | None, Option(metavar="FILE", help="The model's file, if the result was made with one.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="On this machine only; 0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Correct a result in the browser."""
    import webbrowser
    from threading import Thread

    from myotag.review.server import listen, review_server
    from myotag.review.session import Session

    announce_compiling()
    session = Session(directory, model)
    listener, token, address = listen(port)
    with listener, suppress(KeyboardInterrupt):
        print(f"Review at {address}\nEvery edit is kept at once. Press Ctrl+C to stop.", flush=True)
        if browser:
            # Some browsers return only once they have the page.
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        review_server(session, token).run([listener])
    if session.unsaved:
        print("Your edits are kept, but the outputs do not have them yet. Review again, and press Save.")
