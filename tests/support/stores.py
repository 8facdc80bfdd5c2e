"""Making small stores quickly, and damaging them."""

import os
from pathlib import Path

import pytest

import graphshot
from graphshot.workers import updating
from graphshot.workers.jobs import Worker
from tests.support import media


def extract(root="shades", **options):
    return graphshot.extract(root, **{"backbone": "pixels"} | options)


def levels(name=None):
    return media.stored_levels(graphshot.load_features(name))


def zero_tail(path):
    size = path.stat().st_size
    os.truncate(path, size // 2)
    os.truncate(path, size)


def cut(path):
    os.truncate(path, path.stat().st_size // 2 + 1)


def flip_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) * 3 // 4] ^= 1
    path.write_bytes(data)


@pytest.fixture
def computed(monkeypatch):
    """The paths handed to the real worker, which runs in this process to save its start-up."""
    paths = []

    class InlineExecutor:
        elastic = False

        def __init__(self, store, devices):
            self._worker, self._events = Worker("cpu", store, "cpu", [Path("/")]), []

        def workers(self):
            return ["cpu"]

        def submit(self, job):
            paths.extend(path for path, _, _ in job["work"]["files"])
            self._worker.run(job, self._events.append)

        def poll(self):
            events, self._events = self._events, []
            return events

        def close(self):
            pass

    monkeypatch.setattr(updating, "LocalExecutor", InlineExecutor)
    return paths
