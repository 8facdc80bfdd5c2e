"""The classes that a backbone was pretrained on, as extra nodes."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.kinetics_twins import KINETICS_TWINS
from graphshot.kg.names import class_phrase
from graphshot.pipeline.backbones import pretraining_head
from graphshot.pipeline.collection import block_slices, unit_length
from graphshot.pipeline.settings import Settings

FILLERS = frozenset({"a", "an", "the", "on", "with", "in", "of"})


def pretraining_rows(
    settings: Sequence[Settings], widths: tuple[int, ...]
) -> dict[str, np.ndarray]:
    """Each pretraining class's unit-length classifier row, zero in other backbones' columns."""
    rows: dict[str, np.ndarray] = {}
    for backbone, block in zip(settings, block_slices(widths), strict=True):
        if head := pretraining_head(backbone):
            for name, row in zip(head.names, unit_length(head.rows), strict=True):
                rows.setdefault(name, np.zeros(sum(widths), dtype=np.float32))[block] = row
    return {name: unit_length(row) for name, row in rows.items()}


def twins(pretraining: Iterable[str], classes: Sequence[str], dataset: str) -> list[str]:
    """The pretraining classes that are one of ``classes``: "throwing discus" is ThrowDiscus."""
    listed = [twin for name in classes for twin in KINETICS_TWINS.get(dataset, {}).get(name, [])]
    taken = set().union(*map(_spellings, [*classes, *listed]))
    return [name for name in pretraining if _spellings(name) & taken]


@cache
def _spellings(name: str) -> set[str]:
    try:
        words = class_phrase(name).split()
    except GraphshotError:
        return set()
    stems = [
        re.sub(r"(.)\1", r"\1", re.sub(r"(?<=..)(ing|es|s|e)$", "", word))
        for word in words
        if word not in FILLERS
    ]
    return {"".join(stems), "".join(sorted(stems))}
