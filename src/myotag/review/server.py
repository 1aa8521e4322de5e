"""The review page and its requests, for one browser on this machine. No request names a file."""

import gc
import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Literal

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from myotag.core.errors import InputError
from myotag.core.options import Point
from myotag.correction import Correction, Pin
from myotag.export.documents import Document, as_json, rounded
from myotag.io.files import printable
from myotag.report.content import content, image
from myotag.report.page import page
from myotag.report.sheets import Sheet, sheet
from myotag.review.session import Session

LOOPBACK = "127.0.0.1"
EDITOR = Path(__file__).parent / "editor"
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _Place(BaseModel, allow_inf_nan=False):
    at: Point


class _Drag(_Place):
    pin: Pin


class _Verdict(BaseModel):
    verdict: Literal["accepted", "excluded"] | None


def review_app(session: Session, token: str) -> FastAPI:
    """Everything lies under /`token`/, and is refused to other hosts' names and other sites' pages."""
    app = FastAPI(openapi_url=None)
    app.include_router(_viewing(session), prefix=f"/{token}")
    app.include_router(_editing(session), prefix=f"/{token}")

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        # Any port will do, so that the page works through an SSH tunnel.
        host = request.headers.get("host", "")
        own = f"http://{host}"
        allowed = (
            host.partition(":")[0] in (LOOPBACK, "localhost")
            and request.headers.get("origin", own if request.method == "GET" else None) == own
            and secrets.compare_digest(request.scope["path"][1:].partition("/")[0].encode(), token.encode())
        )
        refusal = {"error": "Open the address that myotag review printed."}
        response = await proceed(request) if allowed else JSONResponse(refusal, 403)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse({"error": str(error)}, 400)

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


def review_server(session: Session, token: str) -> uvicorn.Server:
    """Run it with ``.run([listener])``. It keeps no log of requests, which would hold the token."""
    return uvicorn.Server(
        uvicorn.Config(review_app(session, token), log_level="error", ws="none", lifespan="off")
    )


def _viewing(session: Session) -> APIRouter:
    router, automatic = APIRouter(), session.automatic

    @cache
    def sheets() -> list[Sheet]:
        return [sheet(*pair, whole=True) for pair in zip(automatic.study.views, automatic.views, strict=True)]

    def document() -> Document:
        return content(session.result()) | {
            "images": [image(f"images/{index}", picture) for index, picture in enumerate(sheets())],
            "name": printable(session.directory.resolve().name),
            "can_undo": session.can_undo,
            "can_redo": session.can_redo,
            "unsaved": session.unsaved,
        }

    @router.get("/")
    def start() -> Response:
        return HTMLResponse(page(document(), "review", [EDITOR]))

    @router.get("/content")
    def current() -> Response:
        return Response(as_json(document()), media_type="application/json")

    @router.get("/images/{index}")
    def frames(index: int) -> Response:
        automatic.study.slice_at(index)
        return Response(sheets()[index].picture, media_type="image/png")

    return router


def _editing(session: Session) -> APIRouter:
    router = APIRouter()
    for action in (session.undo, session.redo, session.save):
        router.post(f"/{action.__name__}")(action)

    @router.post("/slices/{index}/prepare")
    def prepare(index: int) -> None:
        session.prepare(index)
        # A full collection over the libraries now loaded takes 70 ms, five times what a pin does.
        gc.freeze()

    @router.post("/slices/{index}/pin")
    def pin(index: int, drag: _Drag) -> list[Point]:
        drawing = session.edit(index, lambda editor, old: editor.pin(old, drag.pin, drag.at)).drawing
        assert drawing is not None
        return rounded(drawing.walls[drag.pin.frame].points, 3).tolist()

    @router.post("/slices/{index}/release")
    def release(index: int, pinned: Pin) -> None:
        session.edit(index, lambda editor, old: editor.release(old, pinned))

    @router.post("/slices/{index}/center")
    def center(index: int, place: _Place) -> None:
        session.edit(index, lambda editor, old: editor.center(old, place.at))

    @router.post("/slices/{index}/insertion")
    def insertion(index: int, place: _Place) -> None:
        session.edit(index, lambda editor, old: editor.insertion(old, place.at))

    @router.post("/slices/{index}/verdict")
    def verdict(index: int, given: _Verdict) -> None:
        session.judge(index, given.verdict)

    @router.post("/slices/{index}/reset")
    def reset(index: int) -> None:
        session.edit(index, lambda *_: Correction())

    return router
