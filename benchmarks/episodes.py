"""10,000 class-mean episodes on stored features, against easyfsl."""

import random
from unittest.mock import patch

import numpy as np
import torch
from easyfsl.datasets import FeaturesDataset
from easyfsl.methods import SimpleShot
from easyfsl.samplers import TaskSampler
from easyfsl.utils import evaluate
from torch.utils.data import DataLoader, Sampler

from benchmarks.measure import compare, require, sample_data, timed
from graphshot.pipeline.collection import unit_length
from graphshot.pipeline.datasets.mini_imagenet import CLASS_SPLITS
from graphshot.trainer.papers.episodic.baselines import class_means
from graphshot.trainer.papers.episodic.episodes import QUERIES_PER_CLASS, Episodes, Pool, accuracies

EPISODES, WAYS = 10_000, 5


def ours(vectors: np.ndarray, labels: np.ndarray, shots: int) -> tuple[float, Episodes]:
    rows = np.arange(len(labels))
    episodes = Pool("test", [], labels, rows, rows).draw(EPISODES, WAYS, shots, seed=0)
    return accuracies(class_means(vectors), episodes).mean(), episodes


def theirs(vectors: np.ndarray, labels: np.ndarray, shots: int) -> float:
    random.seed(0)
    dataset = FeaturesDataset(labels.tolist(), torch.from_numpy(vectors), [])
    # easyfsl 1.5 passes Sampler an argument that PyTorch has since removed.
    with patch.object(Sampler, "__init__", return_value=None):
        sampler = TaskSampler(dataset, WAYS, shots, QUERIES_PER_CLASS, EPISODES)
    loader = DataLoader(dataset, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn)
    return evaluate(SimpleShot(), loader, device="cpu", use_tqdm=False)


def same_answers(vectors: np.ndarray, episodes: Episodes, count: int = 200) -> float:
    """The share of queries that easyfsl labels as we do, when it is given our episodes."""
    tasks, model, data = episodes.tasks[:count], SimpleShot(), torch.from_numpy(vectors)
    answers = []
    for supports, queries in zip(tasks.supports, tasks.queries, strict=True):
        labels = torch.arange(WAYS).repeat_interleave(supports.shape[1])
        model.process_support_set(data[supports.ravel()], labels)
        answers.append(model(data[queries]).argmax(1).numpy())
    return np.mean(np.array(answers) == class_means(vectors)(tasks).argmax(-1))


def run(vectors: np.ndarray, labels: np.ndarray, shots: int) -> None:
    our_seconds, (accuracy, episodes) = timed(lambda: ours(vectors, labels, shots), repeats=3)
    peer_seconds, peer_accuracy = timed(lambda: theirs(vectors, labels, shots))
    agreement = same_answers(vectors, episodes)
    outputs = f"accuracy {accuracy:.2%} and {peer_accuracy:.2%}, {agreement:.2%} the same answers"
    require(abs(accuracy - peer_accuracy) < 0.005 and agreement > 0.9995, outputs)
    work = f"{EPISODES:,} class-mean episodes, {WAYS}-way {shots}-shot"
    compare(work, "easyfsl", peer_seconds, our_seconds, outputs)


def main() -> None:
    reference = np.load(sample_data() / "reference/mini-imagenet-dinov2.npz")
    test = np.array([CLASS_SPLITS.get(label) == "test" for label in reference["labels"]])
    vectors = unit_length(reference["features"][test].astype(np.float32))
    labels = np.unique(reference["labels"][test], return_inverse=True)[1]
    for shots in (1, 5):
        run(vectors, labels, shots)


if __name__ == "__main__":
    main()
