"""The route of ``train`` for Ghosh et al.: classifiers for test classes, through a class graph."""

from graphshot.api.training.experiment import SETTINGS, Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.trainer.papers.transfer.training import train_transfer
from graphshot.trainer.results import Outcome

FLAGS = SETTINGS | {"features", "dataset", "broker"}


def run(options: TrainOptions) -> Outcome:
    return train_transfer(Experiment.open(options))
