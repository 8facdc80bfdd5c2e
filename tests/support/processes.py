"""Real programs on loopback, each ended by the test that started it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import redis

from tests.support import CHECKOUT, require, wait_until

GRAPHSHOT = [sys.executable, str(CHECKOUT / "cli.py")]
PASSWORD = "open-sesame-7"

if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # Tests run with `&` would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Process:
    def __init__(self, command, **environment):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.popen = subprocess.Popen(
                [*map(str, command)],
                stdout=out,
                stderr=err,
                env=os.environ | {key: str(value) for key, value in environment.items()},
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def result(self, exit_code=0, seconds=240):
        assert self.popen.wait(seconds) == exit_code, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return (
            json.loads(self.stdout) if "--json" in self.popen.args and self.stdout else self.stderr
        )

    def children(self):
        import psutil

        return psutil.Process(self.popen.pid).children()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


def start(*arguments, **environment):
    return Process([*GRAPHSHOT, *arguments], **environment)


def run(*arguments, exit_code=0, **environment):
    """The command's JSON if it printed any, or else its stderr."""
    with start(*arguments, **environment) as process:
        return process.result(exit_code)


class Redis:
    def __init__(self, *options):
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self._options = options

    def __enter__(self):
        program = require(shutil.which("redis-server"), "redis-server is not installed")
        options = ["--bind", "127.0.0.1", "--port", self.port, "--requirepass", PASSWORD]
        self._process = Process([program, *options, "--save", "", *self._options])
        wait_until(lambda: "Ready to accept" in self._process.stdout)
        return self

    def __exit__(self, *_):
        self._process.__exit__()

    def workers(self):
        return [json.loads(record) for record in self.client.hvals("graphshot:workers")]
