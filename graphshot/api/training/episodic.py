"""``train`` in episodes of a few classes."""

from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.pipeline.store import Store
from graphshot.trainer.papers.episodic.baselines import BASELINES
from graphshot.trainer.papers.episodic.options import EPISODES, EpisodeOptions
from graphshot.trainer.papers.episodic.program import train_in_episodes
from graphshot.trainer.results import Outcome

GNN_FLAGS = {"kg", "senses", "graph_loss", "seeds", "device"}
FLAGS = GNN_FLAGS | {
    *("features", "dataset", "split", "method", "recipe"),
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
    features = Store.open(options.store).load(options.features, options.dataset)
    return train_in_episodes(features, settled)
