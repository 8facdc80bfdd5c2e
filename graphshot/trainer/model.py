"""A classifier on disk: ``classifier.json`` and ``classifier.safetensors`` in one folder."""

import json
import pkgutil
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings
from graphshot.trainer.model_folder import DESCRIPTION, TENSORS, digest, spare_tensors, write_folder

FORMAT_VERSION = 2
KINDS = {
    "linear": "graphshot.trainer.linear:LinearModel",
    "events": "graphshot.trainer.events.model:EventModel",
    "independent": "graphshot.trainer.independent.model:IndependentModel",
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

    def save(self, folder: str | Path) -> None:
        """Whatever goes wrong, ``folder`` then holds this model or the earlier one, whole."""
        write_folder(Path(folder), self.files())

    def files(self) -> dict[str, bytes]:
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
        data = safetensors.numpy.save({name: np.array(a, order="C") for name, a in tensors.items()})
        text = json.dumps(description | {"sha256": digest(data)}, indent=2, default=asdict)
        return {DESCRIPTION: f"{text}\n".encode(), TENSORS: data}


def saved_version(folder: str | Path) -> str:
    """Changes when, and only when, another whole model is in ``folder``. Empty if there is none."""
    try:
        return digest(Path(folder, DESCRIPTION).read_bytes())
    except OSError:
        return ""


def load_classifier(folder: str | Path) -> Model:
    """Open a folder that ``train`` wrote."""
    folder = Path(folder)
    try:
        values, tensors = _read_whole(folder)
        kind = pkgutil.resolve_name(KINDS[values.pop("kind")])
        values["settings"] = [Settings(**settings) for settings in values["settings"]]
        values = {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
        for name, array in safetensors.numpy.load(tensors).items():
            field, _, key = name.partition("/")
            values[field] = values.get(field, {}) | {key: array} if key else array
        return kind(**values)
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        safetensors.SafetensorError,
    ) as error:
        raise GraphshotError(
            f"{folder} is not a saved classifier ({error}). "
            "Pass the folder that `graphshot train --out` wrote."
        ) from None


def _read_whole(folder: Path) -> tuple[dict[str, Any], bytes]:
    """A description and the tensors that belong to it, even while a save is under way."""
    while True:
        text = (folder / DESCRIPTION).read_bytes()
        values = json.loads(text)
        if (version := values.pop("format_version")) > FORMAT_VERSION:
            raise GraphshotError(f"{folder} has format version {version}. Upgrade graphshot.")
        sha256, tensors = values.pop("sha256") if version > 1 else "", b""
        for path in (spare_tensors(folder, sha256), folder / TENSORS):
            with suppress(FileNotFoundError):
                tensors = tensors or path.read_bytes()
        if (folder / DESCRIPTION).read_bytes() == text:
            break
    if sha256 and digest(tensors) != sha256:
        raise GraphshotError(
            f"{folder / TENSORS} is damaged, missing, or from another model. "
            "Copy the whole folder again, or run `graphshot train`."
        )
    return values, tensors
