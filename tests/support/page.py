"""The labelling page's real server, and a real browser."""

import json
import shutil
from contextlib import contextmanager

import httpx

from tests.support import require, wait_until
from tests.support.processes import start

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = require(shutil.which("chromium"), "chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def labelling(*arguments, port=0, **environment):
    """A client of the server, with the server's process and its printed address as attributes."""
    with start("label", *arguments, "--port", port, "--json", **environment) as server:
        wait_until(lambda: server.stdout or server.popen.poll() is not None, 240)
        assert server.stdout, server.stderr
        url = json.loads(server.stdout)["url"]
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=url.partition("/?")[0], timeout=120, trust_env=False) as client:
            client.server, client.url = server, url
            try:
                yield client
            finally:
                if server.popen.poll() is None:
                    children = server.children()
                    server.popen.terminate()
                    server.result()
                    assert not any(child.is_running() for child in children)


def settled(client, *flags):
    """The server's state, once it is no longer ``learning`` nor any of ``flags``."""

    def state():
        found = client.get("/api/state").json()
        return not any(found[flag] for flag in ("learning", *flags)) and found

    return wait_until(state, 240)
