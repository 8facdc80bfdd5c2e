"""Unpacking a downloaded archive into one folder, and nowhere else."""

import io
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from graphshot.errors import GraphshotError
from graphshot.pipeline.pickles import read_plain_pickle

Members = Iterator[tuple[str, bytes]]
"""The name and content of each ordinary file. Links and devices are left out."""


def unpack(archive: Path, folder: Path) -> None:
    """A file appears whole or not at all. One that is already there is kept."""
    folder, temporary = folder.resolve(), archive.with_name("unpacking")
    try:
        for name, content in READERS.get(archive.suffix, _single)(archive):
            target = (folder / name).resolve()
            if not target.is_relative_to(folder):
                raise ValueError(f"{name!r} would lie outside {folder}")
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                temporary.write_bytes(content)
                temporary.replace(target)
    except Exception as error:  # The readers' errors share no base class.
        ours = isinstance(error, OSError) and error.errno
        remedy = "Check the space and permissions" if ours else "Delete it"
        raise GraphshotError(f"Cannot unpack {archive} ({error}). {remedy}, and rerun.") from None


def rar_library() -> ModuleType:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError):  # The last two: the C library is missing.
        raise GraphshotError(
            "RAR archives need libarchive. Install it (apt install libarchive13, brew install "
            "libarchive or conda install libarchive), and rerun."
        ) from None
    return libarchive


def _single(path: Path) -> Members:
    yield path.name, path.read_bytes()


def _zip(path: Path) -> Members:
    with zipfile.ZipFile(path) as archive:
        yield from ((one.filename, archive.read(one)) for one in archive.filelist if one.file_size)


def _tar(path: Path) -> Members:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file.read()


def _rar(source: Path | bytes) -> Members:
    """Archives inside it are unpacked too."""
    library = rar_library()
    opened = (
        library.memory_reader(source)
        if isinstance(source, bytes)
        else library.file_reader(str(source))
    )
    with opened as archive:
        for entry in (entry for entry in archive if entry.isreg):
            content = b"".join(entry.get_blocks(2**20))
            nested = entry.pathname.endswith(".rar")
            yield from _rar(content) if nested else [(entry.pathname, content)]


def _pickled_images(path: Path) -> Members:
    """An array of images, and the rows of each class."""
    from PIL import Image

    content = read_plain_pickle(path)
    for name, rows in content["class_dict"].items():
        for row in rows:
            Image.fromarray(content["image_data"][row]).save(png := io.BytesIO(), "PNG")
            yield f"{name}/{name}_{row:05}.png", png.getvalue()


READERS = {".zip": _zip, ".gz": _tar, ".tgz": _tar, ".rar": _rar, ".pkl": _pickled_images}
