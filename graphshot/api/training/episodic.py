"""``train`` in episodes of a few classes: Shen's GNN, beside class means and ridge."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphshot.api.training.options import TrainOptions
from graphshot.errors import BadFileError, GraphshotError
from graphshot.kg import wordnet
from graphshot.kg.picture import node_label
from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.devices import resolve_device
from graphshot.pipeline.store import Store
from graphshot.trainer.model import Model
from graphshot.trainer.papers.episodic.baselines import BASELINES, linear_classifier
from graphshot.trainer.papers.episodic.episodes import Scorer
from graphshot.trainer.papers.episodic.pools import (
    EPISODES,
    PAPER_QUERIES,
    Benchmark,
    make_benchmark,
)
from graphshot.trainer.papers.episodic.scores import INFORMED_NOTE, Accuracies, score_role
from graphshot.trainer.papers.episodic.sheet import draw_examples
from graphshot.trainer.papers.transfer.splits import choose_split, is_complete
from graphshot.trainer.results import Outcome

log = logging.getLogger(__name__)
GRAPH_LOSSES = ("none", "distance", "similarity")
INFORMED = "gnn+wordnet"


def run(options: TrainOptions) -> Outcome:
    options = _settled(options)
    features = Store.open(options.store).load(options.features, options.dataset)
    features = features.select(features.labels != "")
    has_split = options.split or is_complete(features)
    benchmark = make_benchmark(
        features,
        ways=options.ways or 5,
        shots=options.shots or (1 if options.method == "gnn" else 5),
        count=options.episodes or EPISODES,
        queries=PAPER_QUERIES if options.recipe == "paper" else None,
        given=choose_split(options.split, features) if has_split else None,
        learns=options.method not in BASELINES,
    )
    vectors = embed(features.vectors, features.widths)
    scorers = {name: baseline(vectors) for name, baseline in BASELINES.items()}
    runs = {name: [benchmark.accuracies(scorer)] for name, scorer in scorers.items()}
    protocol = {"feature_set": features.name, **benchmark.describe()}

    distances, class_graph, files = None, None, {}
    if options.kg and options.method not in BASELINES:
        overrides = wordnet.read_senses(options.senses, features.classes)
        distances = wordnet.class_distances(features.classes, overrides)
        senses = wordnet.choose_senses(features.classes, overrides)
        files["senses.csv"] = wordnet.senses_csv(senses).encode()
        class_graph = (tuple(features.classes), wordnet.affinity(distances))

    classifier: Model | None = None
    if options.method == "gnn" or (options.method == "auto" and benchmark.tuning):
        classifier, scorers["gnn"], learned = _gnn(options, features, vectors, benchmark, distances)
        runs = learned | runs
        protocol |= {"recipe": options.recipe, "graph_loss": options.graph_loss}

    method = str(options.method)
    notes = ["The saved classifier covers every class, with all its labelled items as supports."]
    if method == "auto" and benchmark.validation:
        method = max(scorers, key=lambda name: np.mean([r["validation"] for r in runs[name]]))
        notes.append(f"Chose {method}, the best on the validation classes.")
    elif method == "auto":
        method = "class-mean"
        notes.append("Chose class means: there are too few classes to validate another method.")
    if method in BASELINES:
        classifier = linear_classifier(method, features)
    if "senses.csv" in files:
        notes.append("senses.csv lists each class's WordNet sense. Edit it and pass --senses.")

    results = [
        score_role(name, method_runs, role, INFORMED_NOTE if name == INFORMED else "")
        for role in benchmark.episodes
        for name, method_runs in runs.items()
    ]
    if sheet := example_sheet(features, benchmark, scorers[method]):
        files["examples.png"] = sheet
    return Outcome(
        protocol, results, method, classifier, class_graph=class_graph, notes=notes, files=files
    )


def _settled(options: TrainOptions) -> TrainOptions:
    """Fill in the method and the graph loss, and refuse what episodes cannot honour."""
    unusable = {
        "--zero-shot": options.few_shot is False,
        f"--kg {options.kg}": options.kg not in (None, "wordnet"),
        f"--method {options.method}": options.method not in (None, "auto", "gnn", *BASELINES),
        "--classes": options.classes,
        "--labels": options.labels,
        "--text-vectors": options.text_vectors,
        "--unlabelled": options.unlabelled,
    }
    if given := [flag for flag, present in unusable.items() if present]:
        raise GraphshotError(
            f"{', '.join(given)} cannot be used in episodes (--ways, --episodes, --graph-loss, "
            "--method gnn or --kg wordnet). Leave out one or the other."
        )
    kg = "wordnet" if options.senses or options.graph_loss not in (None, "none") else options.kg
    form = options.graph_loss or ("distance" if options.recipe == "paper" else "similarity")
    check_graph_loss(form)
    wants_gnn = kg or options.graph_loss or options.recipe == "paper"
    method = options.method or ("gnn" if wants_gnn else "auto")
    return replace(options, kg=kg, method=method, graph_loss=form if kg else "none")


def check_graph_loss(form: str) -> None:
    if form not in GRAPH_LOSSES:
        raise GraphshotError(
            f"Unknown graph loss {form!r}. Choose from: {', '.join(GRAPH_LOSSES)}."
        )


def _gnn(
    options: TrainOptions,
    features: Collection,
    vectors: np.ndarray,
    benchmark: Benchmark,
    distances: np.ndarray | None,
) -> tuple[Model, Scorer, dict[str, list[Accuracies]]]:
    """The first seed's classifier and scorer, and every seed's accuracies."""
    from graphshot.trainer.papers.episodic.classifier import gnn_classifier
    from graphshot.trainer.papers.episodic.gnn import fit_gnn, scorer
    from graphshot.trainer.papers.episodic.knowledge import informed_scorer
    from graphshot.trainer.papers.episodic.losses import Objective

    device = resolve_device(options.device)
    objective = Objective.of(str(options.graph_loss), distances)
    runs: dict[str, list[Accuracies]] = {}
    for seed in reversed(range(options.seeds or 1)):
        log.info("Training the GNN with seed %d", seed)
        gnn = fit_gnn(vectors, benchmark, options.recipe, objective, seed=seed, device=device)
        inputs = gnn.space(vectors)
        scorers = {"gnn": scorer(gnn.network, inputs)}
        if distances is not None and options.recipe == "default" and benchmark.tuning:
            scorers[INFORMED] = informed_scorer(gnn.network, inputs, benchmark, distances)
        for name, one in scorers.items():
            runs.setdefault(name, []).insert(0, benchmark.accuracies(one))
    return gnn_classifier(gnn, features, benchmark), scorers["gnn"], runs


def example_sheet(features: Collection, benchmark: Benchmark, scorer: Scorer) -> bytes | None:
    """Right and wrong answers on the test classes, if the files are at hand."""
    from graphshot.pipeline.thumbnails import thumbnail

    if not features.root:
        return None
    try:
        return draw_examples(
            scorer,
            benchmark.episodes["test"],
            [node_label(name) for name in features.classes],
            lambda row: thumbnail(Path(features.root, features.paths[row]), 128),
        )
    except (BadFileError, OSError) as error:
        log.warning("No sheet of examples: %s", error)
        return None
