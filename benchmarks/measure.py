"""Timing two ways of doing the same work, in one run."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def sample_data() -> Path:
    if not (folder := os.environ.get("GRAPHSHOT_SAMPLE_DATA")):
        raise SystemExit("Set GRAPHSHOT_SAMPLE_DATA to the sample data (docs/development.md).")
    return Path(folder).resolve()


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The best time in seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def compare(work: str, peer: str, peer_seconds: float, our_seconds: float, agreement: str) -> None:
    """Print one ratio. ``agreement`` states how closely the two outputs matched."""
    print(
        f"{work}: {peer_seconds / our_seconds:.2f}x {peer} "
        f"({our_seconds:.4g} s against {peer_seconds:.4g} s; {agreement})",
        flush=True,
    )


def require(condition: bool, disagreement: str) -> None:
    """A ratio means nothing unless both sides did the same work."""
    if not condition:
        raise SystemExit(f"The outputs disagree: {disagreement}")
