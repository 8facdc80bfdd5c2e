"""The local executor: one supervised process for each device.

A crashing decoder takes only that process down. It is a plain subprocess, not multiprocessing,
so it works from a notebook or from a script without a main guard.
"""

import json
import logging
import os
import queue
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from typing import Any

from graphshot.pipeline.devices import check_platform
from graphshot.pipeline.unit import Event

LONGEST_REST_SECONDS = 300


class LocalExecutor:
    elastic = False

    def __init__(self, store: str, devices: list[str]) -> None:
        self._store, self._devices = store, devices
        self._processes: dict[str, subprocess.Popen[str]] = {}
        self._running: dict[str, str] = {}
        self._backlog: deque[dict[str, Any]] = deque()
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._failures: Counter[str] = Counter()
        """The jobs that each device has failed since it last stored anything."""
        self._resting: dict[str, float] = {}

    def workers(self) -> list[str]:
        return self._devices

    def submit(self, job: dict[str, Any]) -> None:
        self._backlog.append(job)
        self._dispatch()

    def poll(self) -> list[Event]:
        self._dispatch()
        events: list[Event] = []
        with suppress(queue.Empty):
            while True:
                events.append(self._events.get(block=not events, timeout=0.2))
        for event in events:
            device, ending = event["worker"], event.get("ended")
            if "stored" in event:
                self._failures[device] = 0
            if ending:
                event["job"] = self._running.pop(device, "")
            if ending in ("fault", "died"):
                _stop(self._processes.pop(device))
                self._failures[device] += 1
            if ending == "fault":
                rest = min(2 ** self._failures[device] - 2, LONGEST_REST_SECONDS)
                self._resting[device] = time.monotonic() + rest
        return events

    def close(self) -> None:
        for process in self._processes.values():
            _stop(process)

    def _dispatch(self) -> None:
        """The soundest device first, so that a faulty one cannot keep taking the last job."""
        for device in sorted(self._devices, key=self._failures.__getitem__):
            free = device not in self._running and time.monotonic() > self._resting.get(device, 0)
            if self._backlog and free:
                job = self._backlog.popleft()
                self._running[device] = job["id"]
                if device not in self._processes:
                    self._processes[device] = self._start(device)
                with suppress(BrokenPipeError):  # Its listener reports the death.
                    print(json.dumps(job), file=self._processes[device].stdin, flush=True)

    def _start(self, device: str) -> subprocess.Popen[str]:
        level = logging.getLogger("graphshot").getEffectiveLevel()
        module = "graphshot.workers.local_process"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = start_module(module, self._store, device, str(level), **pipes)
        threading.Thread(target=self._listen, args=(device, process.stdout), daemon=True).start()
        return process

    def _listen(self, device: str, lines: Any) -> None:
        with lines:
            for line in lines:
                if line.endswith("\n"):
                    self._events.put(event := json.loads(line))
                    if event.get("ended") == "fault":
                        return  # The process is replaced.
        self._events.put({"worker": device, "ended": "died"})


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[str]:
    """Run a module with this process's import path. Ctrl-C is this process's to handle."""
    check_platform()
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,
        **options,
    )


def _stop(process: subprocess.Popen[str]) -> None:
    process.kill()
    process.wait()
    with suppress(BrokenPipeError):
        if process.stdin:
            process.stdin.close()
