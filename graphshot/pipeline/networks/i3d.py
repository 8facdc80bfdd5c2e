"""Inception-I3D (Carreira and Zisserman, 2017), with the tensor names of its PyTorch port."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Triple = tuple[int, int, int]


def same_padding(x: Tensor, kernel: Triple, stride: Triple) -> list[tuple[int, int]]:
    """TensorFlow's "same" padding before and after each axis. The odd element goes at the end."""
    axes = zip(x.shape[2:], kernel, stride, strict=True)
    totals = [max(window - (int(size) % step or step), 0) for size, window, step in axes]
    return [(total // 2, total - total // 2) for total in totals]


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.kernel, self.stride = kernel, stride
        padding = kernel // 2 if stride == 1 else 0
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=1e-3)

    def forward(self, x: Tensor) -> Tensor:
        if self.stride > 1:
            time, height, width = same_padding(x, (self.kernel,) * 3, (self.stride,) * 3)
            x = F.pad(x, (*width, *height, *time))
        return F.relu(self.bn(self.conv3d(x)))


class Downsample(nn.Module):
    """Max pooling with "same" padding, without the copy that padding first would make."""

    def __init__(self, kernel: Triple, stride: Triple) -> None:
        super().__init__()
        self.kernel, self.stride = kernel, stride

    def forward(self, x: Tensor) -> Tensor:
        before = [first for first, _ in same_padding(x, self.kernel, self.stride)]
        return F.max_pool3d(x, self.kernel, self.stride, before, ceil_mode=True)


class Mixed(nn.Module):
    def __init__(self, inputs: int, b0: int, b1a: int, b1b: int, b2a: int, b2b: int, b3b: int):
        super().__init__()
        self.b0 = Unit(inputs, b0)
        self.b1a, self.b1b = Unit(inputs, b1a), Unit(b1a, b1b, kernel=3)
        self.b2a, self.b2b = Unit(inputs, b2a), Unit(b2a, b2b, kernel=3)
        self.b3b = Unit(inputs, b3b)

    def forward(self, x: Tensor) -> Tensor:
        pooled = F.max_pool3d(x, 3, stride=1, padding=1)
        branches = self.b0(x), self.b1b(self.b1a(x)), self.b2b(self.b2a(x)), self.b3b(pooled)
        return torch.cat(branches, dim=1)


class InceptionI3D(nn.Sequential):
    """Maps clips (batch, 3, frames, 224, 224) in [-1, 1] to features (batch, 1024)."""

    def __init__(self) -> None:
        super().__init__(
            OrderedDict(
                Conv3d_1a_7x7=Unit(3, 64, kernel=7, stride=2),
                MaxPool3d_2a=Downsample((1, 3, 3), (1, 2, 2)),
                Conv3d_2b_1x1=Unit(64, 64),
                Conv3d_2c_3x3=Unit(64, 192, kernel=3),
                MaxPool3d_3a=Downsample((1, 3, 3), (1, 2, 2)),
                Mixed_3b=Mixed(192, 64, 96, 128, 16, 32, 32),
                Mixed_3c=Mixed(256, 128, 128, 192, 32, 96, 64),
                MaxPool3d_4a=Downsample((3, 3, 3), (2, 2, 2)),
                Mixed_4b=Mixed(480, 192, 96, 208, 16, 48, 64),
                Mixed_4c=Mixed(512, 160, 112, 224, 24, 64, 64),
                Mixed_4d=Mixed(512, 128, 128, 256, 24, 64, 64),
                Mixed_4e=Mixed(512, 112, 144, 288, 32, 64, 64),
                Mixed_4f=Mixed(528, 256, 160, 320, 32, 128, 128),
                MaxPool3d_5a=Downsample((2, 2, 2), (2, 2, 2)),
                Mixed_5b=Mixed(832, 256, 160, 320, 32, 128, 128),
                Mixed_5c=Mixed(832, 384, 192, 384, 48, 128, 128),
                logits=nn.ModuleDict({"conv3d": nn.Conv3d(1024, 400, 1)}),
            )
        )

    def forward(self, x: Tensor) -> Tensor:
        *body, _logits = self
        for layer in body:
            x = layer(x)
        return F.avg_pool3d(x, (2, 7, 7), stride=1).mean(dim=(2, 3, 4))
