"""Labelling new videos and images."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphshot.api.answers import Answers, answer_all
from graphshot.api.extract import default_backbone
from graphshot.api.stores import store_url
from graphshot.api.unseen import features_of
from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.backbones.weights import identify_weights, keep_weights
from graphshot.pipeline.datasets import Listing, scan
from graphshot.pipeline.datasets.loose import list_paths
from graphshot.pipeline.sampling import choose_settings, parse_backbones
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.rows import gather
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.trainer.model import Model, load_classifier

log = logging.getLogger(__name__)


def predict(
    paths: str | Path | Iterable[str | Path],
    *,
    model: str | Path | Model | None = None,
    labels: Sequence[str] | None = None,
    support: str | Path | None = None,
    top: int = 3,
    timeline: bool = False,
    backbone: str | None = None,
    weights: str | Path | None = None,
    store: str | Path | None = None,
    device: str = "auto",
) -> Answers:
    """Label files and folders with a trained ``model``, or from the ``labels``' names alone."""
    if (model is None) == (labels is None) or (backbone if model else support):
        raise GraphshotError(
            'Pass either --model DIR, with any --support, or --labels "a,b,c", with any --backbone.'
        )
    listing = list_paths([paths] if isinstance(paths, str | Path) else paths)
    found = Store.find(store_url(store))
    with ThreadPoolExecutor(1) as pool:
        if model is None:  # The text encoders load while the files are extracted.
            settings, build = _from_names(labels or (), backbone, listing)
            building = pool.submit(build)
        else:
            classifier = model if isinstance(model, Model) else load_classifier(model)
            settings = _runnable(classifier.settings, weights, found)
            if support:
                classifier = _with_supports(
                    classifier, scan("folder", support), settings, found, device
                )
        if timeline:
            settings = tuple(replace(one, clips=None) for one in settings)
        with features_of(listing, settings, found, device) as (stored, failed):
            chosen = building.result() if model is None else classifier
            return Answers([*answer_all(chosen, stored, top, timeline)], failed)


def _from_names(
    labels: Sequence[str], backbone: str | None, listing: Listing
) -> tuple[tuple[Settings, ...], Callable[[], Model]]:
    from graphshot.kg.names import class_phrase
    from graphshot.trainer.auto.names import classifier_from_names

    names = labels.split(",") if isinstance(labels, str) else labels
    classes = list(dict.fromkeys(name.strip() for name in names if name.strip()))
    if len({class_phrase(name) for name in classes}) < 2:
        raise GraphshotError('--labels needs two or more names, as in --labels "cat,dog".')
    backbones = parse_backbones(backbone or default_backbone(listing))
    if not any(b.encode_text for b in backbones):
        raise GraphshotError(f"{backbone} cannot read text. Use --backbone xclip or siglip.")
    useful = [b for b in backbones if b.encode_text or b.head]
    settings, widths = choose_settings(useful), tuple(b.width or 0 for b in useful)
    return settings, partial(
        classifier_from_names, classes, settings, widths, listing.mostly_videos
    )


def _runnable(
    settings: tuple[Settings, ...], weights: str | Path | None, store: Store | None
) -> tuple[Settings, ...]:
    """Make sure of the weights. Imported features name none, and get the usual ones."""
    if any(one.backbone == UNKNOWN_BACKBONE for one in settings):
        raise GraphshotError(
            "This classifier's features came from an unknown backbone, so it cannot read files. "
            "Import them with --backbone and train again."
        )
    if store:
        fetch_weights(store.files, settings)
    given = Path(weights) if weights else None
    if given:
        keep_weights(given)
    return tuple(
        replace(one, weights=one.weights or identify_weights(get_backbone(one.backbone), given))
        for one in settings
    )


def _with_supports(
    classifier: Model,
    listing: Listing,
    settings: tuple[Settings, ...],
    store: Store | None,
    device: str,
) -> Model:
    if not hasattr(classifier, "with_supports"):
        raise GraphshotError("--support needs a GNN. Train one with --method gnn, or leave it out.")
    labelled = replace(listing, items=[item for item in listing.items if item.label])
    with features_of(labelled, settings, store, device) as (stored, failed):
        for failure in failed:
            log.warning("Left out the support %s: %s", failure.path, failure.reason)
        if len({item.label for item, _ in stored}) < 2:
            raise GraphshotError(
                "--support needs a folder of examples for each of two or more classes."
            )
        vectors = gather([location for _, location in stored]).pooled
    return classifier.with_supports(vectors, [item.label for item, _ in stored])
