import os
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def require(value, reason):
    """Skip without it, except in CI, where every test must run."""
    import pytest

    if not value:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return value


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.05)
    return result
