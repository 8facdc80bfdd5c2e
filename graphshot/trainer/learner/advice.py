"""What to do next with a pile: which files to label, when to stop, and groups to start from."""

import numpy as np

from graphshot.kg.adjacency import nearest_neighbours
from graphshot.pipeline.collection import Collection, block_slices, chunks, embed, unit_length
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.file_graph import Projection, neighbour_graph
from graphshot.trainer.model import Model

MOST_CANDIDATES = 1500
MOST_GROUPED = 5000


def _points(collection: Collection) -> np.ndarray:
    matrix = embed(collection.vectors.astype(np.float32, copy=False), collection.widths)
    return unit_length(Projection.fit(matrix, block_slices(collection.widths))(matrix))


def best_answers(
    model: Model, collection: Collection, rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the ``rows``, or for all: the best class number, its score, and whether it is unsure."""
    rows = np.arange(len(collection)) if rows is None else rows
    found = [(np.empty(0, int), np.empty(0), np.empty(0, bool))]
    for part in (rows[run] for run in chunks(len(rows))):
        scores, unsure = model.answer(collection.vectors[part], collection.hashes[part])
        found.append((scores.argmax(axis=1), scores.max(axis=1), unsure))
    classes, scores, unsure = map(np.concatenate, zip(*found, strict=True))
    return classes, scores, unsure


def expected_errors(model: Model, pile: Collection) -> float:
    """How many of the pile's best labels are wrong, by the model's own calibrated scores.

    This holds for labels that were chosen for their doubt, where their error rate would not.
    """
    return float((1 - best_answers(model, pile)[1]).sum())


def changed_answers(model: Model, earlier: Model, pile: Collection) -> int:
    """How many of the pile's best labels differ between two models."""
    new, old = (np.array(one.classes)[best_answers(one, pile)[0]] for one in (model, earlier))
    return int((new != old).sum())


def choose_to_label(
    collection: Collection, labels: np.ndarray, model: Model | None, count: int
) -> np.ndarray:
    """The unlabelled rows most worth a label, best first.

    Each pick is the file that best stands for the doubtful files which no label is near yet
    (greedy facility location). Few labels leave doubt everywhere, so the first picks cover it all.
    """
    pile, labelled = np.flatnonzero(labels == ""), np.flatnonzero(labels != "")
    if not len(pile):
        return pile
    guesses, doubt, random = 0 * pile, np.ones(len(pile)), np.random.default_rng(0)
    if model:
        guesses, scores, unsure = best_answers(model, collection, pile)
        general = 0.5 / (1 + len(labelled) / len(model.classes))
        doubt = np.maximum(1 - scores, unsure / 3) + general
    # Of a large pile, a sample in proportion to doubt stands for the rest.
    kept = np.argsort(random.exponential(size=len(pile)) / doubt)[:MOST_CANDIDATES]
    doubt = np.maximum(doubt[kept], doubt.mean() * (1 - len(kept) / len(pile)) ** 2)
    pile, labelled = pile[kept], random.permutation(labelled)[:MOST_CANDIDATES]
    points = _points(collection.select(np.r_[pile, labelled]))
    likeness = np.maximum(points @ points[: len(pile)].T, 0) ** 2
    covered, likeness = likeness[len(pile) :].max(axis=0, initial=0), likeness[: len(pile)]
    likeness[guesses[kept, None] != guesses[kept]] /= 2
    gains, picks = np.maximum(likeness - covered, 0) @ doubt, []
    for _ in range(min(count, len(pile))):
        picks.append(best := int(gains.argmax()))
        near = np.flatnonzero(likeness[best] > covered)
        lost = likeness[:, near].clip(covered[near], likeness[best, near]) - covered[near]
        gains -= lost @ doubt[near]
        covered[near], gains[best] = likeness[best, near], -np.inf
    return pile[picks]


def propose_groups(collection: Collection) -> list[np.ndarray]:
    """Groups of rows that look alike, largest first, each with its most typical rows first."""
    import networkx as nx

    points = _points(collection)
    sample = points[np.random.default_rng(0).permutation(len(points))[:MOST_GROUPED]]
    graph = neighbour_graph(sample, Config(neighbours=min(15, 1 + len(sample) // 4)))
    found = nx.community.louvain_communities(nx.from_scipy_sparse_array(graph + graph.T), seed=0)
    centres = unit_length(np.array([sample[list(members)].mean(axis=0) for members in found]))
    cosines, nearest = (column[:, 0] for column in nearest_neighbours(centres, 1, points))
    order = np.argsort(-cosines, kind="stable")
    return sorted((order[nearest[order] == n] for n in np.unique(nearest)), key=len, reverse=True)
