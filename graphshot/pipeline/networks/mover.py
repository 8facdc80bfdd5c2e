"""Cutting out what moves before a still camera."""

import torch
import torch.nn.functional as F
from torch import Tensor

NOISE = 0.07
"""Smaller changes of normalised brightness (4 of 255 levels) are not movement."""
SMALLEST_SIDE = 0.2
"""Of the picture's long side."""


def crop_to_mover(clips: Tensor, side: int) -> Tensor:
    """Follow the movement through clips of shape (batch, frames, 3, height, width).

    The crops come one after another, in the shape (batch × frames, 3, side, side).
    """
    x, y, size = (part.flatten()[:, None, None] for part in follow(clips.float()))
    offsets = (torch.arange(side).to(x) + 0.5) / side - 0.5
    grid = torch.broadcast_tensors(x + size * offsets, y + size * offsets[:, None])
    return F.grid_sample(
        clips.flatten(0, 1), (2 * torch.stack(grid, -1) - 1).to(clips), "bilinear", "border", False
    )


def follow(clips: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each frame's square, as the x and y of its centre and its side, in shares of the picture.

    The square spans the mover's width. Of a tall mover it keeps the top, where the head and hands
    are. Where nothing moves it is the whole picture.
    """
    moved = movement(clips)
    columns, rows = moved.mean(-2), moved.mean(-1)
    mass = columns.mean(-1)
    weights = (mass / (mass.mean(1, keepdim=True) + 1e-7)).clamp(1e-3, 1) ** 2
    left, right = quantile(columns, 0.1), quantile(columns, 0.9)
    x = local_line((quantile(columns, 0.25) + quantile(columns, 0.75)) / 2, weights, reach=1)
    width = (weights * (right - left)).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
    top, bottom = quantile(rows.mean(1, True), 0.01), quantile(rows.mean(1, True), 0.98)
    size = torch.maximum(0.7 * (bottom - top), 1.2 * width).clamp(SMALLEST_SIDE, 1)
    size = torch.where(mass.mean(1, keepdim=True) > 2e-5, size, 1)
    y = top + 0.35 * size
    x, y = (torch.minimum(torch.maximum(at, size / 2), 1 - size / 2) for at in (x, y))
    return x, y.expand_as(x), size.expand_as(x)


def movement(clips: Tensor) -> Tensor:
    """From 0 to 1, how clearly each spot changed between each frame and the next."""
    grey = F.avg_pool2d(clips.mean(2), 2)
    change = (grey[:, 1:] - grey[:, :-1]).abs()
    # Grain and flicker lift the whole picture.
    moved = ((change - NOISE - change.mean((-1, -2), keepdim=True)) / (3 * NOISE)).clamp(0, 1)
    # A clock in the corner or a stirring curtain is far from the main movement, and much weaker.
    nearby = F.avg_pool2d(F.avg_pool2d(moved.mean(1, keepdim=True), 8), 9, 1, 4)
    main = nearby > 0.1 * nearby.amax((-1, -2), keepdim=True)
    return moved * F.interpolate(main.to(moved), scale_factor=8)


def quantile(histogram: Tensor, share: float) -> Tensor:
    """Where, from 0 to 1 along the last axis, this share of the mass lies behind."""
    sums = histogram.cumsum(-1)
    return (sums < share * sums[..., -1:]).to(sums).mean(-1)


def local_line(values: Tensor, weights: Tensor, reach: float) -> Tensor:
    """From noisy values between frames to smooth ones at the frames, by local linear regression."""
    steps = int(values.shape[1])
    lags = (torch.arange(steps) + 0.5 - torch.arange(steps + 1)[:, None]).to(values)
    kernel = (torch.exp(-0.5 * (lags / reach) ** 2) + 1e-3) * weights[:, None]
    kernel = kernel / kernel.sum(-1, keepdim=True)
    lag, value = (kernel * lags).sum(-1), (kernel * values[:, None]).sum(-1)
    deviations = lags - lag[..., None]
    slope = (kernel * deviations * values[:, None]).sum(-1) / (
        (kernel * deviations**2).sum(-1) + 0.2
    )
    return value - slope * lag
