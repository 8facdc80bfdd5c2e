"""What a request must pass before any route sees it: Host, origin, token, size and room."""

import asyncio
import ipaddress
import os
import secrets
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphshot.errors import GraphshotError
from graphshot.version import __version__

TOKEN_VARIABLE, LIMIT_VARIABLE = "GRAPHSHOT_TOKEN", "GRAPHSHOT_MAX_UPLOAD_MB"
TOKEN_COOKIE = "graphshot_token"
MAX_UPLOAD_MB = 256
MAX_WAITING_REQUESTS = 256
MAX_WAITING_UPLOADS = 8
"""All the requests that are in progress may hold this many times the largest upload."""
SILENCE_SECONDS = 60
DOCS_FILES = "/docs/files"
PUBLIC = ("/health", "/docs", "/openapi.json")
SAFETY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (
        b"content-security-policy",
        b"default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'",
    ),
]


def guarded_app(host: str, title: str, page: bool = False, **options: Any) -> FastAPI:
    """An app for listening on ``host``. Its OpenAPI page needs nothing from other sites.

    For a ``page``, a browser may give the token as ``/?token=`` or in a cookie.
    """
    token, loopback = os.environ.get(TOKEN_VARIABLE, "").strip(), is_loopback(host)
    if not token and not loopback:
        raise GraphshotError(
            f"Other machines can reach {host!r}, so it needs a token. Set {TOKEN_VARIABLE} to a "
            "long random secret, or leave out --host."
        )
    megabytes = os.environ.get(LIMIT_VARIABLE, str(MAX_UPLOAD_MB))
    if not megabytes.isdecimal() or not int(megabytes):
        raise GraphshotError(f"Set {LIMIT_VARIABLE} to a whole number above 0, not {megabytes!r}.")
    app = FastAPIOffline(
        title=title,
        version=__version__,
        redoc_url=None,
        static_url=DOCS_FILES,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        **options,
    )
    app.add_middleware(Limits, max_bytes=int(megabytes) * 1_000_000)
    app.add_middleware(Access, token=token, loopback=loopback, page=page)
    return app


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    """Refuses strangers, and the pages of other sites that are open in the user's browser.

    ``request.state.trusted`` tells a public route whether the caller has any token that is needed.
    """

    def __init__(self, app: ASGIApp, token: str, loopback: bool, page: bool = False) -> None:
        self._app, self._token, self._loopback, self._page = app, token.encode(), loopback, page

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *SAFETY_HEADERS]
            await send(message)

        refusal = self._refusal(scope) if scope["type"] != "lifespan" else None
        await (_response(refusal) if refusal else self._app)(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> HTTPException | None:
        headers = Headers(scope=scope)
        # A site can point its own name at 127.0.0.1, but the browser then sends that name.
        if self._loopback and not _names_loopback(headers.getlist("host")):
            return HTTPException(400, "Wrong Host header. Use localhost or 127.0.0.1.")
        if _is_cross_site(scope.get("method", ""), headers):
            return HTTPException(403, "The pages of other sites may not call this server.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(given.strip().encode("latin-1"), self._token)
        trusted = not self._token or (scheme.lower() == "bearer" and matches)
        if self._page and not trusted:
            browser = HTTPConnection(scope)
            typed = browser.query_params.get("token") if scope["path"] == "/" else ""
            given = typed or browser.cookies.get(TOKEN_COOKIE, "")
            if not (trusted := secrets.compare_digest(given.encode(), self._token)):
                return HTTPException(401, "Open the whole address that graphshot printed.")
        scope.setdefault("state", {})["trusted"] = trusted
        if trusted or scope["path"] in PUBLIC or scope["path"].startswith(f"{DOCS_FILES}/"):
            return None
        advice = "Send the server's token in the header `Authorization: Bearer TOKEN`."
        return HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


def _names_loopback(hosts: Sequence[str]) -> bool:
    try:
        (address,) = (urlsplit(f"//{host}") for host in hosts)
    except ValueError:
        return False
    plain = address.netloc == hosts[0] and "@" not in address.netloc
    return plain and is_loopback(address.hostname or "")


def _is_cross_site(method: str, headers: Headers) -> bool:
    """Browsers say where a request comes from. Following a link to this server is allowed."""
    if site := headers.get("sec-fetch-site"):
        link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not link
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


class Limits:
    """Bounds each upload, and all that are waiting, before or while their bytes arrive."""

    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app, self._max_bytes = app, max_bytes
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self._app(scope, receive, send)
        received = 0

        async def receive_counting() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The upload stalled. Send it again.") from None
            received += len(message.get("body", b""))
            self._bytes += len(message.get("body", b""))
            if refusal := self._refusal(received):
                raise refusal
            return message

        declared = int(Headers(scope=scope).get("content-length", 0))
        if refusal := self._refusal(declared, arriving=1):
            return await _response(refusal)(scope, receive, send)
        self._requests += 1
        try:
            await self._app(scope, receive_counting, send)
        finally:
            self._requests -= 1
            self._bytes -= received

    def _refusal(self, size: int, arriving: int = 0) -> HTTPException | None:
        if size > self._max_bytes:
            limit = f"{self._max_bytes // 1_000_000} MB"
            advice = f"Send less at once, or raise {LIMIT_VARIABLE} on the server."
            return HTTPException(413, f"A request may hold at most {limit}. {advice}")
        crowded = self._requests + arriving > MAX_WAITING_REQUESTS
        if crowded or self._bytes > MAX_WAITING_UPLOADS * self._max_bytes:
            return HTTPException(503, "The server is busy. Try again.", {"Retry-After": "1"})
        return None


def _response(refusal: HTTPException) -> JSONResponse:
    return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
