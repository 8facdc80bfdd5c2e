"""The rows of Shen's table, ours beside them, and the sweep of α."""

import logging
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.kg import wordnet
from graphshot.kg.picture import node_label
from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.datasets import get_dataset, scan
from graphshot.trainer.papers.episodic.baselines import class_means
from graphshot.trainer.papers.episodic.conv4 import digest, train_encoder
from graphshot.trainer.papers.episodic.episodes import Scorer
from graphshot.trainer.papers.episodic.gnn import Budget, budget_for, fit_gnn, scorer
from graphshot.trainer.papers.episodic.knowledge import INFORMED_NOTE, fit_knowledge
from graphshot.trainer.papers.episodic.losses import Objective
from graphshot.trainer.papers.episodic.options import ALPHA
from graphshot.trainer.papers.episodic.pools import (
    PAPER_QUERIES,
    Accuracies,
    Benchmark,
    make_benchmark,
    score_role,
)
from graphshot.trainer.papers.episodic.sheet import draw_examples
from graphshot.trainer.papers.journal import Journal
from graphshot.trainer.papers.tables import Row, Table
from graphshot.trainer.results import Score

log = logging.getLogger(__name__)
DATASET = "mini-imagenet"
SEEDS = 3
WAYS = (5, 15)
RIVALS = {"Matching Networks": 43.60, "ProtoNet": 46.61, "MAML": 48.70}
"""At 5 ways, as the paper quotes them."""


@dataclass(frozen=True)
class Variant:
    architecture: str
    graph_loss: str = "none"
    alpha: float = ALPHA
    informed: bool = False


CLASS_LOSS, BOTH = Variant("shen"), Variant("shen", "distance")
SIMILARITY, DEFAULT = Variant("shen", "similarity"), Variant("default", "similarity")
ROWS: dict[str, tuple[Variant, dict[int, float]]] = {  # With the paper's figures, by ways.
    "Linear baseline": (Variant("linear"), {5: 19.71, 15: 7.60}),
    "GNN, class loss": (CLASS_LOSS, {5: 48.59, 15: 24.00}),
    "GNN, graph loss": (replace(BOTH, alpha=0), {5: 21.40, 15: 8.40}),
    "GNN, class + graph loss": (BOTH, {5: 49.86, 15: 24.18}),
    "GNN, class + similarity loss": (SIMILARITY, {}),
    "Default GNN, class loss": (Variant("default"), {}),
    "Default GNN": (DEFAULT, {}),
    "Default GNN + class knowledge": (replace(DEFAULT, informed=True), {}),
}
GAINS: dict[str, tuple[Variant, dict[int, float]]] = {
    "Gain from the graph loss": (BOTH, {5: 1.27, 15: 0.18}),
    "Gain from the similarity loss": (SIMILARITY, {}),
    "Gain from it in the default": (DEFAULT, {}),
}
SWEEP = [replace(form, alpha=alpha) for form in (BOTH, SIMILARITY) for alpha in (0.1, 0.5, 0.9)]


@dataclass(frozen=True)
class Reproduction:
    out: Path
    journal: Journal
    seeds: int
    device: str
    episodes: int
    steps: int | None
    """Overrides the training steps of every variant."""

    def frozen(self, features: Collection, protocol: str) -> list[Table]:
        """Every row on stored features, and the paper's figures 1, 3 and 4."""
        if len(features) < get_dataset(DATASET).size:
            protocol += f" A subset of {len(features):,} images: not comparable with the paper."
        protocol += f" {self.episodes:,} episodes of {PAPER_QUERIES} queries; seeds: {self.seeds}."
        features = features.select(features.labels != "")
        vectors = embed(features.vectors, features.widths)
        distances = wordnet.class_distances(features.classes)
        draw = partial(make_benchmark, shots=1, count=self.episodes, queries=PAPER_QUERIES)
        columns = [Ablation(self, vectors, distances, draw(features, ways=ways)) for ways in WAYS]
        tables = [one.table(role, protocol) for one in columns for role in one.benchmark.episodes]
        first, names = columns[0], [node_label(name) for name in features.classes]
        (self.out / "shen-distances.png").write_bytes(wordnet.draw_distances(names, distances))
        test = first.benchmark.episodes["test"]
        if features.root and (sheet := draw_examples(first.fit(DEFAULT, 0), test, features)):
            (self.out / "shen-examples.png").write_bytes(sheet)
        return [*tables, first.sweep(protocol)]

    def end_to_end(self, root: str | Path | None, epochs: int) -> Table:
        rows = []
        for label in ("GNN, class loss", "GNN, class + graph loss"):
            variant, paper = ROWS[label]
            weights = self.out / f"conv4-end-to-end-{variant.graph_loss}.safetensors"
            options = {"end_to_end": True, "epochs": epochs, "graph_loss": variant.graph_loss}
            for score in self.train_encoder(root, weights, **options):
                published = paper[5] if score.method.startswith("gnn") else None
                rows.append(Row(f"{label}: {score.method}", published, score))
        protocol = f"Conv4 and the GNN trained together for {epochs} epochs; one seed."
        return Table("Mini-ImageNet, 5-way 1-shot, end to end", protocol, rows)

    def train_encoder(self, root: str | Path | None, out: Path, **options: Any) -> list[Score]:
        """Train an encoder, unless this one is already trained on these files."""
        files = [(item.path, item.size, item.split) for item in scan(DATASET, root).items]
        options |= {"dataset": DATASET, "episodes": self.episodes}

        def train() -> list[dict[str, Any]]:
            training = train_encoder(root, out=out, device=self.device, **options)
            return [*map(asdict, training.results)]

        key = f"{out.name} {options} {digest(repr(files).encode())}"
        trained = None if out.exists() else train()
        return [Score(**one) for one in self.journal.remember(key, lambda: trained or train())]


