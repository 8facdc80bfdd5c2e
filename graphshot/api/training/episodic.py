"""``train`` in episodes of a few classes."""

from dataclasses import fields, replace

from graphshot.api.stores import load_current
from graphshot.api.training.labels import gather_labels
from graphshot.api.training.options import TrainOptions
from graphshot.pipeline.store import Store
from graphshot.trainer.papers.episodic.baselines import BASELINES
from graphshot.trainer.papers.episodic.options import EpisodeOptions
from graphshot.trainer.papers.episodic.program import train_in_episodes
from graphshot.trainer.results import Outcome

SETTINGS = {field.name for field in fields(EpisodeOptions)}
FLAGS = SETTINGS | {"features", "dataset", "broker"}
GNN_FLAGS = {"kg", "senses", "graph_loss", "seeds"}


def run(options: TrainOptions) -> Outcome:
    given = {name: getattr(options, name) for name in SETTINGS & options.given().keys()}
    settled = EpisodeOptions(**given).settled()
    if settled.method in BASELINES:
        options.allow_only(FLAGS - GNN_FLAGS, f"--method {settled.method}, which trains no network")
    name = Store.open(options.store).choose(options.features, options.dataset).name
    stored = load_current(name, store=options.store, device=options.device, broker=options.broker)
    labels = gather_labels(stored, store=options.store).labels.names(stored)
    return train_in_episodes(replace(stored, labels=labels), settled)
