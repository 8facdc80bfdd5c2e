"""Checking a fast path against float32 before it is trusted."""

import numpy as np

MIN_COSINE = 0.999


def agrees(found: np.ndarray, expected: np.ndarray) -> bool:
    """Whether every row is close enough for that cosine, in length as well as in direction."""
    if found.shape != expected.shape:
        return False
    errors, lengths = np.square(found - expected).sum(axis=-1), np.square(expected).sum(axis=-1)
    return bool((errors <= (1 - MIN_COSINE**2) * lengths).all())
