"""Tables 1 and 2 of Ghosh et al.: the citation networks."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from graphshot.pipeline.devices import resolve_device
from graphshot.trainer.metrics import score_items, score_repeats
from graphshot.trainer.papers.citation.gcn import GcnRecipe
from graphshot.trainer.papers.citation.methods import NodeMethod, NodeTrainer
from graphshot.trainer.papers.citation.planetoid import NETWORKS, find_planetoid, read_planetoid
from graphshot.trainer.papers.citation.task import NodeTask, read_task
from graphshot.trainer.papers.journal import Journal
from graphshot.trainer.papers.tables import Row, Table
from graphshot.trainer.results import Score

SEEDS = 10
WEIGHT = GcnRecipe.update_weight
TABLE_1: dict[str, dict[NodeMethod, float | None]] = {
    "cora": {"gcn": 80.0, "adaptive-gcn": 83.6, "auto": None},
    "citeseer": {"gcn": 72.0, "adaptive-gcn": 74.3, "auto": None},
    "pubmed": {"gcn": 77.8, "adaptive-gcn": 79.8, "auto": None},
}
RIVALS = {  # Cora, CiteSeer and PubMed, as table 1 quotes them.
    "Planetoid": (75.7, 64.7, 77.2),
    "Chebyshev": (81.2, 69.8, 74.4),
    "GCN of Kipf and Welling": (81.5, 70.3, 79.0),
    "GAT": (83.0, 72.5, 79.0),
    "GLNN": (83.4, 72.4, 76.7),
    "GCN+GDC": (83.6, 73.4, 78.7),
    "H-GCN": (84.5, 72.8, 79.8),
    "GLCN": (85.5, 72.0, 78.3),
}
TABLE_2 = {1.0: 76.2, 0.8: 80.6, 0.6: 79.8, 0.4: 79.4, 0.2: 79.0}


def citation_tables(
    root: Path | None, journal: Journal, seeds: int | None, device: str
) -> list[Table]:
    """The tables, from the Planetoid files under ``root``. Each finished seed is journalled."""
    root, runs = root or Path("data"), seeds or SEEDS
    tasks = {
        name: read_task(read_planetoid(name, root), resolve_device(device))
        for name in NETWORKS
        if find_planetoid(name, root)
    }

    def row(
        label: str, paper: float | None, name: str, method: NodeMethod, part: str, weight: float
    ) -> Row:
        if name not in tasks:
            return Row(label, paper, None, f"skipped: no ind.{name}.* files under {root}")
        task = tasks[name]
        recipe = replace(NETWORKS[name].recipe, update_weight=weight)
        trainer = NodeTrainer(task.graph, recipe)
        key = f"{name} {method} {recipe}"
        saved = [
            journal.remember(f"{key} seed {seed}", partial(_scores, trainer, task, method, seed))
            for seed in tqdm(range(runs), label, disable=None)
        ]
        return Row(label, paper, score_repeats([Score(**scores[part]) for scores in saved]))

    return [
        Table(
            "Table 1: citation networks",
            f"Test accuracy on the public split; seeds: {runs}. auto is not in the paper.",
            [
                row(f"{NETWORKS[name].title}, {method}", paper, name, method, "test", WEIGHT)
                for name, figures in TABLE_1.items()
                for method, paper in figures.items()
            ],
        ),
        Table(
            "Table 1: the strongest rivals, as the paper quotes them",
            "Test accuracy on the public split. GLNN's PubMed is downsampled.",
            [
                Row(f"{network.title}, {rival}", figures[column])
                for column, network in enumerate(NETWORKS.values())
                for rival, figures in RIVALS.items()
            ],
        ),
        Table(
            "Table 2: the weight λ of the updated graph",
            f"Accuracy on PubMed's validation nodes at the best epoch; seeds: {runs}.",
            [
                row(f"λ = {weight}", paper, "pubmed", "adaptive-gcn", "validation", weight)
                for weight, paper in TABLE_2.items()
            ],
        ),
    ]


def _scores(trainer: NodeTrainer, task: NodeTask, method: NodeMethod, seed: int) -> dict[str, Any]:
    answer, parts = (
        trainer.answer(method, seed),
        {"validation": task.graph.validation, "test": task.test},
    )
    return {
        part: asdict(score_items(method, answer.correct(nodes))) for part, nodes in parts.items()
    }
