"""One picture or clip from memory: a warm Predictor against the model cards' warm loop."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from benchmarks import plain
from benchmarks.commands import copy_videos, scratch
from benchmarks.measure import compare, require, sample_data
from graphshot.api.predictor import Predictor
from graphshot.pipeline.cache import hub_snapshot
from graphshot.pipeline.sampling import choose_settings, parse_backbones
from graphshot.trainer.linear import LinearModel

CALLS = {"dinov2": 200, "siglip2": 100, "siglip2+dinov2": 100, "xclip": 50}
FORWARD = {"dinov2": "forward", "siglip2": "get_image_features", "xclip": "get_video_features"}
CARD_CALLS = 15


def main(*names: str) -> None:
    photos = sorted((sample_data() / "suite/trashnet").rglob("*.jpg"))[::20][:CARD_CALLS]
    pictures = [Image.open(path).convert("RGB") for path in photos]
    with scratch() as folder:
        videos = map(plain.decode, copy_videos(folder, CARD_CALLS))
        clips = [np.stack([f.to_ndarray(format="rgb24") for f in v[:16:2]]) for v in videos]
    for name in names or CALLS:
        _race(name, clips if name == "xclip" else pictures)


def _race(name: str, inputs: Sequence[Any]) -> None:
    model, cards = random_model(name), [_card(one) for one in name.split("+")]
    predictor = Predictor(model)
    theirs, expected = _time(
        lambda one: model.probabilities(np.hstack([card(one) for card in cards])).max(), inputs
    )
    repeated = [inputs[n % len(inputs)] for n in range(CALLS[name])]
    ours, found = _time(lambda one: predictor.predict(one)[0].labels[0].score, repeated)
    gap = np.abs(found[: len(expected)] - expected).max()
    require(gap < 0.1, f"best scores {gap:.3f} apart")
    median, tail = 1000 * np.percentile(ours, [50, 99])
    work = f"{name}, median {median:.1f} ms, 99th percentile {tail:.1f} ms of {len(ours)} calls"
    compare(work, "the model card", np.median(theirs), median / 1000, f"scores within {gap:.3f}")


def random_model(backbone: str) -> LinearModel:
    """Ten classes. Its weights do not matter for timing."""
    backbones = parse_backbones(backbone)
    widths = tuple(one.width or 0 for one in backbones)
    return LinearModel(
        method="random",
        classes=tuple("abcdefghij"),
        settings=choose_settings(backbones),
        widths=widths,
        centre=np.zeros(sum(widths), np.float32),
        weights=np.random.default_rng(0).standard_normal((10, sum(widths)), np.float32),
        bias=np.zeros(10, np.float32),
    )


def _card(name: str) -> Callable[[Any], np.ndarray]:
    weights = parse_backbones(name)[0].weights
    folder = hub_snapshot(weights.repo, weights.commit)
    network = AutoModel.from_pretrained(folder).to(plain.DEVICE)
    processor = AutoProcessor.from_pretrained(folder)
    prepare = getattr(processor, "image_processor", processor)
    size = {"size": {"shortest_edge": 224}} if name == "dinov2" else {}

    @torch.inference_mode()
    def features(one: Any) -> np.ndarray:
        batch = [list(one) if name == "xclip" else one]
        pixels = prepare(batch, return_tensors="pt", **size).pixel_values.to(plain.DEVICE)
        return getattr(network, FORWARD[name])(pixels).pooler_output.cpu().numpy()

    return features


def _time(call: Callable[[Any], float], inputs: Sequence[Any]) -> np.ndarray:
    """The seconds and the result of each call, after three that warm it up."""
    rows = []
    for one in [*inputs[:3], *inputs]:
        start = time.perf_counter()
        result = call(one)
        rows.append((time.perf_counter() - start, result))
    return np.array(rows[3:]).T
