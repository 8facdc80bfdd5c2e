"""A real server on a free port of loopback."""

import json
from contextlib import contextmanager

import httpx

from tests.support import wait_until
from tests.support.processes import start


@contextmanager
def serving(model, *arguments, **environment):
    with start(
        "serve", "--model", model, "--port", 0, "--json", *arguments, **environment
    ) as server:
        wait_until(lambda: server.stdout or server.popen.poll() is not None)
        assert server.stdout, server.stderr
        url = json.loads(server.stdout)["url"]
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield client, server
        children = server.children()
        server.popen.terminate()
        server.result()
        assert not any(child.is_running() for child in children)
