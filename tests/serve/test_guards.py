"""The guards, on apps that are called in this process and listen nowhere."""

import asyncio
import re

import httpx
import pytest
from fastapi import Request

from graphshot.errors import GraphshotError
from graphshot.serve import guards
from graphshot.serve.guards import guarded_app


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("GRAPHSHOT_TOKEN", raising=False)


def call(host, *requests):
    """Send (method, path, options) triples all at once."""
    app = guarded_app(host, "test")

    @app.post("/work")
    async def work(request: Request):
        await request.body()
        await asyncio.sleep(0.05)

    async def send():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost:8") as client:
            return await asyncio.gather(*(client.request(m, p, **o) for m, p, o in requests))

    return asyncio.run(send())


def status(headers, host="127.0.0.1"):
    return call(host, ("POST", "/work", {"headers": headers}))[0].status_code


@pytest.mark.parametrize(
    "headers, expected",
    [
        *(({"host": host}, 200) for host in ("LOCALHOST", "127.0.0.1:9", "[::1]:9")),
        *(({"host": h}, 400) for h in ("a.test", "localhost.a.test", "a@localhost", "[", "")),
        ({"origin": "http://localhost:8"}, 200),
        ({"origin": "http://localhost:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-origin"}, 200),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
    ],
)
def test_other_hosts_and_sites_are_refused(headers, expected):
    assert status(headers) == expected


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "machine.test"])
def test_any_other_address_needs_a_token(monkeypatch, host):
    with pytest.raises(GraphshotError, match="GRAPHSHOT_TOKEN"):
        guarded_app(host, "test")
    monkeypatch.setenv("GRAPHSHOT_TOKEN", "secret")
    sent = [b"", b"Bearer ", b"Bearer wrong", b"Bearer \xe9", b"Bearer secret"]
    codes = [status({"host": "machine.test", "authorization": value}, host) for value in sent]
    assert codes == [401, 401, 401, 401, 200]


def test_the_queue_is_bounded(monkeypatch):
    monkeypatch.setattr(guards, "MAX_WAITING_REQUESTS", 3)
    responses = call("localhost", *[("POST", "/work", {})] * 5)
    assert sorted(response.status_code for response in responses) == [200] * 3 + [503] * 2


def test_the_openapi_page_is_served_from_here():
    (page,) = call("localhost", ("GET", "/docs", {}))
    links = re.findall(r'(?:src|href)="(.*?)"', page.text)
    assert len(links) == 3 and all(link.startswith("/docs/") for link in links)
    assert all(r.is_success for r in call("localhost", *(("GET", link, {}) for link in links)))
