"""From a torch-geometric ``Data`` object to a checked graph, with the test labels set aside."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.citation.graph import Labelled, NodeGraph

if TYPE_CHECKING:
    from torch_geometric.data import Data

MASKS = ("train_mask", "val_mask", "test_mask")
HOLD_OUT_EVERY = 4


@dataclass(frozen=True)
class NodeTask:
    graph: NodeGraph
    classes: np.ndarray
    """The value of ``y`` for each class index."""
    test: Labelled
    """A class that no training or validation node has is -1: always an error."""


def read_task(data: "Data", device: str = "cpu") -> NodeTask:
    features = _features(_tensor(data, "x"))
    count = features.shape[0]
    y = _labels(_tensor(data, "y"), count)
    train, validation, test = _split(data, y)
    classes = np.unique(y[train | validation])
    if len(np.unique(y[train])) < 2:
        raise GraphshotError("The training nodes have fewer than two classes. Label more nodes.")
    indices = np.where(np.isin(y, classes), np.searchsorted(classes, y), -1)
    parts = [Labelled(np.flatnonzero(mask), indices[mask]) for mask in (train, validation, test)]
    graph = NodeGraph(features, _edges(data, count), len(classes), parts[0], parts[1], device)
    return NodeTask(graph, classes, parts[2])


def _given(data: "Data", name: str) -> bool:
    return getattr(data, name, None) is not None


def _tensor(data: "Data", name: str) -> Tensor:
    if not _given(data, name):
        raise GraphshotError(
            f"The graph has no `{name}`. Pass a torch_geometric Data with x, edge_index and y."
        )
    return torch.as_tensor(getattr(data, name)).detach().cpu()


def _matrix(values: Tensor, ends: Tensor, shape: tuple[int, ...]) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((values.float().numpy(), tuple(ends.int().numpy())), shape)


def _features(x: Tensor) -> scipy.sparse.csr_array:
    if x.ndim != 2 or not x.numel():
        raise GraphshotError(f"`x` has shape {tuple(x.shape)}. Pass (nodes, features).")
    entries = x.to_sparse_coo().coalesce()
    if not entries.values().isfinite().all():
        node = int(entries.indices()[0, ~entries.values().isfinite()][0])
        raise GraphshotError(f"`x` is NaN or infinite at node {node}. Fill in such values.")
    return _matrix(entries.values(), entries.indices(), tuple(x.shape))


def _labels(y: Tensor, count: int) -> np.ndarray:
    y = y.double().nan_to_num(-1)
    if y.shape not in ((count,), (count, 1)) or y.frac().any():
        raise GraphshotError(
            f"`y` has shape {tuple(y.shape)}, and must be one whole number for each of the "
            f"{count} nodes. Give each node its class, or -1 for none."
        )
    return y.flatten().long().numpy()


def _edges(data: "Data", count: int) -> scipy.sparse.csr_array:
    ends = _tensor(data, "edge_index")
    if ends.ndim != 2 or len(ends) != 2:
        raise GraphshotError(f"`edge_index` has shape {tuple(ends.shape)}. Pass (2, edges).")
    if len(strays := ends[(ends < 0) | (ends >= count)]):
        raise GraphshotError(
            f"`edge_index` names node {int(strays[0])}, and `x` has {count} rows. "
            "Number the nodes from 0."
        )
    if _given(data, "edge_weight"):
        weights = _tensor(data, "edge_weight")
        if weights.shape != ends.shape[1:] or not (weights.isfinite() & (weights >= 0)).all():
            raise GraphshotError("Give `edge_weight` one finite number, 0 or more, for each edge.")
        edges = _matrix(weights, ends, (count, count))
    else:
        edges = _matrix(torch.ones(ends.shape[1]), ends, (count, count)).sign()
    return edges.maximum(edges.T)


def _split(data: "Data", y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    masks = {name: _mask(data, name, y) for name in MASKS if _given(data, name)}
    for first, second in combinations(masks, 2):
        if len(both := np.flatnonzero(masks[first] & masks[second])):
            raise GraphshotError(
                f"Node {both[0]} is in both `{first}` and `{second}`. Put each node in one at most."
            )
    none = np.zeros(len(y), dtype=bool)
    validation, test = masks.get("val_mask", none), masks.get("test_mask", none)
    train = masks.get("train_mask", (y >= 0) & ~validation & ~test)
    if not validation.any():
        validation = _hold_out(train, y)
    return train & ~validation, validation, test


def _mask(data: "Data", name: str, y: np.ndarray) -> np.ndarray:
    mask = _tensor(data, name).numpy()
    if mask.shape != y.shape or not np.isin(mask, (0, 1)).all():
        raise GraphshotError(
            f"`{name}` has shape {mask.shape}, and must be true or false for each of the {len(y)} "
            "nodes. If it holds several splits, pass one column."
        )
    mask = mask.astype(bool)
    if name == "test_mask":  # Test nodes with no label are predicted like all others, not scored.
        return mask & (y >= 0)
    if len(unlabelled := np.flatnonzero(mask & (y < 0))):
        raise GraphshotError(f"Node {unlabelled[0]} of `{name}` has no label. Take it out.")
    return mask


def _hold_out(train: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A quarter of each class's training nodes, and at least one where it has two."""
    held = np.zeros_like(train)
    order = np.random.default_rng(0).permutation(np.flatnonzero(train))
    for label in np.unique(y[order]):
        held[order[y[order] == label][1::HOLD_OUT_EVERY]] = True
    if not held.any():
        raise GraphshotError(
            "No class has two labelled nodes, so none can be held out for validation. "
            "Label more nodes, or pass `val_mask`."
        )
    return held
