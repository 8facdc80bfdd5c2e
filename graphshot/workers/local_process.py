"""The local executor's process: jobs arrive on stdin and events leave on stdout, as JSON lines."""

import json
import logging
import os
import queue
import sys
import threading
from pathlib import Path

from graphshot.pipeline.unit import Event
from graphshot.workers.jobs import Worker


def main(store: str, device: str, log_level: str) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphshot").setLevel(int(log_level))
    events = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What libraries print must not pass for events.
    jobs: queue.SimpleQueue[str] = queue.SimpleQueue()
    sending = threading.Lock()

    def receive() -> None:
        for line in sys.stdin:
            jobs.put(line)
        os._exit(0)  # The coordinator is gone.

    def send(event: Event) -> None:
        with sending:
            events.write(json.dumps(event) + "\n")

    threading.Thread(target=receive, daemon=True).start()
    worker = Worker(device, store, device, roots=[Path("/")])
    while True:
        worker.run(json.loads(jobs.get()), send)


if __name__ == "__main__":
    main(*sys.argv[1:])
