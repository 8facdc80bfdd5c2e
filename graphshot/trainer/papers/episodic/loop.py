"""The training loop that every network here shares, with checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import replacing

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 30.0


@dataclass(frozen=True)
class Checkpoint:
    """A safetensors file with the weights, the optimisers' state and the next step."""

    path: Path
    run: str
    """Describes the run, so that another one cannot resume from this file."""

    def save(self, model: nn.Module, optimisers: Sequence[Optimizer], step: int) -> None:
        tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
        for number, optimiser in enumerate(optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
        save_tensors(tensors, self.path, {"run": self.run, "step": str(step)})

    def restore(self, model: nn.Module, optimisers: Sequence[Optimizer]) -> int:
        """Load the file if there is one, and return the next step."""
        if not self.path.exists():
            return 0
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
            tensors = safetensors.torch.load_file(self.path)
        except safetensors.SafetensorError as error:
            raise GraphshotError(f"{self.path} is damaged ({error}). Delete it.") from None
        if metadata.get("run") != self.run:
            raise GraphshotError(
                f"{self.path} belongs to another run ({metadata.get('run')}), not to this one "
                f"({self.run}). Delete it, or choose another --out."
            )
        model.load_state_dict(_under("model", tensors))
        for number, optimiser in enumerate(optimisers):
            saved = _under(str(number), tensors)
            indices = {name.partition("/")[0] for name in saved}
            state = {int(index): _under(index, saved) for index in indices}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return int(metadata["step"])


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    parts = ((name.partition("/"), value) for name, value in tensors.items())
    return {rest: value for (first, _, rest), value in parts if first == prefix}


def save_tensors(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str]) -> None:
    packed = {name: value.cpu().contiguous() for name, value in tensors.items()}
    try:
        with replacing(path) as temporary:
            temporary.write_bytes(safetensors.torch.save(packed, metadata))
    except OSError as error:
        raise GraphshotError(f"Cannot write {path}: {error}. Check the path and space.") from None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch, and leave the caller's random state on the CPU as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def optimise(
    model: nn.Module,
    optimisers: Sequence[Optimizer],
    loss_at: Callable[[int], Tensor],
    steps: int,
    *,
    seed: int = 0,
    checkpoint: Checkpoint | None = None,
    label: str = "training",
) -> None:
    """Minimise ``loss_at(step)``, with rates that warm up briefly and then fall to zero.

    Each step has its own seed, so a resumed run equals an unbroken one.
    """
    start = checkpoint.restore(model, optimisers) if checkpoint else 0
    if 0 < start < steps:
        log.info("Resuming at step %d of %d.", start, steps)
    saved_at = time.monotonic()
    for step in tqdm(range(start, steps), label, steps, initial=start, leave=False, disable=None):
        model.train().zero_grad()
        with seeded(seed * steps + step):
            loss_at(step).backward()
        share = min((step + 1) / (0.02 * steps), 1 - step / steps)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = share * optimiser.defaults["lr"]
            optimiser.step()
        if checkpoint and (step + 1 == steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
            checkpoint.save(model, optimisers, step + 1)
            saved_at = time.monotonic()
    model.eval()
