"""A unit of work, and what its worker reports. Both travel as JSON."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NotRequired, Self, TypedDict

from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.feature_set import Source


@dataclass(frozen=True)
class Unit(Source):
    files: list[tuple[str, int, str]]
    """The path, size and key of each."""
    half: bool
    """Whether 16-bit floats may be used."""
    suspect: bool = False
    """Its file was being decoded when a worker died."""

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        if not all(key.isalnum() for _, _, key in values["files"]):  # Keys become file names.
            raise GraphshotError("The job is malformed. Check who else can write to Redis.")
        return replace(cls(**values), settings=tuple(Settings(**s) for s in values["settings"]))


class Event(TypedDict):
    job: NotRequired[str]
    worker: NotRequired[str]
    decoding: NotRequired[str]
    """The key of a file that is now in flight."""
    decoded: NotRequired[str]
    clips: NotRequired[int]
    """Clips computed since the last such event."""
    partly: NotRequired[float]
    """The shares that are done of the files in flight, summed."""
    stored: NotRequired[list[str]]
    """Keys whose vectors or failure are now safe in the store."""
    unreadable: NotRequired[tuple[str, str]]
    """A key, and why this worker cannot read its file."""
    errored: NotRequired[tuple[str, str]]
    """A key, and an error that may not be its file's fault. It is not stored."""
    ended: NotRequired[str]
    """``done``, ``fault`` (of the worker, not the files), ``died`` or ``lost`` (by the broker)."""
    reason: NotRequired[str]
    device: NotRequired[str]


Report = Callable[[Event], None]
