"""The table of Shen, "Integrating Knowledge Graph Information for Few-Shot Learning"."""

import hashlib
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.api.encoder import EPOCHS, train_encoder
from graphshot.api.extract import extract
from graphshot.api.reproduce.journal import Journal
from graphshot.api.stores import load_features, store_url
from graphshot.api.training.episodic import example_sheet
from graphshot.kg import wordnet
from graphshot.kg.picture import node_label
from graphshot.pipeline.collection import embed
from graphshot.pipeline.datasets import get_dataset, scan
from graphshot.pipeline.devices import resolve_device
from graphshot.pipeline.store import Store
from graphshot.trainer.papers.episodic.ablation import (
    BOTH,
    CLASS_LOSS,
    DEFAULT,
    VARIANTS,
    WAYS,
    Ablation,
    Variant,
)
from graphshot.trainer.papers.episodic.baselines import class_means
from graphshot.trainer.papers.episodic.pools import EPISODES, PAPER_QUERIES, make_benchmark
from graphshot.trainer.papers.episodic.scores import Accuracies, score_role
from graphshot.trainer.results import Row, Score, Table

log = logging.getLogger(__name__)
DATASET = "mini-imagenet"


def reproduce_shen(
    *,
    store: str | Path | None = None,
    out: str | Path = "reproduction",
    root: str | Path | None = None,
    seeds: int | None = None,
    device: str = "auto",
    epochs: int = EPOCHS,
    end_to_end_epochs: int = 2,
    episodes: int = EPISODES,
    steps: int | None = None,
) -> list[Table]:
    """Train Conv4 on the images under ``root``, then each GNN of the table on its features.

    With no images, the store's Mini-ImageNet features stand in. ``steps`` overrides the training
    steps of every GNN. ``out`` gets the weights and pictures, and lets a rerun resume.
    """
    out, device = Path(out), resolve_device(device)
    journal = Journal(out / "shen.json")
    has_images = bool(root) or Path("data", DATASET).is_dir() or not _has_features(store)
    if has_images:
        weights = out / "conv4.safetensors"
        _train_once(journal, root, weights, device, epochs=epochs, episodes=episodes)
        extraction = extract(
            root, dataset=DATASET, store=store, backbone="conv4", weights=weights, device=device
        )
        features = load_features(extraction.feature_set, store=store)
        protocol = f"Conv4 pretrained for {epochs} epochs on the training classes, then frozen. "
    else:
        features = load_features(dataset=DATASET, store=store)
        protocol = f"The stored features {features.name}: not comparable with the paper. "
    if len(features) < get_dataset(DATASET).size:
        protocol += f"A subset of {len(features):,} images: not comparable with the paper. "
    protocol += f"{episodes:,} episodes of {PAPER_QUERIES} queries."

    features = features.select(features.labels != "")
    vectors = embed(features.vectors, features.widths)
    distances = wordnet.class_distances(features.classes)
    tables = {}
    for ways in WAYS:
        benchmark = make_benchmark(
            features, ways=ways, shots=1, count=episodes, queries=PAPER_QUERIES
        )
        ablation = Ablation(vectors, distances, benchmark, device, steps)
        runs = {v: [_run(journal, ablation, v, s) for s in range(seeds or 1)] for v in VARIANTS}
        means = benchmark.accuracies(class_means(vectors))
        for role in benchmark.episodes:
            rows = [ablation.row(variant, runs[variant], role) for variant in VARIANTS]
            rows.append(Row("Class means", None, score_role("Class means", [means], role)))
            title = f"Mini-ImageNet, {ways}-way 1-shot, {role} classes"
            tables[ways, role] = Table(title, protocol, rows + ablation.gains(runs, role))
        illustrated = ways == 5 and features.root
        if illustrated and (sheet := example_sheet(features, benchmark, ablation.fit(DEFAULT, 0))):
            (out / "shen-examples.png").write_bytes(sheet)
    figure = wordnet.draw_distances([node_label(name) for name in features.classes], distances)
    (out / "shen-distances.png").write_bytes(figure)

    for variant in (CLASS_LOSS, BOTH):
        scores, note = {}, "needs --root"
        if has_images:
            weights = out / f"conv4-end-to-end-{variant.graph_loss}.safetensors"
            options = {"epochs": end_to_end_epochs, "graph_loss": variant.graph_loss}
            scores = _train_once(
                journal, root, weights, device, end_to_end=True, episodes=episodes, **options
            )
            note = f"Conv4 and GNN from scratch, {end_to_end_epochs} epochs, one seed"
        for role, method in (("test", "gnn"), ("validation", "gnn (validation)")):
            row = Row(f"{variant.label}, end to end", variant.paper[0], scores.get(method), note)
            if table := tables.get((5, role)):
                table.rows.append(row)
    log.info("The pictures are in %s", out)
    return list(tables.values())


def _has_features(store: str | Path | None) -> bool:
    found = Store.find(store_url(store))
    return found is not None and any(one.dataset == DATASET for one in found.feature_sets())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _train_once(
    journal: Journal, root: str | Path | None, weights: Path, device: str, **options: Any
) -> dict[str, Score]:
    """Train an encoder, unless this one is already trained on these files."""
    files = _digest(repr([(i.path, i.size, i.split) for i in scan(DATASET, root).items]).encode())

    def train() -> list[dict[str, Any]]:
        training = train_encoder(root, dataset=DATASET, out=weights, device=device, **options)
        return [asdict(score) for score in training.results]

    key = f"{weights.name} {options} {files}"
    trained = None if weights.exists() else train()
    return {s["method"]: Score(**s) for s in journal.remember(key, lambda: trained or train())}


def _run(journal: Journal, ablation: Ablation, variant: Variant, seed: int) -> Accuracies:
    benchmark = ablation.benchmark

    def measure() -> dict[str, list[float]]:
        log.info("%s, %d ways, seed %d", variant.label, benchmark.ways, seed)
        accuracies = benchmark.accuracies(ablation.fit(variant, seed))
        return {role: values.round(4).tolist() for role, values in accuracies.items()}

    data = _digest(ablation.vectors.tobytes() + benchmark.test.labels.tobytes())
    key = f"{variant.label} {benchmark.ways} {benchmark.count} {ablation.budget(variant)} {seed}"
    saved = journal.remember(f"{key} {data}", measure)
    return {role: np.array(values) for role, values in saved.items()}
