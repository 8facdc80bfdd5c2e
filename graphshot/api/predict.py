"""Labelling new videos and images."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from graphshot.api.answers import Answers, Prediction, answer, check_top
from graphshot.api.models import (
    check_choice,
    class_names,
    model_from_names,
    open_model,
    optional_store,
)
from graphshot.api.sorting import cut_segments, sort_files
from graphshot.api.timelines import SCORES, holds_scores, score_rows, write_subtitles
from graphshot.api.unseen import features_of
from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import refuse_foreign_files, write_file
from graphshot.pipeline.datasets import Listing, scan
from graphshot.pipeline.datasets.loose import list_paths
from graphshot.pipeline.devices import allows_half
from graphshot.pipeline.items import Item
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.pipeline.store.rows import Location, Vectors, blocks_of, gather
from graphshot.trainer.events.model import EventModel, find_timeline
from graphshot.trainer.independent.model import IndependentModel
from graphshot.trainer.model import Model

log = logging.getLogger(__name__)


def predict(
    paths: str | Path | Iterable[str | Path],
    *,
    model: str | Path | Model | None = None,
    labels: Sequence[str] | None = None,
    support: str | Path | None = None,
    top: int = 3,
    timeline: bool = False,
    threshold: float | None = None,
    scores: str | Path | None = None,
    subtitles: str | Path | None = None,
    sort_into: str | Path | None = None,
    backbone: str | None = None,
    weights: str | Path | None = None,
    store: str | Path | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Answers:
    """Label files and folders with a trained ``model``, or from the ``labels``' names alone.

    ``scores`` and ``subtitles`` imply ``timeline``, as a model of events does. So does
    ``threshold``, unless the model gives a file several labels or finds one class.
    """
    timeline = timeline or bool(scores or subtitles)
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise GraphshotError(f"--threshold must be a number from 0 to 1; got {threshold!r}.")
    if scores and Path(scores).is_dir():
        raise GraphshotError(f"{scores} is a folder. Pass a CSV file with --scores.")
    if scores:
        refuse_foreign_files([Path(scores)], holds_scores)
    check_choice(model, labels, backbone, device)
    check_top(top)
    if support and model is None:
        raise GraphshotError("--support needs a GNN. Pass one with --model, or leave it out.")
    for flag, folder in (("--sort-into", sort_into), ("--subtitles", subtitles)):
        if folder and Path(folder).is_file():
            raise GraphshotError(f"{folder} is a file. Pass a folder with {flag}.")
    listing, found = list_paths(_only_paths(paths)), optional_store(store)
    read = partial(features_of, store=found, device=device, half=allows_half(precision))
    with ThreadPoolExecutor(1) as pool:
        if model is None:  # The text encoders load while the files are extracted.
            classes, video = class_names(labels or ()), listing.mostly_videos
            settings, build = model_from_names(classes, backbone, weights, video)
            building = pool.submit(build)
        else:
            trained = open_model(model, weights, found, device)
            if support:
                trained = _with_supports(trained, scan("folder", support), read)
            settings, timeline = trained.settings, timeline or isinstance(trained, EventModel)
        if threshold is not None and (model is None or not isinstance(trained, IndependentModel)):
            timeline = True
        if timeline:
            settings = tuple(replace(one, clips=None) for one in settings)
        with read(listing, settings) as (stored, failed):
            chosen = building.result() if model is None else trained
            predictions: list[Prediction] = []
            rows: list[list[object]] = [[*SCORES, *chosen.classes]]
            for paths, hashes, vectors in _in_blocks(stored, sum(chosen.widths)):
                clips = vectors.by_item() if timeline else []
                timelines = [find_timeline(chosen, *one, threshold) for one in clips]
                predictions += answer(chosen, paths, vectors, hashes, top, timelines, threshold)
                if scores:
                    rows += chain.from_iterable(map(score_rows, paths, timelines))
    if scores:
        write_file(Path(scores), to_csv(rows))
    if subtitles:
        write_subtitles(predictions, Path(subtitles))
    if sort_into:
        failed = failed + (cut_segments if timeline else sort_files)(
            predictions, chosen.classes, Path(sort_into)
        )
    return Answers(predictions, failed)


def _only_paths(paths: str | Path | Iterable[str | Path]) -> list[str | Path]:
    many = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else [*paths]
    if not all(isinstance(path, str | os.PathLike) for path in many):
        raise GraphshotError(
            "predict takes paths. For bytes, pictures and arrays, use Predictor(model).predict."
        )
    return many


def _in_blocks(
    stored: list[tuple[Item, Location]], width: int
) -> Iterator[tuple[list[str], list[str], Vectors]]:
    for block in blocks_of([rows.counts[row] for _, (rows, row) in stored], width):
        items, locations = zip(*stored[block], strict=True)
        paths, hashes = [i.path for i in items], [rows.hashes[row] for rows, row in locations]
        yield paths, hashes, gather(locations)


def _with_supports(classifier: Model, listing: Listing, read: Callable[..., Any]) -> Model:
    if not hasattr(classifier, "with_supports"):
        raise GraphshotError("--support needs a GNN. Train one with --method gnn, or leave it out.")
    labelled = replace(listing, items=[item for item in listing.items if item.label])
    with read(labelled, classifier.settings) as (stored, failed):
        for failure in failed:
            log.warning("Left out the support %s: %s", failure.path, failure.reason)
        if len({item.label for item, _ in stored}) < 2:
            raise GraphshotError(
                "--support needs a folder of examples for each of two or more classes."
            )
        vectors = gather([location for _, location in stored])
    return classifier.with_supports(
        vectors.by_file(classifier.settings, classifier.widths), [item.label for item, _ in stored]
    )
