"""Running a network on a GPU with PyTorch alone."""

import logging
import math
import threading

import numpy as np
import torch

from graphshot.pipeline.backbones import Runner

log = logging.getLogger(__name__)

BATCH_BYTES = 160_000_000  # Sixteen I3D clips.
MAX_BATCH = 256


def cuda_runner(
    network: torch.nn.Module, shape: tuple[int, ...], device: str, half: bool
) -> Runner:
    """Two streams, so that one batch is copied while another is computed."""
    torch.backends.cudnn.allow_tf32 = half
    network = network.to(device, torch.float16 if half else torch.float32)
    for weight in network.parameters():
        if layout := {4: torch.channels_last, 5: torch.channels_last_3d}.get(weight.dim()):
            weight.data = weight.data.contiguous(memory_format=layout)
    batch_size = max(1, min(MAX_BATCH, BATCH_BYTES // math.prod(shape)))
    return Runner(Batches(network, torch.device(device), batch_size), batch_size, streams=2)


class Batches:
    """Runs batches, and halves their size for good when the device runs out of memory."""

    def __init__(self, network: torch.nn.Module, device: torch.device, limit: int) -> None:
        self._network, self._device, self.limit = network, device, limit
        self._thread = threading.local()

    def __call__(self, samples: list[np.ndarray]) -> np.ndarray:
        vectors: list[np.ndarray] = []
        while batch := samples[len(vectors) : len(vectors) + self.limit]:
            try:
                vectors.extend(self._run(batch))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.limit = len(batch) // 2
                log.warning("Out of GPU memory: going on with batches of %d", self.limit)
        return np.stack(vectors)

    @torch.inference_mode()
    def _run(self, batch: list[np.ndarray]) -> np.ndarray:
        on_gpu = self._device.type == "cuda"
        pixels = torch.empty((len(batch), *batch[0].shape), dtype=torch.uint8, pin_memory=on_gpu)
        np.stack(batch, out=pixels.numpy())
        if on_gpu and not hasattr(self._thread, "stream"):
            self._thread.stream = torch.cuda.Stream(self._device)
            torch.cuda.synchronize(self._device)  # The weights arrived on the default stream.
            torch.cuda.set_stream(self._thread.stream)
        return self._network(pixels.to(self._device, non_blocking=True)).cpu().numpy()
