"""The review page and its requests, for browsers on this machine. No request names a file."""

import gc
import os
import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from html import escape
from pathlib import Path
from threading import Timer
from typing import Annotated

import uvicorn
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from myotag.core.errors import InputError, with_flags
from myotag.export.documents import Document, as_json
from myotag.report.page import page
from myotag.review.session import Session
from myotag.review.studies import Studies
from myotag.review.tabs import Step

LOOPBACK = "127.0.0.1"
EDITOR = Path(__file__).parent / "editor"
# A pin is carried to the other frames this long after it was answered, even if its page has been closed.
SETTLE_AFTER_S = 0.3
# Any port will do, so that the page works through an SSH tunnel.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def review_app(studies: Studies, token: str) -> FastAPI:
    """Everything lies under /`token`/, and is refused to other hosts' names and other sites' pages."""
    app = FastAPI(openapi_url=None)
    app.include_router(_routes(studies), prefix=f"/{token}")

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host", "")
        own = f"http://{host}"
        allowed = (
            _OWN_HOST.fullmatch(host)
            and request.headers.get("origin", own if request.method == "GET" else None) == own
            and secrets.compare_digest(request.scope["path"][1:].partition("/")[0].encode(), token.encode())
        )
        refusal = {"error": "Open the address that myotag review printed."}
        response = await proceed(request) if allowed else JSONResponse(refusal, 403)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse({"error": with_flags(str(error))}, 400)

    return app


def listen(port: int = 0) -> tuple[socket.socket, str, str]:
    """A socket on loopback, a new token, and the page's address. Port 0 takes a free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Give another `port`."
        ) from error
    # Otherwise a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    token = secrets.token_urlsafe(24)
    return listener, token, f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/"


def review_server(studies: Studies, token: str) -> uvicorn.Server:
    """Run it with ``.run([listener])``. It keeps no log of requests, which would hold the token."""
    return uvicorn.Server(
        uvicorn.Config(review_app(studies, token), log_level="error", ws="none", lifespan="off")
    )


def _routes(studies: Studies) -> APIRouter:
    """Addresses in pages and redirects are relative, so that they hold behind a forwarded port."""
    router = APIRouter()

    @router.get("/")
    def first() -> Response:
        return RedirectResponse("0/")

    @router.get("/studies")
    def listing() -> Response:
        return _json({"cohort": studies.listing()})

    @router.get("/{number}/")
    def start(number: int) -> Response:
        try:
            document = studies.open(number).document()
        except InputError as error:
            onward = f'<p><a href="../{(number + 1) % len(studies)}/">Next study</a>' * studies.is_cohort
            return HTMLResponse(
                f"<!doctype html><title>myotag review</title><p>{escape(with_flags(str(error)))}{onward}", 400
            )
        return HTMLResponse(
            page(document | {"cohort": studies.listing(), "number": number}, "review", [EDITOR])
        )

    @router.get("/{number}/content")
    def current(
        number: int, tab: str | None = None, known: Annotated[tuple[int, ...], Query()] = ()
    ) -> Response:
        return _json(studies.open(number).document(tab, known))

    @router.get("/{number}/revision")
    def revision(number: int) -> int:
        return studies.open(number).session.revision

    @router.get("/{number}/images/{index}")
    def frames(number: int, index: int) -> Response:
        return Response(studies.open(number).sheet(index).picture, media_type="image/png")

    @router.post("/{number}/prepare/{index}")
    def prepare(number: int, index: int) -> None:
        studies.open(number).session.prepare(index)
        _spare_libraries()

    @router.post("/{number}/steps")
    def take(number: int, tab: str, steps: list[Step]) -> Response:
        study = studies.open(number)
        outcomes = study.tabs[tab].take(steps)
        Timer(SETTLE_AFTER_S, _settle, [study.session]).start()
        return _json({"outcomes": outcomes})

    return router


@cache
def _spare_libraries() -> None:
    """A full collection over them takes five times what a pin does. Only once, or no study would be freed."""
    gc.freeze()


def _settle(session: Session) -> None:
    """A page that is still open will have asked for this, and been told of any error."""
    with suppress(InputError):
        session.settle()


def _json(document: Document) -> Response:
    return Response(as_json(document), media_type="application/json")
