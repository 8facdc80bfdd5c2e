"""A collection's rows as short vectors, for finding those that are nearly the same."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphshot.kg.adjacency import nearest_neighbours
from graphshot.pipeline.collection import Collection, chunks, embed, unit_length

NEIGHBOURS = 8
PROBES = 3
"""In a large search, rows that are nearly the same lie in the same cell or the next."""
LEAST_WIDTH = 16
"""In fewer dimensions, unrelated rows lie close together by chance."""
MOST_EXACT, SKETCH_WIDTH = 5000, 96

Neighbours = tuple[np.ndarray, np.ndarray]
"""The cosines to each row's nearest rows, and their places."""


@dataclass(frozen=True)
class Sketch:
    collection: Collection
    _searched: dict[bytes, Neighbours] = field(default_factory=dict, init=False)

    @property
    def is_wide(self) -> bool:
        return sum(self.collection.widths) >= LEAST_WIDTH

    @cached_property
    def points(self) -> np.ndarray:
        """Of unit length. Those of a large collection are projected to few dimensions."""
        vectors, widths = self.collection.vectors, self.collection.widths
        if len(vectors) <= MOST_EXACT or sum(widths) <= SKETCH_WIDTH:
            return unit_length(embed(vectors, widths))
        axes = np.random.default_rng(0).standard_normal((sum(widths), SKETCH_WIDTH), np.float32)
        parts = [embed(vectors[part], widths) @ axes for part in chunks(len(vectors))]
        return unit_length(np.concatenate(parts))

    def neighbours(self, rows: np.ndarray) -> Neighbours:
        """Among ``rows``. Copies and sources are mostly sought among the same ones."""
        if (key := rows.tobytes()) not in self._searched:
            self._searched[key] = nearest_neighbours(self.points[rows], NEIGHBOURS, probes=PROBES)
        return self._searched[key]
