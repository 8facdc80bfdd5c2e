"""The datasets that graphshot knows, and scanning one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets.folder import label_folder
from graphshot.pipeline.datasets.hmdb51 import label_hmdb51
from graphshot.pipeline.datasets.kinetics import label_kinetics
from graphshot.pipeline.datasets.mini_imagenet import label_mini_imagenet
from graphshot.pipeline.datasets.ucf101 import label_ucf101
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
        "Get UCF101 from https://www.crcv.ucf.edu/data/UCF101.php and pass --root DIR, with "
        "UCF-101/<Class>/v_<Class>_gNN_cNN.avi and ucfTrainTestlist/ in it.",
        label_ucf101,
        backbone="i3d",
        size=13_320,
    ),
    "hmdb51": Dataset(
        "Get HMDB51 from https://huggingface.co/datasets/Serrelab/hmdb51 and pass --root DIR, "
        "with <class>/*.avi (unpack the inner archives too) and <class>_test_split1.txt in it.",
        label_hmdb51,
        backbone="i3d",
        size=6_766,
    ),
    "kinetics400": Dataset(
        "Get Kinetics-400 from https://github.com/cvdfoundation/kinetics-dataset and pass --root "
        "DIR, with <split>/<id>_<start>_<end>.mp4 and annotations/<split>.csv, or class folders.",
        label_kinetics,
        backbone="i3d",
    ),
    "mini-imagenet": Dataset(
        "Make Mini-ImageNet from ImageNet (https://image-net.org) with the lists of "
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


def scan(name: str, root: str | Path | None = None) -> Listing:
    dataset = get_dataset(name)
    folder = Path(root or Path("data", name)).expanduser()
    if not folder.is_dir():
        raise GraphshotError(f"There is no folder {folder}. {dataset.advice}")
    listing = walk(folder.resolve())
    if not listing.items:
        raise GraphshotError(f"There are no videos or images in {folder}. {dataset.advice}")
    return dataset.label(listing)
