"""Loading a checkpoint file into a network."""

from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch

from graphshot.errors import GraphshotError

Network = TypeVar("Network", bound=torch.nn.Module)


def load_checkpoint(network: Network, path: Path, expected: str) -> Network:
    """Every tensor must fit: a network is never left with random weights."""
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        if is_safetensors:
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict(dict(state.get("model_state", state)))
    except Exception:  # A damaged or foreign file can fail in any way.
        raise GraphshotError(
            f"The weights are damaged, or are for another network. Pass {expected} with --weights."
        ) from None
    return network.eval()
