"""FFmpeg's resizing and colour conversion of 8-bit 4:2:0 frames, in torch.

It follows swscale's filters and rounding, so that a vector does not depend on where it was made.
"""

from functools import lru_cache

import torch
from torch import Tensor

from graphshot.pipeline.video.framer import Scaling

# The shares of red and blue in luma.
LUMA_SHARES = {"ITU601": (0.299, 0.114), "ITU709": (0.2126, 0.0722)}
CUBIC_SHARPNESS = 0.6


def to_rgb(luma: Tensor, chroma: Tensor, scaling: Scaling) -> Tensor:
    """From uint8 (frames, h, w) and (frames, 2, h / 2, w / 2) to (frames, height, width, 3)."""
    width, height, kernel = scaling.width, scaling.height, scaling.interpolation
    paired = width % 2 == 0  # swscale then gives two pixels one colour, from look-up tables.
    y = _resize(luma, width, height, kernel, 0.5)
    uv = _resize(chroma, width // 2 if paired else width, height, kernel, scaling.chroma_centre)
    red, blue = LUMA_SHARES[scaling.matrix]
    black, gain, saturation = (0, 1, 2) if scaling.full_range else (16, 255 / 219, 510 / 224)
    to_red, to_blue = saturation * (1 - red), saturation * (1 - blue)
    if paired:
        enlarged = kernel == "bilinear" and height > luma.shape[1]  # Its short cut rounds down.
        y, uv = ((plane + (1e-3 if enlarged else 0.5)).floor().clamp(0, 255) for plane in (y, uv))
        uv = uv.repeat_interleave(2, dim=-1)
        y = gain * y if scaling.full_range else gain * (y + 326) - 400
    else:
        y = gain * (y - black)

    def share(plane: Tensor, weight: float) -> Tensor:
        if paired:  # The tables move in whole steps of luma.
            return gain * ((plane * (weight / gain)).floor() - 128 * weight // gain)
        return weight * (plane - 128)

    u, v = uv.unbind(1)
    green = 1 - red - blue
    from_both = share(u, -to_blue * blue / green) + share(v, -to_red * red / green)
    rgb = y[..., None] + torch.stack([share(v, to_red), from_both, share(u, to_blue)], dim=-1)
    return rgb.round().clamp(0, 255).to(torch.uint8)


def _resize(planes: Tensor, width: int, height: int, kernel: str, centre: float) -> Tensor:
    down = _filter(planes.shape[-2], height, kernel, 0.5, planes.device)
    return down @ planes.float() @ _filter(planes.shape[-1], width, kernel, centre, planes.device).T


@lru_cache(maxsize=64)
def _filter(old: int, new: int, kernel: str, centre: float, device: torch.device) -> Tensor:
    """The matrix (new, old) that resamples one axis. The edge pixels repeat beyond it."""
    step, c = old / new, CUBIC_SHARPNESS
    reach = int(2 * max(step, 1)) + 1
    places = (torch.arange(new)[:, None] + 0.5) * step - centre
    taps = places.long() + torch.arange(-reach, reach + 1)
    x = (taps - places).abs() / max(step, 1)
    if kernel == "bicubic":
        near, far = ((2 - c) * x + c - 3) * x * x + 1, -c * (x - 1) * (x - 2) ** 2
        weights = torch.where(x < 1, near, far * (x < 2))
    else:
        weights = (1 - x).clamp(min=0)
    weights /= weights.sum(dim=1, keepdim=True)
    return torch.zeros(new, old).scatter_add(1, taps.clamp(0, old - 1), weights).to(device)
