"""Training a classifier, by the route that the options call for."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from graphshot.api.training.options import Method, Recipe, TrainOptions
from graphshot.api.training.output import ALWAYS_WRITTEN, REPORT, save_outcome
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.trainer.evaluation.review import class_scores
from graphshot.trainer.model import Model
from graphshot.trainer.model_folder import check_folder
from graphshot.trainer.results import ClassScore, Outcome, Score

CITATION_NETWORKS = ("cora", "citeseer", "pubmed")
JOBS = {
    "folder": "a classifier for all the classes",
    "transfer": "transfer to held-out classes",
    "episodic": "few-shot episodes",
    "citation": "a citation network",
}
"""The modules under ``training``. Each has ``run``, and ``FLAGS``, the options that it reads."""


@dataclass(frozen=True)
class Training:
    """``results`` holds accuracies in percent, with the simple baselines; ``method`` was saved."""

    protocol: dict[str, Any]
    results: list[Score]
    method: str
    notes: list[str]
    classifier: Model | None
    model: Path | None
    report: Path | None
    verdict: str
    next_steps: list[str]
    per_class: list[ClassScore]
    """Precision and recall on held-out files, the weakest class first."""


def train(
    *,
    store: str | Path | None = None,
    features: str | None = None,
    dataset: str | None = None,
    root: str | Path | None = None,
    kg: str | None = None,
    few_shot: bool | None = None,
    shots: int | None = None,
    ways: int | None = None,
    episodes: int | None = None,
    method: Method | None = None,
    recipe: Recipe = "default",
    graph_loss: str | None = None,
    split: str | Path | None = None,
    seeds: int | None = None,
    classes: str | Path | None = None,
    text_vectors: str | Path | None = None,
    senses: str | Path | None = None,
    labels: str | Path | None = None,
    unlabelled: bool = False,
    device: str = "auto",
    broker: str | None = None,
    out: str | Path | None = None,
) -> Training:
    """Train and evaluate, as ``graphshot train`` does. With ``out``, save classifier and report."""
    options = TrainOptions.of(**locals())
    if folder := options.out:
        check_folder(folder, ALWAYS_WRITTEN)
    name = _route(options)
    route = import_module(f"graphshot.api.training.{name}")
    options.allow_only(route.FLAGS, JOBS[name])
    outcome: Outcome = route.run(options)
    if folder:
        save_outcome(outcome, folder)
    return Training(
        outcome.protocol,
        outcome.results,
        outcome.method,
        outcome.notes,
        outcome.classifier,
        model=folder if outcome.classifier else None,
        report=folder and folder / REPORT,
        verdict=outcome.verdict,
        next_steps=outcome.next_steps,
        per_class=outcome.per_class or class_scores(outcome.predictions),
    )


def _route(options: TrainOptions) -> str:
    if options.dataset in CITATION_NETWORKS:
        return "citation"
    store = Store.open(options.store)
    chosen = store.choose(options.features, options.dataset)
    with store.files.explaining_errors():
        fetch_weights(store.files, chosen.settings)
    uses_gcn = options.method in ("gcn", "adaptive-gcn")
    if options.method == "gnn" or options.ways or options.episodes or options.graph_loss:
        return "episodic"
    if options.kg == "wordnet" and not uses_gcn and options.few_shot is not False:
        return "episodic"
    if options.kg or options.split or uses_gcn:
        return "transfer"
    if chosen.dataset == "folder" or options.method == "auto" or options.labels:
        return "folder"
    if chosen.dataset == "mini-imagenet" and options.few_shot:
        return "episodic"
    return "folder" if options.few_shot is None and options.recipe == "default" else "transfer"
