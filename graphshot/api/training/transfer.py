"""The route of ``train`` for Ghosh et al.: classifiers for test classes, through a class graph."""

from dataclasses import replace

from graphshot.api.training.experiment import SETTINGS, Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.kg.graph import blas_threads_for
from graphshot.trainer.papers.tables import Row, Table, table_files
from graphshot.trainer.papers.transfer.all_way import is_all_way, train_all_way
from graphshot.trainer.papers.transfer.training import train_transfer
from graphshot.trainer.results import Outcome, protocol_rows

FLAGS = SETTINGS | {"features", "dataset", "labels", "broker"}
GRAPH_FLAGS = {"kg", "recipe", "text_vectors", "senses"}


def run(options: TrainOptions) -> Outcome:
    experiment = Experiment.open(options)
    if is_all_way(options.split, experiment.features):
        options.allow_only(FLAGS - GRAPH_FLAGS, "a split of the items, which holds out no class")
        outcome = train_all_way(experiment)
    else:
        with blas_threads_for(len(experiment.features.classes)):
            outcome = train_transfer(experiment)
    said = [
        f"{key}: {text}" for key, text in protocol_rows(outcome.protocol) if key != "test classes"
    ]
    rows = [Row(score.method, None, score, score.note) for score in outcome.results]
    tables = table_files("accuracy", [Table("Accuracy", "; ".join(said), rows)])
    return replace(outcome, files=outcome.files | tables)
