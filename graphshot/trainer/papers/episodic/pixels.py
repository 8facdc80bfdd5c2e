"""Turning stored bytes into a network's input."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from graphshot.trainer.papers.episodic.loop import mixed_precision


def as_float(images: Tensor) -> Tensor:
    """Bytes (batch, side, side, 3) to floats (batch, 3, side, side) in [0, 1], channels last."""
    return images.permute(0, 3, 1, 2) / 255


@torch.no_grad()
def encode(network: Callable[[Tensor], Tensor], images: Tensor, device: str) -> Tensor:
    """Apply a network to many images, and gather its float outputs on the CPU."""
    batches = images.split(16 if device == "cpu" else 512)
    with mixed_precision(torch.device(device)):
        outputs = [
            network(as_float(batch.to(device))).float().cpu()
            for batch in tqdm(batches, "encoding", leave=False, disable=None)
        ]
    return torch.cat(outputs)


def augment(images: Tensor, side: int) -> Tensor:
    """Random crops at ``side`` pixels, mirrored and recoloured, each image in its own way."""
    count, device = len(images), images.device

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(count, *shape, device=device).uniform_(low, high)

    aspect = (uniform(-0.15, 0.15, 1) * torch.tensor([1, -1], device=device)).exp()
    extent = (uniform(0.3, 1, 1).sqrt() * aspect).clamp(max=1)
    centre = uniform(-1, 1, 2) * (1 - extent)
    extent[:, 0] *= uniform(-1, 1).sign()
    crop = torch.cat([extent.diag_embed(), centre[..., None]], dim=2)
    grid = F.affine_grid(crop, [count, 3, side, side], align_corners=False)
    images = F.grid_sample(images, grid, padding_mode="border", align_corners=False)

    saturation, contrast, brightness = uniform(0.7, 1.3, 3, 1, 1, 1).unbind(1)
    images = torch.lerp(images.mean(1, keepdim=True), images, saturation)
    images = torch.lerp(images.mean((1, 2, 3), keepdim=True), images, contrast)
    return (images * brightness).clamp(0, 1).contiguous(memory_format=torch.channels_last)
