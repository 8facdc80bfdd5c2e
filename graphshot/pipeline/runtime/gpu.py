"""Running a network on a GPU with PyTorch alone. No path is used until it has matched the CPU."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones.record import Run, Runner
from graphshot.pipeline.devices import first_line
from graphshot.pipeline.runtime.agreement import agrees

log = logging.getLogger(__name__)

BATCH_BYTES = 160_000_000  # Sixteen I3D clips.
MAX_BATCH = 256
SHARED_MEMORY_DIVISOR = 8  # Apple's GPU takes its memory from the rest of the machine.
# cuBLAS and cuDNN allocate for themselves, and do not raise torch's OutOfMemoryError.
NO_MEMORY = re.compile(
    "out of memory|ALLOC(ATION)?_FAILED|unable to find (an engine|a valid cuDNN)", re.IGNORECASE
)

_turn = threading.Lock()
"""Two threads in MPS at once crash the process, and CUDA records one graph at a time."""


def gpu_runner(
    network: nn.Module, inputs: list[np.ndarray], name: str, half: bool
) -> Runner | None:
    """The fastest precision in which a full batch of ``inputs`` is right. None if there is none."""
    device, cuda = torch.device(name), name.startswith("cuda")
    size = min(MAX_BATCH, BATCH_BYTES // inputs[0].nbytes)
    size = max(1, size if cuda else size // SHARED_MEMORY_DIVISOR)
    rows = np.arange(max(size, len(inputs))) % len(inputs)
    with torch.inference_mode():
        expected = network(torch.from_numpy(np.stack(inputs))).numpy()
    for precision in ("float16", "float32") if half else ("float32",):
        try:
            batches = Batches(_place(network, device, precision), device, size)
            if agrees(batches([inputs[row] for row in rows]), expected[rows]):
                alone = Alone(batches, inputs, expected) if cuda and half else None
                return Runner(batches, batches.limit, 2 if cuda else 1, alone, name, precision)
            problem = "its vectors differ from the CPU's"
        except (RuntimeError, TypeError) as error:  # Such as an operation that the device lacks.
            problem = first_line(error)
        safer = "float32" if precision == "float16" else "the CPU"
        log.warning("Not using %s on %s, as %s. Trying %s.", precision, name, problem, safer)
    return None


def _place(network: nn.Module, device: torch.device, precision: str) -> nn.Module:
    with _turn, explaining_faults(device):
        network = deepcopy(network).to(device, getattr(torch, precision))
        if device.type == "cuda":
            if precision == "float32":
                torch.backends.cudnn.allow_tf32 = False
            for weight in network.parameters():
                if layout := {4: torch.channels_last, 5: torch.channels_last_3d}.get(weight.dim()):
                    weight.data = weight.data.contiguous(memory_format=layout)
            torch.cuda.synchronize(device)  # Other streams will read the weights.
    return network


def _lacks_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(NO_MEMORY.search(str(error)))


@contextmanager
def explaining_faults(device: torch.device) -> Iterator[None]:
    """Tell a device that is full or broken from a network that cannot run on it."""
    try:
        yield
    except RuntimeError as error:
        if _lacks_memory(error):
            raise GraphshotError(
                f"{device} is out of memory. Stop what else uses it, or pass another --device."
            ) from error
        try:
            torch.ones(1, device=device).item()
        except RuntimeError:  # After most CUDA errors, every later call in the process fails.
            raise GraphshotError(
                f"{device} has failed ({first_line(error)}), and only a new process can use it. "
                "If that happens again, run `graphshot doctor`, or pass another --device."
            ) from error
        raise


def on_stream(stream: Any) -> AbstractContextManager[Any]:
    """A device without streams takes one thread at a time."""
    return _turn if stream is None else torch.cuda.stream(stream)


class Batches:
    """Runs batches, and halves their size for good when the device runs out of memory.

    Each thread has a stream, so that one batch is copied while another is computed.
    """

    def __init__(self, network: nn.Module, device: torch.device, limit: int) -> None:
        self.network, self.device, self.limit = network, device, limit
        self._thread = threading.local()

    def __call__(self, samples: list[np.ndarray]) -> np.ndarray:
        vectors: list[np.ndarray] = []
        with explaining_faults(self.device):
            while batch := samples[len(vectors) : len(vectors) + self.limit]:
                try:
                    vectors.extend(self._run(batch))
                    continue
                except RuntimeError as error:
                    if len(batch) == 1 or not _lacks_memory(error):
                        raise
                self.limit = len(batch) // 2
                log.warning("Out of GPU memory: going on with batches of %d", self.limit)
                torch.cuda.empty_cache()  # Here, since the error held the failed batch's tensors.
        return np.stack(vectors)

    @torch.inference_mode()
    def _run(self, batch: list[np.ndarray]) -> np.ndarray:
        cuda = self.device.type == "cuda"
        pixels = torch.empty((len(batch), *batch[0].shape), dtype=torch.uint8, pin_memory=cuda)
        np.stack(batch, out=pixels.numpy())
        if not hasattr(self._thread, "stream"):
            self._thread.stream = torch.cuda.Stream(self.device) if cuda else None
        with on_stream(self._thread.stream):
            return self.network(pixels.to(self.device, non_blocking=cuda)).cpu().numpy()


class Alone:
    """Runs one input as a CUDA graph, since launching its kernels takes longer than they do.

    The graph is recorded on first use, so extraction never depends on it.
    """

    def __init__(self, batches: Batches, inputs: list[np.ndarray], expected: np.ndarray) -> None:
        self._batches, self._inputs, self._expected = batches, inputs, expected
        self._run: Run | None = None
        self._turn = threading.Lock()

    def __call__(self, samples: list[np.ndarray]) -> np.ndarray:
        with self._turn, explaining_faults(self._batches.device):
            self._run = self._run or self._checked_graph() or self._batches
            return self._run(samples)

    def _checked_graph(self) -> Run | None:
        try:
            replay = record_graph(self._batches.network, self._inputs[0], self._batches.device)
            if agrees(np.vstack([replay([one]) for one in self._inputs]), self._expected):
                return replay
            problem = "its vectors differ from the CPU's"
        except RuntimeError as error:
            problem = first_line(error)
        log.warning("Not using a CUDA graph, as %s. Calls take a little longer.", problem)
        return None


@torch.inference_mode()
def record_graph(network: nn.Module, example: np.ndarray, device: torch.device) -> Run:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
    with _turn, on_stream(stream):
        pixels = torch.tensor(example[None], device=device)
        network(pixels)  # The libraries set themselves up, which cannot be recorded.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            vectors = network(pixels)

    @torch.inference_mode()
    def replay(samples: list[np.ndarray]) -> np.ndarray:
        with on_stream(stream):
            pixels.copy_(torch.from_numpy(np.stack(samples)))
            graph.replay()
            return vectors.cpu().numpy()

    return replay
