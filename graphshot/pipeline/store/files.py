"""The few file operations that the store needs, on a folder or on S3."""

import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import flush_to_disk, replacing

Job = TypeVar("Job")
Result = TypeVar("Result")
CONFLICT_PAUSES = (0, 0.05, 0.2, 0.5, 1, 2, 4, 8)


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
    def stamps(self, folder: str) -> list[tuple[str, Any]]:
        """Each file under the folder, with something that changes whenever it is written."""

    @abstractmethod
    def link(self, source: str, path: str) -> None:
        """Give an immutable file a second name, if possible without moving its bytes."""

    def put(self, path: str, data: bytes) -> None:
        """Write a file that nobody reads until its folder is flushed."""
        self.write(path, data)

    def flush(self, folder: str) -> None:  # noqa: B027
        """Make what was put there survive a power cut. An acknowledged upload already does."""

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            raise GraphshotError(
                f"Cannot use the store {self.url}: {error}. Check its address, permissions and "
                "free space, then rerun: what it holds is intact."
            ) from error


def in_parallel(
    files: Files, work: Callable[[Job], Result], jobs: Iterable[Job], large: bool = False
) -> list[Result]:
    """Requests to a server overlap. On a disk, only ``large`` files gain from threads."""
    if isinstance(files, LocalFiles) and not large:
        return [*map(work, jobs)]
    with ThreadPoolExecutor(4 if isinstance(files, LocalFiles) else 32) as pool:
        return [*pool.map(work, jobs)]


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
        def read(place: Path) -> bytes:
            with place.open("rb") as file:
                return file.read(limit)

        return self._unless_missing(read, path)

    def _unless_missing(self, use: Callable[[Path], Result], path: str) -> Result | None:
        place = self._folder / path
        with suppress(FileNotFoundError):
            return use(place)
        # NFS remembers "not found" for up to a minute, but asks again once a folder is opened.
        for folder in place.parents[len(Path(path).parts) :: -1]:
            with suppress(OSError):
                os.scandir(folder).close()
        with suppress(FileNotFoundError):
            return use(place)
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
        with suppress(NotADirectoryError):
            found = self._unless_missing(os.listdir, folder) or []
            return sorted(name for name in found if name[0] != ".")
        return []

    def delete(self, *paths: str) -> None:
        for path in map(self._folder.joinpath, paths):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def stamps(self, folder: str) -> list[tuple[str, Any]]:
        stamps = []
        for inside, _, names in os.walk(self._folder / folder):
            for path in (Path(inside, name) for name in names):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
                    stamps.append((str(path), stamp))
        return sorted(stamps)

    def link(self, source: str, path: str) -> None:
        try:
            os.link(self._folder / source, self._prepare(path))
        except OSError:  # FAT and some network drives have no hard links.
            shutil.copyfile(self._folder / source, self._folder / path)

    def put(self, path: str, data: bytes) -> None:
        self._prepare(path).write_bytes(data)

    def flush(self, folder: str) -> None:
        for path in [*(self._folder / folder).rglob("*"), self._folder / folder]:
            flush_to_disk(path)

    def _prepare(self, path: str) -> Path:
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / path


class S3Files(Files):
    def __init__(self, url: str) -> None:
        import s3fs
        from botocore.exceptions import BotoCoreError, ClientError

        self.url = url.rstrip("/")
        self.errors = (OSError, BotoCoreError, ClientError)
        self._s3 = s3fs.S3FileSystem(use_listings_cache=False)
        self._bucket = self._s3.split_path(self.url)[0]

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        try:
            return self._s3.cat_file(f"{self.url}/{path}", end=limit)
        except FileNotFoundError:
            return None
        except PermissionError:
            # A missing key is 403 too, unless the right to list covers the whole bucket.
            folder, _, name = path.rpartition("/")
            if name in self.names(folder):
                return self._s3.cat_file(f"{self.url}/{path}", end=limit)
            return None

    def write(self, path: str, data: bytes) -> None:
        self._s3.pipe_file(f"{self.url}/{path}", data)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        url = f"{self.url}/{path}"
        for pause in CONFLICT_PAUSES:
            time.sleep(pause)
            condition = {"IfNoneMatch": "*"}
            if expected is not None:
                condition = {"IfMatch": self._s3.info(url)["ETag"]}
            if self.read(path) != expected:
                return False
            try:
                self._s3.pipe_file(url, data, **condition)
                return True
            except OSError as error:
                if (found := self.read(path)) != expected:
                    return found == data  # A retried request fails on its own first success.
                if "ConditionalRequestConflict" not in str(error.__cause__):
                    raise
        raise OSError(f"writes to {path} kept conflicting with another writer's")

    def names(self, folder: str) -> list[str]:
        try:
            paths = self._s3.ls(f"{self.url}/{folder}".rstrip("/") + "/", detail=False)
        except FileNotFoundError:
            return []
        except PermissionError as error:
            raise PermissionError(f"cannot list it, which needs s3:ListBucket ({error})") from error
        return sorted(name for path in paths if (name := path.rpartition("/")[2]))

    def delete(self, *paths: str) -> None:
        # Not s3fs's rm, which drops the errors that a bulk delete reports for single keys.
        keys = [{"Key": key} for found in in_parallel(self, self.stamps, paths) for key, _ in found]
        for start in range(0, len(keys), 1000):
            batch = {"Objects": keys[start : start + 1000], "Quiet": True}
            answer = self._s3.call_s3("delete_objects", Bucket=self._bucket, Delete=batch)
            for error in answer.get("Errors", ()):
                raise OSError(f"cannot delete {error['Key']} ({error['Code']})")

    def stamps(self, folder: str) -> list[tuple[str, Any]]:
        key, found = self._s3.split_path(f"{self.url}/{folder}")[1], []
        request = {"Bucket": self._bucket, "Prefix": key}
        while True:
            page = self._s3.call_s3("list_objects_v2", **request)
            found += [(entry["Key"], entry.get("ETag")) for entry in page.get("Contents", ())]
            if not page.get("IsTruncated"):
                return [entry for entry in found if f"{entry[0]}/".startswith(f"{key}/")]
            request["ContinuationToken"] = page["NextContinuationToken"]

    def link(self, source: str, path: str) -> None:
        self._s3.cp_file(f"{self.url}/{source}", f"{self.url}/{path}")
