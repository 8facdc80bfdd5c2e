"""Lending this machine to a cluster."""

from collections.abc import Sequence
from pathlib import Path

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.devices import resolve_devices
from graphshot.pipeline.store.files import open_files
from graphshot.workers.broker import QUEUES, Broker
from graphshot.workers.node import serve


def run_worker(
    broker: str,
    *,
    roots: Sequence[str | Path] = (),
    store: str | Path | None = None,
    device: str = "auto",
    queues: Sequence[str] = QUEUES,
) -> None:
    """Serve until SIGTERM or Ctrl-C, reading only under ``roots``. A script needs a main guard."""
    if not queues or set(queues) - set(QUEUES):
        raise GraphshotError(f"--queues takes one or both of: {','.join(QUEUES)}.")
    connected = Broker(broker)
    if "extract" in queues and not roots:
        raise GraphshotError("Pass --root DIR for each folder that this worker may read.")
    if "extract" not in queues and (roots or device not in ("auto", "cpu")):
        raise GraphshotError(
            "The kg queue reads no files and uses the CPU. Leave out --root and --device."
        )
    folders = [Path(root).expanduser().resolve() for root in roots]
    for folder in folders:
        if not folder.is_dir():
            raise GraphshotError(f"There is no folder {folder}. Mount it, or correct --root.")
    devices = resolve_devices(device if "extract" in queues else "cpu")
    serve(connected, open_files(store_url(store)).url, devices, [*map(str, folders)], [*queues])
