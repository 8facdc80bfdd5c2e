"""Dropout that draws its random numbers once."""

import torch
from torch import Tensor

SHIFTS = 2**18


class Dropout:
    """Each mask is a window, at a random shift, onto one long sequence of random draws.

    A fresh mask would cost as much as the rest of an epoch. The entries of a window are
    independent, and so are the draws that one entry meets at different shifts.
    """

    def __init__(self, rate: float, largest: int, generator: torch.Generator, device: str) -> None:
        """``largest`` is the most entries that one mask will have."""
        kept = torch.rand(largest + SHIFTS, generator=generator).ge_(rate)
        self._draws = kept.div_(1 - rate).to(device)
        self._generator = generator

    def mask(self, *shape: int) -> Tensor:
        shift = int(torch.randint(SHIFTS, (), generator=self._generator))
        return self._draws[shift : shift + torch.Size(shape).numel()].view(shape)

    def __call__(self, values: Tensor) -> Tensor:
        return values * self.mask(*values.shape)
