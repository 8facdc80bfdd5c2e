"""Labelling the nodes of a citation network, or of a user's own graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

import numpy as np
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.pipeline.devices import resolve_device
from graphshot.trainer.metrics import score_items, score_repeats
from graphshot.trainer.papers.citation.gcn import GcnRecipe
from graphshot.trainer.papers.citation.methods import Answer, NodeMethod, NodeTrainer
from graphshot.trainer.papers.citation.planetoid import NETWORKS, read_planetoid
from graphshot.trainer.papers.citation.task import NodeTask, read_task
from graphshot.trainer.results import Outcome, Score

if TYPE_CHECKING:
    from torch_geometric.data import Data

SEEDS = 3


@dataclass(frozen=True)
class NodeClassification:
    """``results`` holds accuracies in percent: the method's, then the plain GCN's."""

    protocol: dict[str, Any]
    results: list[Score]
    method: str
    notes: list[str]
    classes: np.ndarray
    """The value of ``y`` that each column of ``probabilities`` stands for."""
    probabilities: np.ndarray
    """Of shape (nodes, classes): the mean over the seeds."""

    @property
    def predictions(self) -> np.ndarray:
        """A value of ``y`` for every node."""
        return self.classes[self.probabilities.argmax(1)]


def classify_nodes(
    data: "Data",
    *,
    method: NodeMethod = "auto",
    seeds: int = SEEDS,
    device: str = "auto",
    gcn: GcnRecipe | None = None,
) -> NodeClassification:
    """Train on the labelled nodes of a torch-geometric graph, and label all of its nodes.

    ``data`` has ``x``, ``edge_index`` and ``y`` (-1 for no label), and optionally ``edge_weight``,
    ``train_mask``, ``val_mask`` and ``test_mask``. ``gcn`` changes the settings of the two GCNs.
    """
    if method not in get_args(NodeMethod):
        raise GraphshotError(
            f"The method {method!r} does not label nodes. "
            f"Choose from: {', '.join(get_args(NodeMethod))}."
        )
    if seeds < 1:
        raise GraphshotError(f"Cannot train with {seeds} seeds. Ask for one or more.")
    task = read_task(data, resolve_device(device))
    trainer = NodeTrainer(task.graph, gcn or GcnRecipe())
    methods: list[NodeMethod] = [method] if method == "gcn" else [method, "gcn"]
    answers = {
        name: [trainer.answer(name, seed) for seed in tqdm(range(seeds), name, disable=None)]
        for name in methods
    }
    scored = task.test if len(task.test.nodes) else task.graph.validation
    return NodeClassification(
        protocol=_protocol(task, seeds),
        results=[
            score_repeats([score_items(name, answer.correct(scored)) for answer in answers[name]])
            for name in methods
        ],
        method=method,
        notes=_notes(task, answers[method]),
        classes=task.classes,
        probabilities=np.mean([answer.probabilities for answer in answers[method]], axis=0),
    )


def train_on_citations(
    name: str, root: Path, method: str, paper: bool, seeds: int, device: str
) -> Outcome:
    network = NETWORKS[name]
    result = classify_nodes(
        read_planetoid(name, root),
        method=cast(NodeMethod, method),
        seeds=seeds,
        device=device,
        gcn=network.recipe if paper else network.tuned or network.recipe,
    )
    answers = enumerate(zip(result.predictions, result.probabilities.max(1), strict=True))
    rows = (f"{node},{label},{score:.4f}\n" for node, (label, score) in answers)
    return Outcome(
        protocol={"dataset": network.title, "split": "public"} | result.protocol,
        results=result.results,
        method=result.method,
        notes=result.notes,
        files={"predictions.csv": ("node,label,score\n" + "".join(rows)).encode()},
    )


def _protocol(task: NodeTask, seeds: int) -> dict[str, Any]:
    graph = task.graph
    return {
        "nodes": len(graph),
        "classes": graph.class_count,
        "training_nodes": len(graph.train.nodes),
        "validation_nodes": len(graph.validation.nodes),
        "test_nodes": len(task.test.nodes),
        "transductive": True,
        "episodic": False,
        "seeds": seeds,
        "chance": 100 / graph.class_count,
    }


def _notes(task: NodeTask, answers: list[Answer]) -> list[str]:
    notes = []
    if not len(task.test.nodes):
        notes.append(
            "There is no labelled test node. The accuracies are those of the validation nodes, "
            "which also chose the model, so they are optimistic."
        )
    shares = {name: np.mean([one.shares[name] for one in answers]) for name in answers[0].shares}
    if parts := [f"{name} {share:.0%}" for name, share in shares.items() if share >= 0.01]:
        notes.append(f"The validation nodes chose these weights: {', '.join(parts)}.")
    return notes
