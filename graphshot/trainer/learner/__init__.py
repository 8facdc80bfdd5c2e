"""From a collection and its labels to a model. docs/learner.md describes the method."""

from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.learner import BASELINES, Learner, Method, model_from_names
from graphshot.trainer.learner.names import add_classes

__all__ = ["BASELINES", "Config", "Learner", "Method", "add_classes", "model_from_names"]
