"""What a CUDA GPU does to take load off the decoders' cores."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import av
import numpy as np
import torch
from av.codec.hwaccel import HWAccel

from graphshot.pipeline.runtime.gpu import on_stream
from graphshot.pipeline.runtime.scaling import to_rgb
from graphshot.pipeline.video.framer import Scaling
from graphshot.pipeline.video.hardware import Accelerator, HardwareDecoder


@cache
def start_accelerator(name: str) -> Accelerator:
    device = torch.device(name)
    stream = torch.cuda.Stream(device, priority=-1)  # Ahead of the network, which it feeds.
    return Accelerator(partial(scale, device, stream), HardwareDecoder(partial(_nvdec, device)))


@torch.inference_mode()
def scale(
    device: torch.device, stream: Any, frames: Sequence[av.VideoFrame], scaling: Scaling
) -> np.ndarray:
    planes = []
    for same in zip(*(frame.planes for frame in frames), strict=True):
        shape = len(frames), same[0].height, same[0].width
        planes.append(torch.empty(shape, dtype=torch.uint8, pin_memory=stream is not None))
        rows = [np.ndarray(shape[1:], np.uint8, p, strides=(p.line_size, 1)) for p in same]
        np.stack(rows, out=planes[-1].numpy())
    with on_stream(stream):
        y, u, v = (plane.to(device, non_blocking=True) for plane in planes)
        return to_rgb(y, torch.stack([u, v], dim=1), scaling).cpu().numpy()


@contextmanager
def _nvdec(device: torch.device) -> Iterator[HWAccel]:
    """FFmpeg shares torch's context: one of its own would be slow to make, for every file."""
    with torch.cuda.device(device):
        torch.zeros(1, device=device)  # Makes the context current on this thread.
        yield HWAccel(
            "cuda", str(device.index), allow_software_fallback=False, options={"current_ctx": "1"}
        )
