"""The distances between classes as a picture (Shen, figure 1)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphshot.kg.picture import new_figure, to_png

MAX_LABELS = 120


def draw_distances(names: Sequence[str], distances: np.ndarray) -> bytes:
    """A PNG of the distance matrix, with related classes together, and of its histogram."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    pairs = distances[np.triu_indices(len(names), 1)]
    order = leaves_list(linkage(pairs, "average")) if len(names) > 2 else np.arange(len(names))
    figure = new_figure(14, 11, layout="constrained")
    axes = figure.subplot_mosaic([["matrix", "counts"], ["matrix", "."]], width_ratios=[4, 1])
    image = axes["matrix"].imshow(distances[np.ix_(order, order)], cmap="viridis_r")
    figure.colorbar(image, shrink=0.4, label="Edges on the shortest path")
    axes["matrix"].set_title(f"WordNet distances between {len(names)} classes")
    if len(names) <= MAX_LABELS:
        labels = [names[index][:30] for index in order.tolist()]
        style: dict[str, Any] = {"fontsize": min(10, 600 / len(names)), "parse_math": False}
        axes["matrix"].set_yticks(range(len(names)), labels, **style)
        axes["matrix"].set_xticks(range(len(names)), labels, rotation=90, **style)
    counts = np.bincount(pairs)
    axes["counts"].bar(range(len(counts)), counts)
    axes["counts"].set(xlabel="Distance", ylabel="Pairs of classes")
    return to_png(figure)
