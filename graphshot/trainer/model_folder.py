"""Replacing the contents of a model's folder, safely against a full disk, a kill and other files.

``classifier.json`` names the hash of its tensors, and replacing it is the one step that changes
the model. ``results.json`` lists the hashes of the other files, which tells ours from the user's.
"""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import flush_to_disk, refuse_foreign_files, replacing

log = logging.getLogger(__name__)

DESCRIPTION, TENSORS, RESULTS = "classifier.json", "classifier.safetensors", "results.json"
OUR_KEYS = {DESCRIPTION: {"format_version", "kind"}, RESULTS: {"protocol", "results", "files"}}
LEFTOVERS = f".{'[0-9a-f]' * 16}.*"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def spare_tensors(folder: Path, sha256: str) -> Path:
    """Holds new tensors from just before their description appears until they have their name."""
    return folder / f".{sha256[:16]}.safetensors"


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Stop if writing ``names`` would overwrite a file that graphshot did not write."""
    if folder.is_file():
        raise GraphshotError(f"{folder} is a file. Pass a folder with --out.")
    written = _written(folder)
    refuse_foreign_files((folder / name for name in names), lambda path: path.name in written)


def write_folder(
    folder: Path, files: Mapping[str, bytes], results: dict[str, Any] | None = None
) -> None:
    """Replace an earlier run's files. One that the user has edited is kept, if need be renamed."""
    from filelock import FileLock

    check_folder(folder, files)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        written = _written(folder)
        found = {name: digest((folder / name).read_bytes()) for name in written}
        edited = {name: old for name, old in written.items() if old not in ("", found[name])}
        first: dict[Path, bytes] = {}
        if TENSORS in files:
            first[spare_tensors(folder, digest(files[TENSORS]))] = files[TENSORS]
            first |= {folder / name: files[name] for name in (DESCRIPTION, TENSORS)}
        if results:
            hashes = edited | {name: digest(data) for name, data in files.items()}
            hashes.pop(RESULTS, None)
            results = results | {"files": hashes}
            first[folder / RESULTS] = _json(results | {"sha256": digest(_json(results))})
        paths = first | {folder / name: data for name, data in files.items()}
        check_folder(folder, (path.name for path in paths if not path.match(LEFTOVERS)))
        for name in edited:
            if folder / name in paths:
                kept = (folder / name).with_stem(f"{Path(name).stem}-edited-{found[name][:6]}")
                with replacing(kept) as copy:
                    copy.write_bytes((folder / name).read_bytes())
                log.info("Your edited %s is kept as %s", name, kept)
        with ExitStack() as renames:
            for path, data in reversed(paths.items()):
                temporary = renames.enter_context(replacing(path))
                temporary.write_bytes(data)
                flush_to_disk(temporary)
            # The old report goes before the new model comes, so the two are never seen together.
            for name in sorted(written.keys() - {DESCRIPTION, TENSORS}, key=RESULTS.__eq__):
                if name not in edited or folder / name in paths:
                    (folder / name).unlink()
        for leftover in folder.glob(LEFTOVERS) if TENSORS in files else ():
            leftover.unlink()


def _json(values: dict[str, Any]) -> bytes:
    return (json.dumps(values, indent=2) + "\n").encode()


def _written(folder: Path) -> dict[str, str]:
    """Our files in ``folder``, each with the hash that it was written with, or "" if unknown."""
    ours: dict[str, str] = {}
    for name, keys in OUR_KEYS.items():
        with suppress(OSError, ValueError, TypeError, AttributeError):
            values = json.loads((folder / name).read_bytes())
            if name == DESCRIPTION and keys <= values.keys():
                ours |= {DESCRIPTION: "", TENSORS: ""}
            elif keys <= values.keys():
                sealed = values.pop("sha256", None)
                untouched = sealed in (None, digest(_json(values)))
                ours |= dict(values["files"]) | {RESULTS: "" if untouched else sealed}
    # Only names in the folder count: a path in someone else's results.json leads nowhere.
    return {path.name: ours[path.name] for path in folder.glob("*") if path.name in ours}
