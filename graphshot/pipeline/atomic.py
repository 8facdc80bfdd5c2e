"""Writing files so that they appear whole or not at all, and never over someone else's."""

import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from graphshot.errors import GraphshotError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write, which then replaces ``path`` durably."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}{path.suffix}")
    try:
        yield temporary
        flush_to_disk(temporary)
        temporary.replace(path)
        flush_to_disk(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def explaining_write(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GraphshotError(
            f"Cannot write {path}: {error.strerror or error}. Check the path and space."
        ) from None


def write_file(path: Path, data: bytes) -> None:
    with explaining_write(path):
        write_together({path: data})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Replace no file until all are on disk, so that a full disk changes nothing. Keeps order."""
    with ExitStack() as stack:
        for path, data in reversed([*files.items()]):
            temporary = stack.enter_context(replacing(path))
            temporary.write_bytes(data)
            flush_to_disk(temporary)


def refuse_foreign_files(paths: Iterable[Path], is_ours: Callable[[Path], object]) -> None:
    """Stop if one of ``paths`` exists and graphshot did not write it.

    ``is_ours`` may raise: a file that it cannot make sense of is someone else's.
    """
    for path in filter(os.path.lexists, paths):
        try:
            ours = path.is_file() and is_ours(path)
        except Exception:
            ours = False
        if not ours:
            raise GraphshotError(
                f"{path} exists, and graphshot did not write it. Move it, or pass another --out."
            )


def flush_to_disk(path: Path) -> None:
    # Windows cannot open a folder, and flushes only what is open for writing.
    windows = sys.platform == "win32"
    if windows and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if windows else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
