"""A classifier on disk: ``classifier.json`` and ``classifier.safetensors`` in one folder."""

import hashlib
import json
import pkgutil
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings

FORMAT_VERSION = 1
DESCRIPTION = "classifier.json"
TENSORS = "classifier.safetensors"
KINDS = {
    "linear": "graphshot.trainer.linear:LinearModel",
    "gnn": "graphshot.trainer.papers.episodic.classifier:GnnModel",
}


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """Labels feature vectors. A subclass's fields are arrays, dicts of arrays or JSON values."""

    kind: ClassVar[str]
    method: str
    classes: tuple[str, ...]
    settings: tuple[Settings, ...]
    widths: tuple[int, ...]
    notes: tuple[str, ...] = ()
    """What the learner assumed, in plain sentences."""

    @abstractmethod
    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """Map raw features (items, sum(widths)) to probabilities (items, classes)."""

    def unsure(self, vectors: np.ndarray) -> np.ndarray:
        """Which items fit no class."""
        return np.zeros(len(vectors), dtype=bool)

    def answer(
        self, vectors: np.ndarray, hashes: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and "unsure". A model may know the files of its pile by ``hashes``."""
        return self.probabilities(vectors), self.unsure(vectors)

    def save(self, folder: Path) -> None:
        description: dict[str, Any] = {"format_version": FORMAT_VERSION, "kind": self.kind}
        tensors: dict[str, np.ndarray] = {}
        for field in fields(self):
            match getattr(self, field.name):
                case np.ndarray() as array:
                    tensors[field.name] = array
                case dict() as arrays:
                    tensors |= {f"{field.name}/{key}": array for key, array in arrays.items()}
                case value:
                    description[field.name] = value
        folder.mkdir(parents=True, exist_ok=True)
        contiguous = {name: np.array(array, order="C") for name, array in tensors.items()}
        (folder / TENSORS).write_bytes(safetensors.numpy.save(contiguous))
        (folder / DESCRIPTION).write_text(json.dumps(description, indent=2, default=asdict) + "\n")


def saved_version(folder: str | Path) -> str:
    """Changes when, and only when, another whole model is in ``folder``. Empty if there is none."""
    try:
        return hashlib.sha256(Path(folder, DESCRIPTION).read_bytes()).hexdigest()
    except OSError:
        return ""


def load_classifier(folder: str | Path) -> Model:
    """Open a folder that ``train`` wrote."""
    folder = Path(folder)
    try:
        values = json.loads((folder / DESCRIPTION).read_text())
        if (version := values.pop("format_version")) > FORMAT_VERSION:
            raise GraphshotError(f"{folder} has format version {version}. Upgrade graphshot.")
        kind = pkgutil.resolve_name(KINDS[values.pop("kind")])
        values["settings"] = [Settings(**settings) for settings in values["settings"]]
        values = {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
        for name, array in safetensors.numpy.load_file(folder / TENSORS).items():
            field, _, key = name.partition("/")
            values[field] = values.get(field, {}) | {key: array} if key else array
        return kind(**values)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise GraphshotError(
            f"{folder} is not a saved classifier ({error}). "
            "Pass the folder that `graphshot train --out` wrote."
        ) from None
