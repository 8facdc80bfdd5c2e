"""The cost of saving one label, and of reading them all, with 100,000 files labelled one by one."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

from graphshot.api.training.labels import gather_labels
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Journal, journal
from graphshot.pipeline.store import Store

FILES = 100_000


def fill(store: Store, hashes: list[str]) -> None:
    """Write whole segments, since 100,000 durable writes would take minutes."""
    segment, data = 0, ""
    for number, file in enumerate(hashes):
        change = {"id": f"{number:012}", "set": {"files": {file: [[f"c{number % 20}", 1]]}}}
        data += json.dumps(change) + "\n"
        if len(data) >= journal.SEGMENT_BYTES or number == len(hashes) - 1:
            store.files.write(f"labels/set/{segment:06}.jsonl", data.encode())
            segment, data = segment + 1, ""


def timed(name, work):
    start, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{name}: {time.perf_counter() - start:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")
    return result


with tempfile.TemporaryDirectory() as folder:
    store = Store.create(Path(folder, "store"))
    hashes = np.array([f"{number:032x}" for number in range(FILES)])
    paths, blank = np.array([f"all/{n}.jpg" for n in range(FILES)]), np.full(FILES, "")
    files = Collection(
        "set", "folder", "", (), (1,), paths, blank, hashes, blank, hashes, np.zeros((FILES, 1))
    )
    table = Path(folder, "labels.csv")
    table.write_text("id,label\n" + "".join(f"{n},c{n % 20}\n" for n in range(FILES)))
    fill(store, hashes.tolist())

    opened = timed("Open the journal", lambda: Journal.open(store, "set"))
    timed("Each row's class", lambda: opened.labels().names(files))
    waits = []
    for file in hashes[:300].tolist():
        start = time.perf_counter()
        opened.assign({file: "new"})
        waits.append(1000 * (time.perf_counter() - start))
    print(
        "Save a label: {:.1f} ms, 99th percentile {:.1f} ms".format(*np.percentile(waits, [50, 99]))
    )
    timed("Read a table of ids", lambda: gather_labels(files, table=table))
