"""Labelling a pile: ``auto`` beside its baselines and peers, and what each setting is worth.

GRAPHSHOT_STATA names a checkout of MaxZanella/StatA, which has that method and TransCLIP.
"""

import os
import runpy
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.accuracy import shared
from graphshot.pipeline.backbones import text_vectors
from graphshot.pipeline.collection import Collection, unit_length
from graphshot.trainer.learner import Config, Learner
from graphshot.trainer.learner.advice import choose_to_label
from graphshot.trainer.learner.names import class_texts

JOBS = [(0, "even"), (0, "tail"), (0, "few"), (1, "even"), (1, "tail"), (1, "few")]
SEEDS = range(100, 104)
PEERS = ("TransCLIP", "StatA")
ABLATIONS = [
    {"graph": "none"},
    {"graph": "fixed"},
    {"neighbours": 30},
    {"mutual_weight": 0},
    {"rounds": 2},
    {"shrinkage": 10},
    {"cluster_weight": 5},
    {"pile_name_weight": 0.3},
    {"name_centring": 0},
    {"proportion_weight": 0},
    {"pile_rows_a_class": 5},
    {"spreading": 0.2},
    {"balancing": 0},
]
WITHOUT_PILE = [{"ridge": 100}, {"logit_scale": 4}, {"name_weight": 0.1}]


@cache
def load_peer(name: str) -> Callable:
    import torch

    if not torch.cuda.is_available():  # The authors' code assumes a GPU.
        torch.Tensor.cuda = torch.nn.Module.cuda = lambda self: self
    solve = runpy.run_path(f"{os.environ['GRAPHSHOT_STATA']}/solvers/{name}.py")[f"{name}_solver"]

    def answer(pictures: np.ndarray, texts: np.ndarray) -> np.ndarray:
        inputs = torch.tensor(pictures), torch.zeros(len(pictures)), torch.tensor(texts.T[None])
        return solve(*inputs)[1].argmax(dim=1).numpy()

    return answer


def peer(name: str, rows: Collection, examples: np.ndarray, pile: np.ndarray) -> float:
    """They read one backbone, the one with a text encoder, and get our prompts."""
    if len(examples):
        return np.nan
    prompts = (class_texts(label, "", video=False) for label in rows.classes)
    texts = unit_length(np.array([text_vectors(rows.settings[0], p).mean(0) for p in prompts]))
    best = load_peer(name)(unit_length(rows.vectors[pile, : rows.widths[0]]), texts)
    return float((np.array(rows.classes)[best] == rows.labels[pile]).mean())


def ours(rows: Collection, examples: np.ndarray, pile: np.ndarray, **changes) -> float:
    model = shared.fit(rows, examples, pile, Learner(config=Config(**changes)))
    return shared.accuracy(model, rows.select(pile))


def alone(rows: Collection, examples: np.ndarray, pile: np.ndarray, **changes) -> float:
    model = shared.fit(rows, examples, (), Learner(config=Config(**changes)))
    return shared.accuracy(model, rows.select(pile))


def one_backbone(rows: Collection, examples: np.ndarray, pile: np.ndarray) -> float:
    first = {"settings": rows.settings[:1], "widths": rows.widths[:1]}
    return ours(replace(rows, vectors=rows.vectors[:, : rows.widths[0]], **first), examples, pile)


def errors_left(rows: Collection, seed: int) -> list[float]:
    """After three rounds of as many labels as classes: chosen, expected, and random labels."""
    whole, chosen = shared.draw(rows, 0, "tail", seed)[1], np.empty(0, int)
    for _ in range(3):
        model = shared.fit(rows, chosen, np.setdiff1d(whole, chosen))
        labels = np.where(np.isin(whole, chosen), rows.labels[whole], "")
        picks = choose_to_label(rows.select(whole), labels, model, len(rows.classes))
        chosen = np.r_[chosen, whole[picks]]
    figures = []
    for examples in (chosen, whole[: len(chosen)]):
        pile = np.setdiff1d(whole, examples)
        right, scores, _ = shared.answers(shared.fit(rows, examples, pile), rows.select(pile))
        figures += [(~right).sum() / len(whole), (1 - scores).sum() / len(whole)]
    return figures[:3]


def main() -> None:
    sets = shared.feature_sets(__doc__)

    def measure(method: Callable, jobs=JOBS) -> np.ndarray:
        """Of shape (jobs, sets, seeds)."""
        return np.array(
            [[[method(s, *shared.draw(s, *j, n)) for n in SEEDS] for s in sets] for j in jobs]
        )

    methods = {"auto": ours, "auto without the pile": alone, "auto, one backbone": one_backbone}
    methods |= {name: partial(peer, name) for name in PEERS if "GRAPHSHOT_STATA" in os.environ}
    found = {name: measure(method) for name, method in methods.items()}
    shared.header("Method", *(f"{shots} examples, {shape}" for shots, shape in JOBS))
    for name, runs in found.items():
        shared.row(name, *("" if np.isnan(r).any() else shared.cell(r.mean(0)) for r in runs))

    shared.header("What the pile adds", *(f"{shots} examples, {shape}" for shots, shape in JOBS))
    gains = (found["auto"] - found["auto without the pile"]).mean(axis=2)
    for rows, own in zip(sets, gains.T, strict=True):
        shared.row(rows.name, *(f"{100 * gain:+.1f}" for gain in own))

    shared.header("Change", "Difference, paired by draw")
    for change in ABLATIONS:
        differences = measure(partial(ours, **change)) - found["auto"]
        shared.row(change, shared.cell(differences.mean(axis=0).ravel()))
    jobs = [(1, "even"), (4, "even")]
    for change in WITHOUT_PILE:
        differences = measure(partial(alone, **change), jobs) - measure(alone, jobs)
        shared.row(change, shared.cell(differences.mean(axis=0).ravel()))

    shared.header("Errors left", "Chosen labels", "Expected", "Random labels")
    for rows in sets:
        means = np.mean([errors_left(rows, seed) for seed in SEEDS], axis=0)
        shared.row(rows.name, *(f"{100 * mean:.1f}" for mean in means))


if __name__ == "__main__":
    main()
