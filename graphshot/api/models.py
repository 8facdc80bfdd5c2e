"""Getting a model ready to read files: a trained one, or one made from class names."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import Checkpoint, get_backbone
from graphshot.pipeline.backbones.registry import default_backbones
from graphshot.pipeline.backbones.weights import identify_weights, keep_weights
from graphshot.pipeline.devices import resolve_devices
from graphshot.pipeline.sampling import choose_settings, parse_backbones
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.trainer.model import Model, load_classifier

log = logging.getLogger(__name__)


def check_choice(model: object, labels: object, backbone: str | None, device: str) -> None:
    if (model is None) == (labels is None):
        raise GraphshotError('Pass either --model DIR or --labels "a,b,c".')
    if backbone and model is not None:
        raise GraphshotError("A trained model names its own backbones. Leave out --backbone.")
    if device != "auto":
        resolve_devices(device)


def optional_store(store: str | Path | None) -> Store | None:
    """The store that was named, or else the usual one if it exists."""
    return Store.open(store) if store else Store.find(store_url(None))


def open_model(
    model: str | Path | Model,
    weights: str | Path | None = None,
    store: Store | None = None,
    device: str = "auto",
) -> Model:
    """A trained model whose backbones' weights are at hand. Imported features get the usual."""
    if not isinstance(model, str | Path | Model):
        raise GraphshotError("Pass the folder that `train` wrote, or class names as labels=[…].")
    model = model if isinstance(model, Model) else load_classifier(model)
    if any(one.backbone == UNKNOWN_BACKBONE for one in model.settings):
        raise GraphshotError(
            "This classifier's features came from an unknown backbone, so it cannot read files. "
            "Import them with --backbone and train again."
        )
    if device.startswith("cuda") and any(one.precision == "int8" for one in model.settings):
        raise GraphshotError("This classifier's int8 backbones run on the CPU. Leave out --device.")
    if store:
        fetch_weights(store.files, model.settings)
    given, settings = Path(weights) if weights else None, []
    for one in model.settings:
        digest = one.weights or identify_weights(get_backbone(one.backbone), given)
        settings.append(replace(one, weights=digest))
    if given:
        files = [s for s in settings if isinstance(get_backbone(s.backbone).weights, Checkpoint)]
        if not files or keep_weights(given) not in [one.weights for one in files]:
            raise GraphshotError(
                f"This classifier's features did not come from {given}. Leave out --weights, "
                "or pass the file that `extract` was given."
            )
    return replace(model, settings=tuple(settings))


def class_names(labels: str | Sequence[str]) -> list[str]:
    from graphshot.kg.names import class_phrase

    names = labels.split(",") if isinstance(labels, str) else labels
    classes = list(dict.fromkeys(filter(None, (str(name).strip() for name in names))))
    if len({class_phrase(name) for name in classes}) < 2:
        raise GraphshotError('--labels needs two or more names, as in --labels "cat,dog".')
    return classes


def model_from_names(
    classes: list[str], backbone: str | None, weights: str | Path | None, video: bool
) -> tuple[tuple[Settings, ...], Callable[[], Model]]:
    """The settings, and the slow step that builds the model: files can be read meanwhile."""
    from graphshot.trainer import learner

    backbones = parse_backbones(backbone or default_backbones(video))
    if not any(b.encode_text for b in backbones):
        raise GraphshotError(f"{backbone} cannot read text. Use --backbone xclip or siglip2.")
    useful = [b for b in backbones if b.encode_text or b.head]
    if backbone and (useless := [b.name for b in backbones if b not in useful]):
        log.warning("Leaving out %s, which cannot use class names", " and ".join(useless))
    settings = choose_settings(useful, weights=Path(weights) if weights else None)
    widths = tuple(b.width or 0 for b in useful)
    return settings, partial(learner.model_from_names, classes, settings, widths, video)
