"""The few file operations that the store needs, on a folder or on S3."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import flush_to_disk, replacing


class Files(ABC):
    url: str
    errors: tuple[type[Exception], ...] = (OSError,)

    @abstractmethod
    def read(self, path: str, limit: int | None = None) -> bytes | None:
        """The file's bytes, or its first ``limit``. None if it does not exist."""

    @abstractmethod
    def write(self, path: str, data: bytes) -> None:
        """The file appears whole or not at all."""

    @abstractmethod
    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        """Write only if the file still holds ``expected``. None means that it does not exist."""

    @abstractmethod
    def names(self, folder: str) -> list[str]: ...

    @abstractmethod
    def delete(self, *paths: str) -> None:
        """Remove files or whole folders, if they exist."""

    @abstractmethod
    def flush(self, folder: str) -> None:
        """Make what zarr wrote there survive a power cut."""

    def group(self, path: str, mode: Any = "r") -> Any:
        import zarr

        return zarr.open_group(
            f"{self.url}/{path}", mode=mode, zarr_format=3, use_consolidated=False
        )

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            raise GraphshotError(
                f"Cannot use the store {self.url}: {error}. Check its address, permissions and "
                "free space, then rerun: what it holds is intact."
            ) from error


def open_files(url: str | Path) -> Files:
    scheme, separator, rest = str(url).partition("://")
    if not separator or scheme == "file":
        return LocalFiles(Path(rest or url))
    if scheme != "s3" or "@" in rest:
        raise GraphshotError(
            "--store takes a folder or s3://BUCKET/PATH. Put credentials in the AWS_* variables."
        )
    return S3Files(str(url))


class LocalFiles(Files):
    def __init__(self, folder: Path) -> None:
        self._folder = folder.expanduser().absolute()
        self.url = str(self._folder)

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        with suppress(FileNotFoundError), (self._folder / path).open("rb") as file:
            return file.read(limit)
        return None

    def write(self, path: str, data: bytes) -> None:
        with replacing(self._folder / path) as temporary:
            temporary.write_bytes(data)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        from filelock import FileLock

        with FileLock(self._folder / "units" / ".lock"):
            if unchanged := self.read(path) == expected:
                self.write(path, data)
            return unchanged

    def names(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return sorted(p.name for p in (self._folder / folder).iterdir() if p.name[0] != ".")
        return []

    def delete(self, *paths: str) -> None:
        for path in map(self._folder.joinpath, paths):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def flush(self, folder: str) -> None:
        for path in [*(self._folder / folder).rglob("*"), self._folder / folder]:
            flush_to_disk(path)

    def group(self, path: str, mode: Any = "r") -> Any:
        import zarr

        return zarr.open_group(
            self._folder / path, mode=mode, zarr_format=3, use_consolidated=False
        )


class S3Files(Files):
    def __init__(self, url: str) -> None:
        import s3fs
        from botocore.exceptions import BotoCoreError, ClientError

        self.url = url.rstrip("/")
        self.errors = (OSError, BotoCoreError, ClientError)
        self._s3 = s3fs.S3FileSystem(use_listings_cache=False)

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._s3.cat_file(f"{self.url}/{path}", end=limit)
        return None

    def write(self, path: str, data: bytes) -> None:
        self._s3.pipe_file(f"{self.url}/{path}", data)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        url = f"{self.url}/{path}"
        condition = {"IfMatch": self._s3.info(url)["ETag"]} if expected else {"IfNoneMatch": "*"}
        if self.read(path) != expected:
            return False
        try:
            self._s3.pipe_file(url, data, **condition)
        except OSError:
            if (found := self.read(path)) == expected:
                raise
            return found == data  # A retried request fails on its own first success.
        return True

    def names(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            paths = self._s3.ls(f"{self.url}/{folder}".rstrip("/") + "/", detail=False)
            return sorted(name for path in paths if (name := path.rpartition("/")[2]))
        return []

    def delete(self, *paths: str) -> None:
        for path in paths:
            with suppress(FileNotFoundError):
                self._s3.rm(f"{self.url}/{path}", recursive=True)

    def flush(self, folder: str) -> None:
        """An acknowledged upload is already durable."""
