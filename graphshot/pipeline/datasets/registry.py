"""The datasets that graphshot knows, and scanning one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets.folder import label_folder
from graphshot.pipeline.datasets.hmdb51 import hmdb51_split, label_hmdb51
from graphshot.pipeline.datasets.kinetics import label_kinetics
from graphshot.pipeline.datasets.mini_imagenet import label_mini_imagenet
from graphshot.pipeline.datasets.ucf101 import label_ucf101, ucf101_split
from graphshot.pipeline.datasets.walk import Listing, walk


@dataclass(frozen=True)
class Dataset:
    advice: str
    """Where the data comes from, and the layout expected."""
    refine: Callable[[Listing], Listing] = lambda listing: listing
    """Corrects what the folder names alone say."""
    backbone: str | None = None
    size: int = 0

    def label(self, listing: Listing) -> Listing:
        return self.refine(label_folder(listing))


DATASETS = {
    "folder": Dataset("Pass --root DIR, with a folder of videos or images for each class."),
    "ucf101": Dataset(
        "get UCF101 from https://www.crcv.ucf.edu/data/UCF101.php and pass --root DIR, with "
        "UCF-101/<Class>/v_<Class>_gNN_cNN.avi and ucfTrainTestlist/ in it.",
        label_ucf101,
        backbone="i3d",
        size=13_320,
    ),
    "hmdb51": Dataset(
        "get HMDB51 from https://huggingface.co/datasets/Serrelab/hmdb51 and pass --root DIR, "
        "with <class>/*.avi (unpack the inner archives too) and <class>_test_split1.txt in it.",
        label_hmdb51,
        backbone="i3d",
        size=6_766,
    ),
    "kinetics400": Dataset(
        "get Kinetics-400 from https://github.com/cvdfoundation/kinetics-dataset and pass --root "
        "DIR, with <split>/<id>_<start>_<end>.mp4 and annotations/<split>.csv, or class folders.",
        label_kinetics,
        backbone="i3d",
    ),
    "mini-imagenet": Dataset(
        "make Mini-ImageNet from ImageNet (https://image-net.org) with the lists of "
        "https://github.com/twitter/meta-learning-lstm and pass --root DIR, with images/ and "
        "train.csv, val.csv and test.csv, or <split>/<wnid>/ folders. Unpack any archive first.",
        label_mini_imagenet,
        backbone="dinov2",
        size=60_000,
    ),
}


def get_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise GraphshotError(f"Unknown dataset {name!r}. Choose from: {', '.join(DATASETS)}.")
    return DATASETS[name]


def dataset_folder(name: str, root: str | Path | None) -> Path:
    return Path(root or Path("data", name)).expanduser()


def official_split(dataset: str, paths: Iterable[str], root: str | Path, number: int) -> np.ndarray:
    """``train``, ``test`` or nothing for each path, in split 1, 2 or 3 of UCF101 or HMDB51."""
    if dataset not in ("ucf101", "hmdb51") or number not in (1, 2, 3):
        raise GraphshotError(
            f"{dataset} has no official split {number}. Use 1, 2 or 3 with ucf101 or hmdb51."
        )
    split = (
        ucf101_split(paths, number) if dataset == "ucf101" else hmdb51_split(paths, root, number)
    )
    return np.array(split, dtype="U5")


def scan(name: str, root: str | Path | None = None) -> Listing:
    dataset = get_dataset(name)
    advice = dataset.advice
    if name != "folder":
        advice = f"Run `graphshot extract --dataset {name} --download`, or {advice}"
    folder = dataset_folder(name, root)
    if not folder.is_dir():
        raise GraphshotError(f"There is no folder {folder}. {advice}")
    listing = walk(folder.resolve())
    if not listing.items and listing.unreadable:
        first = listing.unreadable[0]
        raise GraphshotError(
            f"None of the {len(listing.unreadable):,} files in {folder} can be read. "
            f"{first.path}: {first.reason}."
        )
    if not listing.items:
        raise GraphshotError(f"There are no videos or images in {folder}. {advice}")
    return dataset.label(listing)
