"""Finding a dataset's files, and their labels, groups and official splits."""

from graphshot.pipeline.datasets.registry import DATASETS, get_dataset, official_split, scan
from graphshot.pipeline.datasets.walk import Listing

__all__ = ["DATASETS", "Listing", "get_dataset", "official_split", "scan"]
