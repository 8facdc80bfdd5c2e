"""The rows of Shen's table, and ours beside them."""

from dataclasses import dataclass, replace

import numpy as np

from graphshot.trainer.papers.episodic.episodes import Scorer
from graphshot.trainer.papers.episodic.gnn import Architecture, Budget, budget_for, fit_gnn, scorer
from graphshot.trainer.papers.episodic.knowledge import informed_scorer
from graphshot.trainer.papers.episodic.losses import ALPHA, Objective
from graphshot.trainer.papers.episodic.pools import Benchmark
from graphshot.trainer.papers.episodic.scores import INFORMED_NOTE, Accuracies, score_role
from graphshot.trainer.results import Row

WAYS = (5, 15)


@dataclass(frozen=True)
class Variant:
    label: str
    architecture: Architecture
    graph_loss: str
    paper: tuple[float | None, float | None] = (None, None)
    """The published accuracy at 5 and at 15 ways."""
    alpha: float = ALPHA
    informed: bool = False


CLASS_LOSS = Variant("GNN, class loss", "paper", "none", (48.59, 24.00))
BOTH = Variant("GNN, class + graph loss", "paper", "distance", (49.86, 24.18))
SIMILARITY = Variant("GNN, class + similarity loss", "paper", "similarity")
UNAIDED = Variant("Default GNN, class loss", "default", "none")
DEFAULT = Variant("Default GNN", "default", "similarity")
VARIANTS = (
    Variant("Linear baseline", "linear", "none", (19.71, 7.60)),
    CLASS_LOSS,
    Variant("GNN, graph loss", "paper", "distance", (21.40, 8.40), alpha=0),
    BOTH,
    SIMILARITY,
    UNAIDED,
    DEFAULT,
    Variant("Default GNN + class knowledge", "default", "similarity", informed=True),
)
GAINS = {
    "Gain from the graph loss": (BOTH, CLASS_LOSS),
    "Gain from the similarity loss": (SIMILARITY, CLASS_LOSS),
    "Gain from it in the default": (DEFAULT, UNAIDED),
}


@dataclass(frozen=True)
class Ablation:
    """One column of the table. ``steps`` overrides the training steps of every variant."""

    vectors: np.ndarray
    distances: np.ndarray
    benchmark: Benchmark
    device: str
    steps: int | None

    def budget(self, variant: Variant) -> Budget:
        budget = budget_for(variant.architecture, self.benchmark.ways, self.benchmark.shots)
        return replace(budget, steps=self.steps or budget.steps)

    def fit(self, variant: Variant, seed: int) -> Scorer:
        gnn = fit_gnn(
            self.vectors,
            self.benchmark,
            variant.architecture,
            Objective.of(variant.graph_loss, self.distances, variant.alpha),
            seed=seed,
            device=self.device,
            budget=self.budget(variant),
        )
        inputs = gnn.space(self.vectors)
        if variant.informed:
            return informed_scorer(gnn.network, inputs, self.benchmark, self.distances)
        return scorer(gnn.network, inputs)

    def row(self, variant: Variant, runs: list[Accuracies], role: str) -> Row:
        budget = self.budget(variant)
        note = f"{budget.steps:,} steps of {budget.episodes} episodes"
        note += f"; {INFORMED_NOTE}" if variant.informed else ""
        score = score_role(variant.label, runs, role, note)
        return Row(variant.label, self._published(variant), score, score.note)

    def gains(self, runs: dict[Variant, list[Accuracies]], role: str) -> list[Row]:
        """Differences between variants on the same episodes, from the same initial weights."""
        rows = []
        for label, (aided, unaided) in GAINS.items():
            pairs = zip(runs[aided], runs[unaided], strict=True)
            score = score_role(label, [{role: a[role] - b[role]} for a, b in pairs], role)
            with_loss, without = self._published(aided), self._published(unaided)
            published = round(with_loss - without, 2) if with_loss and without else None
            verdict = "beyond" if abs(score.mean) > score.ci95 else "within"
            rows.append(
                Row(label, published, score, f"{verdict} the interval; {score.note}".strip("; "))
            )
        return rows

    def _published(self, variant: Variant) -> float | None:
        return variant.paper[WAYS.index(self.benchmark.ways)]
