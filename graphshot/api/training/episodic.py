"""``train`` in episodes of a few classes."""

from dataclasses import replace

from graphshot.api.stores import load_current
from graphshot.api.training.labels import gather_labels
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.trainer.papers.episodic.baselines import BASELINES
from graphshot.trainer.papers.episodic.options import EPISODES, EpisodeOptions
from graphshot.trainer.papers.episodic.program import train_in_episodes
from graphshot.trainer.results import Outcome

GNN_FLAGS = {"kg", "senses", "graph_loss", "seeds"}
FLAGS = GNN_FLAGS | {
    *("features", "dataset", "split", "method", "recipe", "device", "broker"),
    *("few_shot", "ways", "shots", "episodes"),
}


def run(options: TrainOptions) -> Outcome:
    unusable = {
        "--zero-shot": options.few_shot is False,
        f"--kg {options.kg}": options.kg not in (None, "wordnet"),
        f"--method {options.method}": options.method not in (None, "auto", "gnn", *BASELINES),
    }
    if given := [flag for flag, present in unusable.items() if present]:
        raise GraphshotError(
            f"{', '.join(given)} cannot be used in episodes (--ways, --episodes, --graph-loss, "
            "--method gnn or --kg wordnet). Leave out one or the other."
        )
    if options.method in BASELINES:
        options.allow_only(FLAGS - GNN_FLAGS, f"--method {options.method}, which trains no network")
    paper = options.recipe == "paper"
    wordnet = bool(options.kg or options.senses or options.graph_loss not in (None, "none"))
    method = options.method or ("gnn" if wordnet or options.graph_loss or paper else "auto")
    usual_loss = "none" if not wordnet else "distance" if paper else "similarity"
    settled = EpisodeOptions(
        method=method,
        ways=options.ways or 5,
        shots=options.shots or (1 if method == "gnn" else 5),
        episodes=options.episodes or EPISODES,
        split=options.split,
        paper=paper,
        wordnet=wordnet,
        senses=options.senses,
        graph_loss=options.graph_loss or usual_loss,
        seeds=options.seeds or 1,
        device=options.device,
    )
    stored = load_current(
        options.features,
        dataset=options.dataset,
        store=options.store,
        device=options.device,
        broker=options.broker,
    )
    labels = gather_labels(stored, store=options.store).labels.names(stored)
    return train_in_episodes(replace(stored, labels=labels), settled)
