"""Fetching a benchmark from those who publish it."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from filelock import FileLock

from graphshot.errors import GraphshotError
from graphshot.pipeline.cache import fetch
from graphshot.pipeline.datasets.archives import rar_library, unpack
from graphshot.pipeline.datasets.registry import dataset_folder
from graphshot.pipeline.lists import read_lines

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Remote:
    """A file to unpack, or with the suffix ``.txt`` a list of such files that lie beside it."""

    url: str
    folder: str = ""
    checksum: str | None = None


@dataclass(frozen=True)
class Download:
    gigabytes: float
    terms: str
    files: tuple[Remote, ...]


_HMDB51 = "https://huggingface.co/datasets/Serrelab/hmdb51/resolve/main"
_KINETICS = "https://s3.amazonaws.com/kinetics/400"
_MINI_IMAGENET = "https://zenodo.org/record/7978538/files/mini-imagenet-cache"
_SPLITS = ("val", "test", "train")
DOWNLOADS = {
    "ucf101": Download(
        7.0,
        "It is by Soomro, Zamir and Shah, and states no licence. The clips belong to their "
        "makers on YouTube. See https://www.crcv.ucf.edu/data/UCF101.php",
        (
            Remote(
                "https://www.crcv.ucf.edu/data/UCF101/UCF101TrainTestSplits-RecognitionTask.zip",
                checksum="sha256:5c0d1a53b8ed364a2ac830a73f405e51bece7d98ce1254fd19ed4a36b224bd27",
            ),
            Remote(
                "https://storage.googleapis.com/thumos14_files/UCF101_videos.zip",
                checksum="sha256:dabf56f573cd19c79e096563529fec8126a2a34e18e10c72eb621dd687532b0d",
            ),
        ),
    ),
    "hmdb51": Download(
        2.1,
        "It is by Kuehne et al., under CC BY 4.0. The clips come from films and from YouTube. "
        "See https://huggingface.co/datasets/Serrelab/hmdb51",
        (
            Remote(f"{_HMDB51}/test_train_splits.rar", "", "md5:15e67781e70dcfbdce2d7dbb9b3344b5"),
            Remote(
                f"{_HMDB51}/hmdb51_org.rar",
                "hmdb51_org",
                "sha256:9e714a0d8b76104d76e932764a7ca636f929fff66279cda3f2e326fa912a328e",
            ),
        ),
    ),
    "kinetics400": Download(
        450,
        "It is by Kay et al. The labels are under CC BY 4.0, and the clips belong to their makers "
        "on YouTube. See https://github.com/cvdfoundation/kinetics-dataset",
        (
            *(Remote(f"{_KINETICS}/annotations/{split}.csv", "annotations") for split in _SPLITS),
            *(Remote(f"{_KINETICS}/{split}/k400_{split}_path.txt", split) for split in _SPLITS),
            Remote(f"{_KINETICS}/replacement_for_corrupted_k400.tgz", "replacement"),
        ),
    ),
    "mini-imagenet": Download(
        1.8,
        "It is by Vinyals et al., from ImageNet, whose terms allow only non-commercial research "
        "and teaching. See https://image-net.org/download.php",
        (
            Remote(f"{_MINI_IMAGENET}-train.pkl", "train"),
            Remote(f"{_MINI_IMAGENET}-validation.pkl", "val"),
            Remote(f"{_MINI_IMAGENET}-test.pkl", "test"),
        ),
    ),
}


def download_dataset(name: str, root: str | Path | None = None) -> None:
    """Fetch and unpack whatever part of a benchmark an earlier call has not."""
    if name not in DOWNLOADS:
        raise GraphshotError(f"--download needs --dataset, with one of: {', '.join(DOWNLOADS)}.")
    download, folder = DOWNLOADS[name], dataset_folder(name, root)
    progress = folder / ".download" / name
    if (progress / "done").exists():
        return
    log.warning(
        "%s is about %g GB, and goes to %s. %s", name, download.gigabytes, folder, download.terms
    )
    if any(remote.url.endswith(".rar") for remote in download.files):
        rar_library()
    try:
        if not progress.exists():
            _check_folder(folder, download.gigabytes)
            progress.mkdir(parents=True, exist_ok=True)
        with FileLock(progress / "lock"):
            for remote in download.files:
                for part in _parts(remote, progress):
                    _fetch_and_unpack(part, folder, progress)
            (progress / "done").touch()
    except OSError as error:
        raise GraphshotError(f"Cannot write to {folder} ({error}). Pass another --root.") from None


def _check_folder(folder: Path, gigabytes: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if any(
        not path.name.startswith(".") and path.name != "lost+found" for path in folder.iterdir()
    ):
        raise GraphshotError(
            f"{folder} is not empty. If it holds the data set, leave out --download. "
            "Otherwise pass a new folder with --root."
        )
    # An archive is deleted once it is unpacked, and none is above 10 GB.
    needed, free = gigabytes + min(gigabytes, 10), shutil.disk_usage(folder).free / 1e9
    if free < needed:
        raise GraphshotError(
            f"{folder} has {free:.1f} GB free, and needs {needed:g}. Pass another --root."
        )


def _parts(remote: Remote, progress: Path) -> Iterator[Remote]:
    if not remote.url.endswith(".txt"):
        yield remote
        return
    beside, _, name = remote.url.rpartition("/")
    # Only the names count, so that a list cannot send us to another host or a local file.
    for line in read_lines(fetch(remote.url, progress / name)):
        yield replace(remote, url=f"{beside}/{PureWindowsPath(line).name}")


def _fetch_and_unpack(remote: Remote, folder: Path, progress: Path) -> None:
    archive = progress / remote.folder / remote.url.rpartition("/")[2]
    unpacked = archive.with_name(f"{archive.name}.unpacked")
    if not unpacked.exists():
        fetch(remote.url, archive, remote.checksum)
        log.info("Unpacking %s", archive.name)
        unpack(archive, folder / remote.folder)
        unpacked.touch()
    archive.unlink(missing_ok=True)
