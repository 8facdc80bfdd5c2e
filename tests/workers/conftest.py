from contextlib import ExitStack

import pytest

from tests.support import media, wait_until
from tests.support.processes import Redis, start


class Cluster:
    """A Redis, and the workers and coordinators that a test starts on it."""

    def __init__(self, stack, root):
        self._stack, self.root = stack, root
        self.redis = stack.enter_context(Redis())
        self.expected = media.write_shades(root, 80)

    def worker(self, *arguments, root=None, **environment):
        known = {worker["name"] for worker in self.redis.workers()}
        command = ["worker", "--broker", self.redis.url, "--root", root or self.root, *arguments]
        process = self._stack.enter_context(start(*command, **environment))
        wait_until(lambda: {worker["name"] for worker in self.redis.workers()} - known)
        return process

    def extract(self, *arguments):
        command = ["extract", "--broker", self.redis.url, "--root", self.root, "--json"]
        return self._stack.enter_context(start(*command, *(arguments or ["--backbone", "pixels"])))

    def wait_until_busy(self, workers):
        wait_until(lambda: sum(bool(w["job"]) for w in self.redis.workers()) == workers)


@pytest.fixture
def cluster(workdir):
    with ExitStack() as stack:
        yield Cluster(stack, workdir / "shades")