@dataclass(frozen=True)
class Ablation:
    """One column of the table."""

    run: Reproduction
    vectors: np.ndarray
    distances: np.ndarray
    benchmark: Benchmark

    def budget(self, variant: Variant) -> Budget:
        budget = budget_for(variant.architecture, self.benchmark.ways, self.benchmark.shots)
        return replace(budget, steps=self.run.steps or budget.steps)

    def fit(self, variant: Variant, seed: int) -> Scorer:
        log.info("Training %s at %d ways with seed %d", variant, self.benchmark.ways, seed)
        gnn = fit_gnn(
            self.vectors,
            self.benchmark,
            variant.architecture,
            Objective.of(variant.graph_loss, self.distances, variant.alpha),
            seed=seed,
            device=self.run.device,
            budget=self.budget(variant),
        )
        if variant.informed:
            return fit_knowledge(gnn, self.benchmark, self.distances)[1]
        return scorer(gnn.network, gnn.inputs)

    @cached_property
    def _inputs(self) -> str:
        data = digest(self.vectors.tobytes() + self.benchmark.test.labels.tobytes())
        return f"{self.benchmark.ways} {self.benchmark.count} {data}"

    def by_seed(self, variant: Variant) -> list[Accuracies]:
        def measure(seed: int) -> dict[str, list[float]]:
            accuracies = self.benchmark.accuracies(self.fit(variant, seed))
            return {role: values.round(4).tolist() for role, values in accuracies.items()}

        key = f"{variant} {self.budget(variant)} {self._inputs}"
        saved = (
            self.run.journal.remember(f"{key} {seed}", partial(measure, seed))
            for seed in range(self.run.seeds)
        )
        return [{role: np.array(values) for role, values in one.items()} for one in saved]

    def row(self, label: str, variant: Variant, paper: dict[int, float], role: str) -> Row:
        budget = self.budget(variant)
        note = f"{budget.steps:,} steps of {budget.episodes} episodes"
        note += f"; {INFORMED_NOTE}" if variant.informed else ""
        score = score_role(label, self.by_seed(variant), role, note)
        return Row(label, paper.get(self.benchmark.ways), score, score.note)

    def gain(self, label: str, variant: Variant, paper: dict[int, float], role: str) -> Row:
        """Over the class loss alone, on the same episodes and from the same initial weights."""
        pairs = zip(self.by_seed(variant), self.by_seed(Variant(variant.architecture)), strict=True)
        score = score_role(label, [{role: aided[role] - one[role]} for aided, one in pairs], role)
        verdict = "beyond" if abs(score.mean) > score.ci95 else "within"
        note = f"{verdict} the interval; {score.note}".strip("; ")
        return Row(label, paper.get(self.benchmark.ways), score, note)

    def table(self, role: str, protocol: str) -> Table:
        ways = self.benchmark.ways
        means = self.benchmark.accuracies(class_means(self.vectors))
        rows = [Row(label, paper) for label, paper in RIVALS.items() if ways == 5]
        if rows:
            rows.append(self.row("GNN of Garcia and Bruna", Variant("paper"), {5: 50.33}, role))
        rows += [
            *(self.row(label, *row, role) for label, row in ROWS.items()),
            Row("Class means", None, score_role("Class means", [means], role)),
            *(self.gain(label, *row, role) for label, row in GAINS.items()),
        ]
        return Table(f"Mini-ImageNet, {ways}-way 1-shot, {role} classes", protocol, rows)

    def sweep(self, protocol: str) -> Table:
        rows = [
            self.gain(f"{variant.graph_loss}, α = {variant.alpha}, {role}", variant, {}, role)
            for role in self.benchmark.episodes
            for variant in SWEEP
        ]
        return Table("The gain from the graph loss by α, 5-way 1-shot", protocol, rows)
