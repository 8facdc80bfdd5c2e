"""A backbone with the choice of frames and the resizing inside, for tracing into one graph.

Sizes stay tensors throughout, so that the traced graph takes inputs of any size.
"""

import torch
from torch import Tensor, nn

from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.steps import STEPPED, summarise


class FramedNetwork(nn.Module):
    """Maps uint8 (batch, [frames,] height, width, 3) to the vectors that ``extract`` stores."""

    def __init__(self, backbone: Backbone, sampling: Settings, network: nn.Module) -> None:
        super().__init__()
        self.backbone, self.sampling, self.network = backbone, sampling, network

    def forward(self, pixels: Tensor) -> Tensor:
        if pixels.dim() == 4:
            return self.network(fit_pictures(pixels, self.backbone.framing))
        numbers = clip_frames(total := _size(pixels, 1), self.sampling, self.backbone.frames)
        frames = fit_pictures(pixels[:, numbers.flatten()].flatten(0, 1), self.backbone.framing)
        vectors = self.network(frames.reshape(-1, *self.backbone.input_shape(self.sampling)))
        clips = vectors.reshape(pixels.shape[0], -1, int(vectors.shape[1]))
        if self.backbone.name not in STEPPED:
            return clips.mean(dim=1)
        starts = clip_starts(total, self.sampling)
        bounds = torch.stack([starts, starts + (self.sampling.clip_frames or 1)], dim=1)
        return summarise(clips, bounds.clamp(min=0).minimum(total).float())


def clip_starts(total: Tensor, sampling: Settings) -> Tensor:
    length = sampling.clip_frames or 1
    last = (total - length).clamp(min=0)
    if sampling.stride:
        starts = torch.arange(0, total, sampling.stride) - length // 2  # type: ignore[call-overload]
    elif sampling.clips is None:
        starts = torch.arange(0, last + length, length).minimum(last)  # type: ignore[call-overload]
    elif sampling.clips == 1:
        starts = last[None] // 2
    else:
        starts = (torch.arange(sampling.clips) * last / (sampling.clips - 1)).round().long()
    return starts


def clip_frames(total: Tensor, sampling: Settings, count: int | None) -> Tensor:
    """The frame numbers (clips, count) that ``plan_clips`` gives a video at the sampled rate."""
    length, starts = sampling.clip_frames or 1, clip_starts(total, sampling)
    span = length if sampling.stride else total.clamp(max=length)
    offsets = (2 * torch.arange(count) + 1) * span // (2 * count) if count else torch.arange(length)
    positions = starts[:, None] + offsets
    return positions.clamp(min=0).minimum(total - 1) if sampling.stride else positions % total


def fit_pictures(pixels: Tensor, framing: Framing) -> Tensor:
    """``frame_image`` on (batch, height, width, 3): across, then down, rounding as Pillow does."""
    height, width = _size(pixels, 1), _size(pixels, 2)
    fitted = height.maximum(width) if framing.letterbox else height.minimum(width)
    planes = pixels.permute(0, 3, 1, 2).float()
    for _ in range(2):
        weights = _resampling(_size(planes, 3), fitted, framing)
        planes = (planes @ weights).round().clamp(0, 255).transpose(2, 3)
    return planes.permute(0, 2, 3, 1)


def _resampling(size: Tensor, fitted: Tensor, framing: Framing) -> Tensor:
    """The matrix (size, side) that scales and crops one axis. ONNX's own Resize cannot crop."""
    side = framing.side
    length = side if framing.letterbox else framing.short_side
    scaled = (length * size // fitted).clamp(min=1) if length else torch.tensor(side)
    step = size.float() / scaled
    centres = ((scaled - side) // 2 + torch.arange(side) + 0.5) * step
    x = (torch.arange(size)[:, None] + 0.5 - centres).abs() / step.clamp(min=1)  # type: ignore[call-overload]
    if framing.interpolation == "bicubic":  # Keys's kernel, with a = -0.5.
        near, far = (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2
        weights = torch.where(x < 1, near, far * (x < 2))
    else:
        weights = (1 - x).clamp(min=0)
    inside = (centres > 0) & (centres < size)  # A letterbox is black elsewhere.
    return weights * inside / weights.sum(dim=0).clamp(min=1e-6)


def _size(tensor: Tensor, axis: int) -> Tensor:
    return torch._shape_as_tensor(tensor)[axis]
