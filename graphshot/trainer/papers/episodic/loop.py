"""The training loop that every network here shares, with checkpoints."""

import io
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import write_file
from graphshot.pipeline.devices import multiplies_bfloat16

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 30.0
BFLOAT16_ON_CPU = multiplies_bfloat16()


@dataclass(frozen=True)
class ResumeFile:
    """The weights, the optimisers' state and the next step of a run."""

    path: Path
    run: str
    """Describes the run, so that another one cannot resume from this file."""

    def save(self, parts: Sequence[nn.Module | Optimizer], step: int) -> None:
        torch.save((self.run, step, [part.state_dict() for part in parts]), data := io.BytesIO())
        write_file(self.path, data.getvalue())

    def restore(self, parts: Sequence[nn.Module | Optimizer]) -> int:
        """Load the file if there is one, and return the next step."""
        if not self.path.exists():
            return 0
        try:
            run, step, states = torch.load(self.path, "cpu", weights_only=True)
        except Exception:  # A damaged file can raise anything.
            raise GraphshotError(f"{self.path} is damaged. Delete it.") from None
        if run != self.run:
            raise GraphshotError(
                f"{self.path} belongs to another run ({run}), not to this one ({self.run}). "
                "Delete it, or choose another --out."
            )
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        return step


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
        native = device.type == "cpu" and BFLOAT16_ON_CPU
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def optimise(
    model: nn.Module,
    optimisers: Sequence[Optimizer],
    loss_at: Callable[[int], Tensor],
    steps: int,
    *,
    seed: int = 0,
    checkpoint: ResumeFile | None = None,
    label: str = "training",
) -> None:
    """Minimise ``loss_at(step)``, with rates that warm up briefly and then fall to zero.

    Each step has its own seed, so a resumed run equals an unbroken one.
    """
    start = checkpoint.restore([model, *optimisers]) if checkpoint else 0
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
            checkpoint.save([model, *optimisers], step + 1)
            saved_at = time.monotonic()
    model.eval()
