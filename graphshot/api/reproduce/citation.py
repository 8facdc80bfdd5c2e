"""Tables 1 and 2 of Ghosh et al.: the citation networks."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from graphshot.api.nodes import score_seeds
from graphshot.api.reproduce.journal import Journal
from graphshot.pipeline.devices import resolve_device
from graphshot.trainer.papers.citation.gcn import GcnRecipe
from graphshot.trainer.papers.citation.methods import NodeMethod, NodeTrainer
from graphshot.trainer.papers.citation.planetoid import NETWORKS, find_planetoid, read_planetoid
from graphshot.trainer.papers.citation.task import NodeTask, read_task
from graphshot.trainer.results import Row, Table

SEEDS = 10
WEIGHT = GcnRecipe.update_weight
TABLE_1: dict[str, dict[NodeMethod, float | None]] = {
    "cora": {"gcn": 80.0, "adaptive-gcn": 83.6, "auto": None},
    "citeseer": {"gcn": 72.0, "adaptive-gcn": 74.3, "auto": None},
    "pubmed": {"gcn": 77.8, "adaptive-gcn": 79.8, "auto": None},
}
TABLE_2 = {1.0: 76.2, 0.8: 80.6, 0.6: 79.8, 0.4: 79.4, 0.2: 79.0}


def citation_tables(
    root: Path | None, journal: Journal, seeds: int | None, device: str
) -> list[Table]:
    """Both tables, from the Planetoid files under ``root``. Each finished seed is journalled."""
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
        accuracies = [
            journal.remember(
                f"{name} {method} λ={weight} seed {seed}",
                partial(_accuracies, trainer, task, method, seed),
            )[part]
            for seed in tqdm(range(runs), label, disable=None)
        ]
        scored = task.test if part == "test" else task.graph.validation
        score = score_seeds(method, accuracies, scored)
        return Row(label, paper, score, score.note)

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
            "Table 2: the weight λ of the updated graph",
            f"Accuracy on PubMed's validation nodes at the best epoch; seeds: {runs}.",
            [
                row(f"λ = {weight}", paper, "pubmed", "adaptive-gcn", "validation", weight)
                for weight, paper in TABLE_2.items()
            ],
        ),
    ]


def _accuracies(
    trainer: NodeTrainer, task: NodeTask, method: NodeMethod, seed: int
) -> dict[str, float]:
    answer = trainer.answer(method, seed)
    return {
        "validation": answer.accuracy(task.graph.validation),
        "test": answer.accuracy(task.test),
    }
