"""What ``train`` says of the labels so far. It is slow and reads files, so it has a process."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from graphshot.api.stores import load_features
from graphshot.api.train import train
from graphshot.api.training import folder, lists
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.pipeline.devices import count_cores
from graphshot.trainer.duplicates import find_duplicates
from graphshot.trainer.evaluation.review import class_scores, wrong_labels
from graphshot.trainer.results import Gallery, Score
from graphshot.trainer.sketch import Sketch
from graphshot.workers.decoders import Pulse


@dataclass(frozen=True)
class Review:
    score: Score | None = None
    per_class: dict[str, dict[str, Any]] = field(default_factory=dict)
    suspects: list[tuple[str, str, str, float]] = field(default_factory=list)
    """Path, label, suggested class and its probability."""
    copies: list[list[str]] = field(default_factory=list)
    next_step: str = ""


def review(store: str, features: str, *, threads: int, pulse: Pulse) -> Iterator[Review]:
    pulse(0)
    os.nice(max(0, 10 - os.nice(0)))
    with threadpool_limits(max(1, count_cores() // 2)):  # The rest are for the quick refit.
        try:
            outcome = folder.run(TrainOptions(store=store, features=features))
        except GraphshotError:  # There is nothing to train yet, which the refit says.
            files = load_features(features, store=store)
            copies = lists.duplicates(files, find_duplicates(Sketch(files), files.labels))
            yield Review(copies=_sets(copies.gallery))
            return
        held_out = outcome.predictions
        yield Review(
            next((one for one in outcome.results if one.method == outcome.method), None),
            {one.label: asdict(one) for one in outcome.per_class or class_scores(held_out)},
            wrong_labels(held_out) if held_out else [],
            [paths for one in outcome.galleries if one.key == "duplicates" for paths in _sets(one)],
            "".join(outcome.next_steps[:1]),
        )


def save(
    store: str, features: str, out: Path, *, threads: int, pulse: Pulse
) -> Iterator[dict[str, str]]:
    pulse(0)
    training = train(store=store, features=features, method="auto", out=out)
    command = shlex.join(["graphshot", "predict", "NEW-FILES", "--model", str(out)])
    yield {"folder": str(out), "verdict": training.verdict, "command": command}


def _sets(gallery: Gallery) -> list[list[str]]:
    return [[card.path for card in cards] for cards in gallery.sets.values()]
