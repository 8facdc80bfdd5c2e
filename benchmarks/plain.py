"""The plain recipes that graphshot is timed against: PyAV or Pillow, then eager PyTorch."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image

from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.cache import hub_snapshot

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Recipe = Callable[[list[Path]], np.ndarray]


def decode(path: Path) -> list[av.VideoFrame]:
    with av.open(path) as container:
        return list(container.decode(video=0))


def i3d() -> Recipe:
    """Back-to-back clips of 64 frames, the last aligned to the end, averaged for each video."""
    from torchvision.transforms import v2

    weights = Path(os.environ["GRAPHSHOT_I3D_WEIGHTS"])
    network = get_backbone("i3d").load(weights).to(DEVICE)
    fit = v2.Compose([v2.Resize(256), v2.CenterCrop(224), v2.PILToTensor()])

    @torch.inference_mode()
    def features(path: Path) -> np.ndarray:
        frames = torch.stack([fit(frame.to_image()) for frame in decode(path)], dim=1)
        count = frames.shape[1]
        starts = [*range(0, count - 64, 64), max(0, count - 64)]
        clips = (frames[None, :, (start + torch.arange(64)) % count] for start in starts)
        return torch.cat([network(c.to(DEVICE) / 127.5 - 1) for c in clips]).mean(0).cpu().numpy()

    return lambda paths: np.stack([features(path) for path in paths])


def _centre_frames(path: Path) -> list[Image.Image]:
    frames = decode(path)
    span = min(64, len(frames))
    return [
        frames[(len(frames) - span) // 2 + (2 * n + 1) * span // 16].to_image() for n in range(8)
    ]


def _pretrained(name: str) -> tuple:
    from transformers import AutoModel, AutoProcessor

    weights = get_backbone(name).weights
    folder = hub_snapshot(weights.repo, weights.commit)
    return AutoModel.from_pretrained(folder).to(DEVICE), AutoProcessor.from_pretrained(folder)


def model_card(name: str) -> Recipe:
    """The processor and model of the card, on batches. X-CLIP takes a video's centre clip."""
    model, processor = _pretrained(name)
    prepare = getattr(processor, "image_processor", processor)
    size = {"size": {"shortest_edge": 224}} if name == "dinov2" else {}
    read, forward, batch = {
        "xclip": (_centre_frames, "get_video_features", 4),
        "siglip": (lambda path: Image.open(path).convert("RGB"), "get_image_features", 32),
        "dinov2": (lambda path: Image.open(path).convert("RGB"), "forward", 32),
    }[name]

    @torch.inference_mode()
    def features(paths: list[Path]) -> np.ndarray:
        pixels = prepare([*map(read, paths)], return_tensors="pt", **size).pixel_values
        return getattr(model, forward)(pixels.to(DEVICE)).pooler_output.cpu().numpy()

    return lambda paths: np.vstack(
        [features(paths[n : n + batch]) for n in range(0, len(paths), batch)]
    )


if __name__ == "__main__":  # Label one video with X-CLIP and the weights of a saved classifier.
    from graphshot.trainer.model import load_classifier

    classifier = load_classifier(sys.argv[1])
    scores = classifier.probabilities(model_card("xclip")([Path(sys.argv[2])]))[0]
    print(json.dumps(classifier.classes[scores.argmax()]))
