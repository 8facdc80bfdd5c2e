"""Describing movement by its optical flow, with no learned weights."""

import torch
import torch.nn.functional as F
from torch import Tensor

GRID = 4


def describe_flow(clips: Tensor) -> Tensor:
    """From (batch, frames, 3, side, side) in [-1, 1] to (batch, frames, 98).

    The columns say how much moves each way in each cell of a grid, and what the mover does as a
    whole.
    """
    grey = 127.5 * clips.float().mean(2)
    u, v = lucas_kanade(grey)
    moved = (((grey[:, 1:] - grey[:, :-1]).abs() - 3) / 12).clamp(0, 1)
    cell = int(clips.shape[-1]) // GRID
    cells = [F.avg_pool2d(x.relu(), cell).flatten(2) for x in (u, -u, v, -v, moved)]
    steps = torch.cat([0.5 * torch.cat(cells, 2).sqrt(), moments(moved, u, v)], 2)
    return torch.cat([steps, steps[:, -1:]], 1)


def lucas_kanade(grey: Tensor) -> tuple[Tensor, Tensor]:
    """How many pixels each spot moves right and down from each frame to the next."""
    grey = _blur(grey, 3)
    change, middle = grey[:, 1:] - grey[:, :-1], (grey[:, 1:] + grey[:, :-1]) / 2
    padded = F.pad(middle, (1, 1, 1, 1), "replicate")
    dx = (padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]) / 2
    dy = (padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]) / 2
    xx, xy, yy, xt, yt = (
        _blur(p, 5) for p in (dx * dx, dx * dy, dy * dy, dx * change, dy * change)
    )
    xx, yy = xx + 4, yy + 4  # A blank wall then stands still.
    determinant = xx * yy - xy * xy
    return (xy * yt - yy * xt) / determinant, (xy * xt - xx * yt) / determinant


def moments(moved: Tensor, u: Tensor, v: Tensor) -> Tensor:
    """The mover's size, place, shape, speed, growth and spin, each scaled to a like range."""
    mass = moved.sum((2, 3), keepdim=True) + 1

    def mean(values: Tensor) -> Tensor:
        return (moved * values).sum((2, 3), keepdim=True) / mass

    def root(values: Tensor) -> Tensor:
        return values / (values.abs() + 1e-4).sqrt()

    x = torch.linspace(-0.5, 0.5, int(moved.shape[-1]), device=moved.device)
    y = x[:, None]
    mx, my, mu, mv = mean(x), mean(y), mean(u), mean(v)
    dx, dy, du, dv = x - mx, y - my, u - mu, v - mv
    wide, tall = mean(dx * dx), mean(dy * dy)
    radius = (wide + tall + 1e-3).sqrt()
    columns = [
        *(mass.log() / 8, mass.sqrt() / 40),
        *(mx, my, 2 * mx.abs(), 2 * my.abs(), 3 * wide.sqrt(), 3 * tall.sqrt()),
        *(root(m) / 2 for m in (mu, mv, mu.abs(), mv.abs())),
        *(root(mean((a * a + b * b).sqrt())) / 2 for a, b in ((u, v), (du, dv))),
        *(root(mean(a) / radius) for a in (dx * du, dy * dv)),
        root(mean(dx * dv - dy * du).abs() / radius),
        root(mean(u * x + v * y)),
    ]
    return torch.cat(columns, 2)[..., 0]


def _blur(pictures: Tensor, size: int) -> Tensor:
    return F.avg_pool2d(pictures, size, 1, size // 2, count_include_pad=False)
