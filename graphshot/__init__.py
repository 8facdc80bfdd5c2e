"""Turn videos and images into classifiers for classes with few labels or none."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphshot.errors import GraphshotError as GraphshotError
from graphshot.version import __version__ as __version__

if TYPE_CHECKING:
    from graphshot.api.demo import demo as demo
    from graphshot.api.doctor import doctor as doctor
    from graphshot.api.estimator import FewShotClassifier as FewShotClassifier
    from graphshot.api.exchange import export_features as export_features
    from graphshot.api.exchange import import_features as import_features
    from graphshot.api.extract import extract as extract
    from graphshot.api.graphs import build_graph as build_graph
    from graphshot.api.graphs import show_graph as show_graph
    from graphshot.api.portable import export_model as export_model
    from graphshot.api.predict import predict as predict
    from graphshot.api.predictor import Predictor as Predictor
    from graphshot.api.reproduce.ghosh import reproduce_ghosh as reproduce_ghosh
    from graphshot.api.reproduce.shen import reproduce_shen as reproduce_shen
    from graphshot.api.search import search as search
    from graphshot.api.status import status as status
    from graphshot.api.stores import load_features as load_features
    from graphshot.api.train import train as train
    from graphshot.api.worker import run_worker as run_worker
    from graphshot.pipeline.collection import Collection as Collection
    from graphshot.pipeline.encoder import Encoder as Encoder
    from graphshot.pipeline.labels import Labels as Labels
    from graphshot.trainer.learner import Learner as Learner
    from graphshot.trainer.model import Model as Model
    from graphshot.trainer.model import load_classifier as load_classifier
    from graphshot.trainer.papers.citation.gcn import GcnRecipe as GcnRecipe
    from graphshot.trainer.papers.citation.program import classify_nodes as classify_nodes
    from graphshot.trainer.papers.episodic.conv4 import train_encoder as train_encoder

# Each name is imported on first use, since some of them bring in torch.
_MODULES = {
    "demo": "api.demo",
    "doctor": "api.doctor",
    "FewShotClassifier": "api.estimator",
    "export_features": "api.exchange",
    "import_features": "api.exchange",
    "extract": "api.extract",
    "build_graph": "api.graphs",
    "show_graph": "api.graphs",
    "export_model": "api.portable",
    "predict": "api.predict",
    "Predictor": "api.predictor",
    "reproduce_ghosh": "api.reproduce.ghosh",
    "reproduce_shen": "api.reproduce.shen",
    "search": "api.search",
    "status": "api.status",
    "load_features": "api.stores",
    "train": "api.train",
    "run_worker": "api.worker",
    "Collection": "pipeline.collection",
    "Encoder": "pipeline.encoder",
    "Labels": "pipeline.labels",
    "Learner": "trainer.learner",
    "Model": "trainer.model",
    "load_classifier": "trainer.model",
    "GcnRecipe": "trainer.papers.citation.gcn",
    "classify_nodes": "trainer.papers.citation.program",
    "train_encoder": "trainer.papers.episodic.conv4",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'graphshot' has no attribute {name!r}")
    return getattr(import_module(f"graphshot.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULES, "GraphshotError", "__version__"])
