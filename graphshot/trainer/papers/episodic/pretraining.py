"""Training Conv4 as an ordinary classifier of the training classes."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphshot.pipeline.networks.conv4 import MAP_SHAPE, WIDTH, Conv4
from graphshot.trainer.papers.episodic.loop import ResumeFile, mixed_precision, optimise, seeded
from graphshot.trainer.papers.episodic.pixels import as_float, augment, encode

BATCH = 64
PROJECTION_IMAGES = 10_000
POOLING = (1, 1.5, 1.7, 1.5, 1)
"""Weights along a side of the last map. Objects tend to lie in the middle."""
SIDES = (52,) * 7 + (68,) * 2 + (84,)
"""The crop size in each tenth of the run. A small crop costs a third of a whole image."""


class _CosineClassifier(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.encoder = Conv4(dropout=(0, 0))
        self.centre = nn.BatchNorm1d(MAP_SHAPE[0], affine=False)
        self.directions = nn.Parameter(0.05 * torch.randn(classes, MAP_SHAPE[0]))

    def forward(self, images: Tensor) -> Tensor:
        with mixed_precision(images.device):
            pooled = self.encoder.maps(images).mean((2, 3))
        return 10 * F.normalize(self.centre(pooled.float())) @ F.normalize(self.directions).T


def _muon(model: nn.Module) -> torch.optim.Optimizer:
    """Muon takes matrices, so it is given flat views of the channels-last kernels."""
    kernels = [weight for weight in model.parameters() if weight.ndim == 4]
    views = [kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in kernels]

    def share_gradients(*_: object) -> None:
        for kernel, view in zip(kernels, views, strict=True):
            if kernel.grad is not None:
                view.grad = kernel.grad.permute(0, 2, 3, 1).flatten(1)

    muon = torch.optim.Muon(views, lr=0.006, weight_decay=0.08, momentum=0.9, ns_steps=3)
    muon.register_step_pre_hook(share_gradients)
    return muon


def pretrain(
    images: Tensor, labels: Tensor, epochs: int, device: str, checkpoint: ResumeFile | None = None
) -> Conv4:
    """Train on bytes (items, 84, 84, 3) and class numbers (items,)."""
    with seeded(0):
        model = _CosineClassifier(int(labels.max()) + 1)
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    others = [weight for weight in model.parameters() if weight.ndim != 4]
    optimisers = [_muon(model), torch.optim.AdamW(others, lr=2e-3, fused=True)]
    batches = max(len(images) // BATCH, 1)
    steps = epochs * batches

    @lru_cache(maxsize=1)
    def order(epoch: int) -> Tensor:
        return torch.randperm(len(images), generator=torch.Generator().manual_seed(epoch))

    def loss_at(step: int) -> Tensor:
        epoch, batch = divmod(step, batches)
        rows = order(epoch)[batch * BATCH : (batch + 1) * BATCH]
        crops = augment(as_float(images[rows].to(device)), SIDES[len(SIDES) * step // steps])
        return F.cross_entropy(model(crops), labels[rows].to(device))

    optimise(model, optimisers, loss_at, steps, checkpoint=checkpoint, label="pretraining")
    _fit_projection(model.encoder, images[:: -(-len(images) // PROJECTION_IMAGES)], device)
    return model.encoder


@torch.no_grad()
def _fit_projection(encoder: Conv4, images: Tensor, device: str) -> None:
    """Make the linear layer pool each channel, standardise it, and keep the principal axes."""
    pooling = torch.outer(torch.tensor(POOLING), torch.tensor(POOLING)).flatten()
    channels = encode(encoder.maps, images, device).flatten(2) @ pooling
    spread = channels.std(0).clamp(min=1e-6)
    axes = torch.linalg.eigh((channels / spread).T.cov()).eigenvectors[:, -WIDTH:].T / spread
    encoder.projection.weight.copy_(torch.kron(axes.contiguous(), pooling))
    encoder.projection.bias.copy_(-axes @ channels.mean(0))
