"""Training and testing in episodes of a few classes: the GNN, beside class means and ridge."""

import logging
from dataclasses import replace
from typing import cast

import numpy as np

from graphshot.kg import wordnet
from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.devices import resolve_device
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.learner import Learner, Method
from graphshot.trainer.model import Model
from graphshot.trainer.papers.episodic.baselines import BASELINES
from graphshot.trainer.papers.episodic.episodes import Scorer
from graphshot.trainer.papers.episodic.options import EpisodeOptions
from graphshot.trainer.papers.episodic.pools import (
    PAPER_QUERIES,
    Benchmark,
    make_benchmark,
    score_role,
)
from graphshot.trainer.papers.episodic.sheet import draw_examples
from graphshot.trainer.papers.tables import Row, Table, table_files
from graphshot.trainer.results import Outcome

log = logging.getLogger(__name__)
INFORMED = "gnn+wordnet"


def train_in_episodes(features: Collection, options: EpisodeOptions) -> Outcome:
    features = features.select(features.labels != "")
    benchmark = make_benchmark(
        features,
        ways=options.ways,
        shots=options.shots,
        count=options.episodes,
        queries=PAPER_QUERIES if options.paper else None,
        split=options.split,
        learns=options.method not in BASELINES,
    )
    vectors = embed(features.vectors, features.widths)
    protocol = {"feature_set": features.name, **benchmark.describe()}
    notes = ["The saved classifier covers every class, with all its labelled items as supports."]

    distances, class_graph, files, senses = None, None, {}, []
    if options.kg:
        overrides = wordnet.read_senses(options.senses, features.classes)
        senses = wordnet.choose_senses(features.classes, overrides)
        distances = wordnet.class_distances(features.classes, overrides)
        files["senses.csv"] = to_csv(wordnet.senses_table(senses))
        class_graph = (tuple(features.classes), wordnet.affinity(distances))
        notes.append("senses.csv lists each class's WordNet sense. Edit it and pass --senses.")

    scorers = {name: [baseline(vectors)] for name, baseline in BASELINES.items()}
    classifier: Model | None = None
    if options.method == "gnn" or (options.method == "auto" and benchmark.tuning):
        classifier, learned = _gnn(options, features, benchmark, distances, senses)
        scorers = learned | scorers
        protocol |= {"recipe": options.recipe, "graph_loss": options.graph_loss}
    runs = {name: [*map(benchmark.accuracies, by_seed)] for name, by_seed in scorers.items()}

    method = classifier.method if classifier and options.method == "gnn" else options.method
    if method == "auto" and benchmark.validation:
        method = max(runs, key=lambda name: np.mean([run["validation"] for run in runs[name]]))
        notes.append(f"Chose {method}, the best on the validation classes.")
    elif method == "auto":
        method = "class-mean"
        notes.append("Chose class means: there are too few classes to validate another method.")
    if method in BASELINES:
        classifier = Learner(cast(Method, method)).fit(features, features.labels)
    if INFORMED in runs:
        notes.append(f"{INFORMED} is also told where the supports' classes lie in WordNet.")

    results = [score_role(name, runs[name], role) for role in benchmark.episodes for name in runs]
    title = f"{options.ways}-way {options.shots}-shot, {options.episodes:,} episodes"
    rows = [Row(score.method, None, score, score.note) for score in results]
    files |= table_files("accuracy", [Table(title, f"Split: {benchmark.split}.", rows)])
    if sheet := draw_examples(scorers[method][0], benchmark.episodes["test"], features):
        files["examples.png"] = sheet
    return Outcome(
        protocol, results, method, classifier, class_graph=class_graph, notes=notes, files=files
    )


def _gnn(
    options: EpisodeOptions,
    features: Collection,
    benchmark: Benchmark,
    distances: np.ndarray | None,
    senses: list[wordnet.Sense],
) -> tuple[Model, dict[str, list[Scorer]]]:
    """The first seed's classifier, and every seed's scorers. Only this step needs torch."""
    from graphshot.trainer.papers.episodic.classifier import gnn_classifier
    from graphshot.trainer.papers.episodic.gnn import fit_gnn, scorer
    from graphshot.trainer.papers.episodic.knowledge import fit_knowledge
    from graphshot.trainer.papers.episodic.losses import Objective

    vectors, device = embed(features.vectors, features.widths), resolve_device(options.device)
    objective = Objective.of(options.graph_loss, distances)
    architecture = "shen" if options.paper else "default"
    scorers: dict[str, list[Scorer]] = {}
    for seed in reversed(range(options.seeds)):
        log.info("Training the GNN with seed %d", seed)
        gnn = fit_gnn(vectors, benchmark, architecture, objective, seed=seed, device=device)
        knowledge: dict[str, np.ndarray] = {}
        if distances is not None and not options.paper and benchmark.tuning:
            knowledge, informed = fit_knowledge(gnn, benchmark, distances)
            scorers.setdefault(INFORMED, []).insert(0, informed)
        scorers.setdefault("gnn", []).insert(0, scorer(gnn.network, gnn.inputs))
    classifier = gnn_classifier(gnn, features, benchmark)
    if knowledge:
        known = tuple((sense.name, sense.wnid) for sense in senses)
        classifier = replace(classifier, method=INFORMED, knowledge=knowledge, senses=known)
    return classifier.with_supports(features.vectors, features.labels), scorers
