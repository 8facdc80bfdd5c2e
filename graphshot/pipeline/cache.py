"""The per-user cache of downloads, converted networks and text vectors."""

import hashlib
import logging
import os
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import flush_to_disk, replacing

log = logging.getLogger(__name__)
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

HUB_FILES = ["*.json", "*.txt", "*.model", "model.safetensors"]
LONGEST_WAIT_SECONDS = 86_400


def cache_folder(name: str) -> Path:
    import platformdirs  # Here, so that the networks import on a machine with only PyTorch.

    folder = Path(os.environ.get("GRAPHSHOT_CACHE") or platformdirs.user_cache_dir("graphshot"))
    (folder / name).mkdir(parents=True, exist_ok=True)
    return folder / name


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    """A hashlib digest of a file, or its ``git`` blob id."""
    is_git = algorithm == "git"
    start = b"blob %d\0" % path.stat().st_size if is_git else b""
    with path.open("rb") as file:
        digest = hashlib.new("sha1" if is_git else algorithm, start)
        return hashlib.file_digest(file, lambda: digest).hexdigest()


def download(url: str, checksum: str | None) -> Path:
    """Fetch a file into the cache, once."""
    from filelock import FileLock

    source = hashlib.sha256(f"{url} {checksum}".encode()).hexdigest()[:16]
    path = cache_folder("downloads") / f"{source}-{url.rpartition('/')[2]}"
    if path.exists():  # The cache may be read-only.
        return path
    with FileLock(cache_folder("locks") / source):
        return fetch(url, path, checksum)


def fetch(url: str, path: Path, checksum: str | None = None) -> Path:
    """Download unless ``path`` exists, going on from where an earlier call was cut off.

    ``checksum`` is ``algorithm:digest``, as in :func:`file_hash`.
    """
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    from tqdm import tqdm

    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    part, version = (path.with_name(f"{path.name}.{end}") for end in ("part", "version"))
    start, headers = 0, {}
    if part.exists() and version.exists() and (tag := version.read_text()):
        # One byte early, since the range after a whole file is an error. If the file has changed,
        # the server sends all of it.
        start = max(part.stat().st_size - 1, 0)
        headers = {"Range": f"bytes={start}-", "If-Range": tag}
    try:
        with (
            urlopen(Request(url, headers=headers), timeout=30) as response,
            part.open("ab") as file,
        ):
            file.truncate(start if response.status == 206 else 0)
            version.write_text(response.headers["ETag"] or response.headers["Last-Modified"] or "")
            name, size = url.rpartition("/")[2], response.length
            with tqdm.wrapattr(file, "write", total=size, desc=name, disable=None) as counted:
                shutil.copyfileobj(response, counted)
            if response.length:
                raise ConnectionError("the transfer was cut off")
    except (OSError, HTTPException) as error:
        raise GraphshotError(
            f"Cannot download {url} ({error}). Check the network and the disk; a rerun resumes."
        ) from None
    version.unlink()
    algorithm, _, expected = (checksum or "").partition(":")
    if checksum and file_hash(part, algorithm) != expected:
        part.unlink()
        raise GraphshotError(f"{url} does not have the expected hash. Check any proxy; retry.")
    flush_to_disk(part)
    return part.replace(path)


def hub_snapshot(repo: str, revision: str | None = None) -> Path:
    """A Hugging Face model's folder. After the first download this needs no network."""
    note = cache_folder("hub") / f"{repo}@{revision}".replace("/", "--")
    if note.exists() and Path(note.read_text(), "model.safetensors").exists():
        return Path(note.read_text())
    import huggingface_hub.constants

    # Mirrors may ask for decades, to mean no limit, and that overflows the client's sockets.
    limits = huggingface_hub.constants
    limits.HF_HUB_ETAG_TIMEOUT = min(limits.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    log.info("Fetching %s from the Hugging Face hub", repo)
    try:
        folder = huggingface_hub.snapshot_download(
            repo, revision=revision, allow_patterns=HUB_FILES
        )
    except Exception as error:  # The client's errors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise GraphshotError(
            f"Cannot download {repo} from huggingface.co ({cause}). Check the name and the network."
        ) from None
    with replacing(note) as temporary:
        temporary.write_text(folder)
    return Path(folder)


def cached_vectors(
    key: str, phrases: Sequence[str], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """One vector a phrase. ``encode`` sees only phrases that the encoder ``key`` has not met."""
    with closing(sqlite3.connect(cache_folder("text") / "vectors.db", timeout=60)) as database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key, phrase, vector, PRIMARY KEY (key, phrase))"
        )
        query = "SELECT vector FROM vectors WHERE key = ? AND phrase = ?"
        known = {p: row[0] for p in phrases for row in database.execute(query, (key, p))}
        if missing := sorted(set(phrases) - known.keys()):
            vectors = np.asarray(encode(missing), dtype=np.float32)
            known |= {p: vector.tobytes() for p, vector in zip(missing, vectors, strict=True)}
            with database:
                rows = [(key, phrase, known[phrase]) for phrase in missing]
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
    return np.stack([np.frombuffer(known[phrase], dtype=np.float32) for phrase in phrases])
