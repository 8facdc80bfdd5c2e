"""The folder that ``train --out`` writes."""

import hashlib
import json
import logging
from dataclasses import asdict
from pathlib import Path

from graphshot.pipeline.cache import file_hash
from graphshot.trainer.report import render_report
from graphshot.trainer.results import Outcome

log = logging.getLogger(__name__)

REPORT, RESULTS = "report.html", "results.json"


def save_outcome(outcome: Outcome, folder: Path) -> None:
    """Replace an earlier run's files, but lose none that the user has edited."""
    files = outcome.files | {REPORT: render_report(outcome).encode()}
    folder.mkdir(parents=True, exist_ok=True)
    for path, written in _earlier_files(folder).items():
        found = file_hash(path)
        if found == written and path.suffix != ".csv":  # A list may carry the user's labels.
            path.unlink()
        elif found != written and path.name in files:
            kept = path.rename(path.with_stem(f"{path.stem}-edited-{found[:6]}"))
            log.info("Your edited %s is now %s", path.name, kept)
    if outcome.classifier:
        outcome.classifier.save(folder)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    summary = {
        "protocol": outcome.protocol,
        "results": [*map(asdict, outcome.results)],
        "method": outcome.method,
        "notes": outcome.notes,
        "files": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    (folder / RESULTS).write_text(json.dumps(summary, indent=2) + "\n")


def _earlier_files(folder: Path) -> dict[Path, str]:
    """The hash that each file had when it was written. A list of unknown origin has none."""
    try:
        hashes = dict(json.loads((folder / RESULTS).read_text())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        hashes = {}
    ours = (path for path in folder.iterdir() if path.name in hashes or path.suffix == ".csv")
    return {path: hashes.get(path.name, "") for path in ours}
