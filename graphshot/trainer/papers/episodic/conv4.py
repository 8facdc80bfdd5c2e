"""Training the Conv4 image encoder, for ``extract --backbone conv4 --weights FILE``."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from tqdm import tqdm

from graphshot.errors import BadFileError, GraphshotError
from graphshot.kg import wordnet
from graphshot.pipeline.atomic import write_file
from graphshot.pipeline.backbones.models.conv4 import BACKBONE
from graphshot.pipeline.collection import Collection, unit_length
from graphshot.pipeline.datasets import scan
from graphshot.pipeline.devices import count_cores, resolve_device
from graphshot.pipeline.images import frame_image, read_image
from graphshot.pipeline.items import Failure, Item
from graphshot.pipeline.media import is_image
from graphshot.pipeline.networks.conv4 import SIDE, WIDTH, Conv4
from graphshot.trainer.papers.episodic.baselines import class_means
from graphshot.trainer.papers.episodic.end_to_end import train_end_to_end
from graphshot.trainer.papers.episodic.gnn import scorer, training_pool
from graphshot.trainer.papers.episodic.loop import ResumeFile
from graphshot.trainer.papers.episodic.losses import Objective
from graphshot.trainer.papers.episodic.options import ALPHA, EPISODES, check_graph_loss
from graphshot.trainer.papers.episodic.pixels import encode
from graphshot.trainer.papers.episodic.pools import (
    PAPER_QUERIES,
    Benchmark,
    make_benchmark,
    score_role,
)
from graphshot.trainer.papers.episodic.pretraining import pretrain
from graphshot.trainer.results import Score

EPOCHS = 30
MAX_IMAGES = 1_500_000
"""Images are held in memory, at 21 kB each."""


@dataclass(frozen=True)
class EncoderTraining:
    """``results`` holds few-shot accuracies in percent, on classes that were not trained on."""

    weights: Path
    protocol: dict[str, Any]
    results: list[Score]
    failed: list[Failure]


def train_encoder(
    root: str | Path | None = None,
    *,
    dataset: str = "folder",
    out: str | Path = "conv4.safetensors",
    epochs: int = EPOCHS,
    end_to_end: bool = False,
    ways: int = 5,
    shots: int = 1,
    episodes: int = EPISODES,
    graph_loss: str | None = None,
    alpha: float | None = None,
    senses: str | Path | None = None,
    device: str = "auto",
) -> EncoderTraining:
    """Train on the training classes as a classifier, or ``end_to_end`` with the paper's GNN.

    A checkpoint is kept beside ``out``, and the same call resumes from it.
    """
    out, device, form = Path(out), resolve_device(device), graph_loss or "distance"
    check_graph_loss(form)
    if out.suffix != ".safetensors":
        raise GraphshotError(f"Cannot write weights to {out}. Pass --out FILE.safetensors.")
    if graph_loss and not end_to_end:
        raise GraphshotError("--graph-loss is for the GNN. Add --end-to-end.")
    if (senses or alpha is not None) and (form == "none" or not end_to_end):
        raise GraphshotError("--alpha and --senses need --end-to-end with a graph loss.")
    alpha = ALPHA if alpha is None else alpha
    if epochs < 1 or not 0 <= alpha <= 1:
        raise GraphshotError("Pass at least 1 for --epochs, and an --alpha from 0 to 1.")
    items, images, failed = _read_images(dataset, root)
    benchmark = make_benchmark(
        items, ways=ways, shots=shots, count=episodes, queries=PAPER_QUERIES if end_to_end else None
    )
    pool, protocol = training_pool(benchmark), benchmark.describe()
    rows = np.sort(pool.rows)
    run: dict[str, Any] = {"epochs": epochs, "training_images": len(rows), "end_to_end": end_to_end}
    learned_from = items.hashes[rows].tobytes() + pool.labels[rows].tobytes()

    def checkpoint(data: bytes) -> ResumeFile:
        description = json.dumps(run | {"data": digest(data)})
        return ResumeFile(out.with_suffix(".checkpoint.pt"), description)

    network = None
    if end_to_end:
        distances = np.empty(0)
        if form != "none":
            overrides = wordnet.read_senses(Path(senses) if senses else None, items.classes)
            distances = wordnet.class_distances(items.classes, overrides)
        run |= {"ways": ways, "shots": shots, "graph_loss": form, "alpha": alpha}
        objective = Objective.of(form, distances, alpha)
        saved = checkpoint(learned_from + distances.tobytes())
        encoder, network = train_end_to_end(images, benchmark, objective, epochs, device, saved)
    else:
        labels = torch.from_numpy(np.searchsorted(pool.classes, pool.labels[rows]))
        encoder = pretrain(images[rows], labels, epochs, device, checkpoint(learned_from))
    weights = {name: value.cpu().contiguous() for name, value in encoder.state_dict().items()}
    write_file(out, safetensors.torch.save(weights))

    vectors = _held_out_vectors(encoder, images, benchmark, device)
    scorers = {"gnn": scorer(network, vectors)} if network else {}
    scorers["class-mean"] = class_means(unit_length(vectors))
    runs = {name: benchmark.accuracies(one) for name, one in scorers.items()}
    results = [score_role(name, [runs[name]], role) for role in benchmark.episodes for name in runs]
    return EncoderTraining(out, protocol | run, results, failed)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _read_images(
    dataset: str, root: str | Path | None
) -> tuple[Collection, torch.Tensor, list[Failure]]:
    """The labelled images as bytes (items, 84, 84, 3), and what is known of them."""
    listing = scan(dataset, root)
    found = [item for item in listing.items if item.label and is_image(item.path)]
    if not 0 < len(found) <= MAX_IMAGES:
        raise GraphshotError(
            f"{listing.root} has {len(found):,} labelled images. Conv4 trains on up to "
            f"{MAX_IMAGES:,}, in a folder for each class."
        )
    pixels = np.empty((len(found), SIDE, SIDE, 3), dtype=np.uint8)
    kept: list[tuple[str, ...]] = []
    failed = list(listing.unreadable)

    def read(item: Item) -> np.ndarray | Failure:
        try:
            return frame_image(read_image(listing.root / item.path, SIDE), BACKBONE.framing)
        except BadFileError as error:
            return Failure(item.path, str(error))

    with ThreadPoolExecutor(count_cores()) as threads:
        images = tqdm(threads.map(read, found), "reading", len(found), leave=False, disable=None)
        for item, image in zip(found, images, strict=True):
            if isinstance(image, Failure):
                failed.append(image)
                continue
            pixels[len(kept)] = image
            content = digest(image.tobytes())
            kept.append((item.path, item.label, item.group or content, item.split, content))
    columns = np.array(kept, dtype=object).reshape(-1, 5).T
    paths, labels, groups, splits, hashes = (column.astype(str) for column in columns)
    no_vectors = np.empty((len(kept), 0), dtype=np.float32)
    items = Collection("", dataset, "", (), (), paths, labels, groups, splits, hashes, no_vectors)
    return items, torch.from_numpy(pixels[: len(kept)]), failed


def _held_out_vectors(
    encoder: Conv4, images: torch.Tensor, benchmark: Benchmark, device: str
) -> np.ndarray:
    vectors = np.zeros((len(images), WIDTH), dtype=np.float32)
    for pool in filter(None, [benchmark.validation, benchmark.test]):
        vectors[pool.rows] = encode(encoder, images[pool.rows], device).numpy()
    return vectors
