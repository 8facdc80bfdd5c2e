"""The page's files and its JSON routes."""

import json
import math
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, Query, Request
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse, Response
from pydantic import BaseModel, Field

from graphshot.errors import BadFileError, GraphshotError
from graphshot.serve.guards import TOKEN_COOKIE
from graphshot.serve.labelling import exports, views
from graphshot.serve.labelling.files import NotFoundError
from graphshot.serve.labelling.previews import Previews
from graphshot.serve.labelling.session import Mark, Session

STATIC = Path(__file__).with_name("static")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; media-src 'self'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'"
)
PRIVATE = {"Cache-Control": "no-cache", "Cross-Origin-Resource-Policy": "same-origin"}

Name = Annotated[str, Field(max_length=200)]
Seconds = Annotated[float, Query(ge=0, le=1e6)]


class Window(BaseModel):
    offset: int = Field(0, ge=0, le=10**9)
    count: int = Field(24, ge=1, le=200)


class Listing(Window):
    view: str
    key: str = ""


class Search(Window):
    text: str = Field("", max_length=1000)
    like: Mark | None = None


class Marks(BaseModel):
    marks: list[Mark] = []
    accepted: list[Mark] = []
    skipped: list[Mark] = []


class ClassEdit(BaseModel):
    old: str
    name: Name
    description: str = Field("", max_length=1000)


def add_routes(app: FastAPI, session: Session, previews: Previews) -> None:
    @app.exception_handler(GraphshotError)
    async def explain(request: Request, error: GraphshotError) -> Response:
        status = 404 if isinstance(error, NotFoundError) else 409
        return JSONResponse({"detail": str(error)}, status)

    _add_page(app)
    _add_reading(app, session)
    _add_writing(app, session)
    _add_previews(app, previews)


def _json(value: Any) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(value), headers=PRIVATE, media_type="application/json")


def _add_page(app: FastAPI) -> None:
    shipped = {path.name: path for path in STATIC.iterdir() if path.suffix in TYPES}

    @app.get("/static/{name}")
    async def static(name: str) -> Response:
        if not (path := shipped.get(name)):
            raise NotFoundError("There is no such file.")
        headers = PRIVATE | {"Content-Security-Policy": POLICY}
        return FileResponse(path, headers=headers, media_type=TYPES[path.suffix])

    @app.get("/")
    async def page(token: str = "") -> Response:
        if not token:
            return await static("index.html")
        response = RedirectResponse("/")
        response.set_cookie(TOKEN_COOKIE, token, httponly=True, samesite="strict")
        return response


def _add_reading(app: FastAPI, session: Session) -> None:
    @app.get("/api/state")
    def state() -> Response:
        return _json(views.state(session))

    @app.get("/api/cards")
    def cards(asked: Annotated[Listing, Query()]) -> Response:
        fitted = session.fitted
        return _json(views.listing(session, **dict(asked)) | {"fitted": fitted})

    @app.post("/api/search")
    def search(asked: Search) -> Response:
        fitted = session.fitted
        return _json(views.matches(session, **dict(asked)) | {"fitted": fitted})

    @app.get("/api/groups")
    def groups() -> Response:
        return _json(views.groups(session))

    @app.get("/api/clean-up")
    def clean_up() -> Response:
        return _json(views.clean_up(session))

    @app.get("/api/recording")
    def recording(id: str) -> Response:
        return _json(views.recording(session, id))

    @app.get("/export/{name}.csv")
    def export(name: Literal["labels", "answers"]) -> Response:
        table = (exports.labels_csv if name == "labels" else exports.answers_csv)(session)
        headers = PRIVATE | {"Content-Disposition": f'attachment; filename="{name}.csv"'}
        return Response(table, headers=headers, media_type="text/csv")


def _add_writing(app: FastAPI, session: Session) -> None:
    """Each answers once its change is on disk, with the ids by which to undo it."""

    def saved(changes: list[str], **facts: Any) -> Response:
        return _json({"changes": changes, "version": session.journal.version, **facts})

    @app.post("/api/marks")
    def mark(given: Marks) -> Response:
        changes, count = session.mark(**dict(given))
        return saved(changes, saved=count)

    @app.post("/api/complete")
    def complete(id: Annotated[str, Body()], complete: Annotated[bool, Body()]) -> Response:
        return saved(session.complete(id, complete))

    @app.post("/api/classes")
    def add_classes(names: Annotated[list[Name], Body(embed=True, max_length=1000)]) -> Response:
        return saved(session.add_classes(names), names=[*map(session.spelled, names)])

    @app.post("/api/class")
    def edit_class(given: ClassEdit) -> Response:
        return saved(session.edit_class(**dict(given)))

    @app.post("/api/folders")
    def settle_folders(are_classes: Annotated[bool, Body(embed=True)]) -> Response:
        return saved(session.settle_folders(are_classes))

    @app.post("/api/undo")
    def undo(changes: Annotated[list[Name], Body(embed=True)]) -> Response:
        return saved(session.undo(changes))

    @app.post("/api/save")
    def save() -> Response:
        return _json(session.save())


def _add_previews(app: FastAPI, previews: Previews) -> None:
    @app.get("/preview/{key}/{size}.{kind}")
    async def preview(
        key: str,
        size: Literal["small", "large"],
        kind: Literal["jpg", "mp4"],
        start: Seconds = 0,
        end: Annotated[float | None, Query(gt=0, le=1e6)] = None,
    ) -> Response:
        make = previews.picture if kind == "jpg" else previews.video
        try:
            path = await make(key, size, start, end or math.inf)
        except BadFileError as error:
            raise GraphshotError(f"This file cannot be shown: {error}.") from None
        return FileResponse(path, headers=PRIVATE | {"Cache-Control": "private, max-age=600"})
