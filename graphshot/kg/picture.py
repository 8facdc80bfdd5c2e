"""Drawing a class graph."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.graph import PRETRAINING, Graph
from graphshot.kg.names import WORDNET_ID, class_phrase

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_FOCUS, MAX_SPOKES = 40, 16
FOCUS, CLASS, EXTRA = "#b3261e", "#111111", "#666666"
EDGE_COLOURS = "viridis_r"


def new_figure(width: float, height: float, **options: Any) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), **options)


def to_png(figure: "Figure") -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100, pil_kwargs={"compress_level": 1})
    return png.getvalue()


def node_label(node: str) -> str:
    name = node.removeprefix(PRETRAINING)
    if WORDNET_ID.fullmatch(name):
        with suppress(GraphshotError):
            name = class_phrase(name)
    return name if len(name) <= 26 else f"{name[:25]}…"


def draw_neighbours(graph: Graph, node: str) -> bytes:
    figure = new_figure(8, 4.5)
    title = "Edge weights; pretraining classes in grey"
    draw_star(figure.add_axes((0, 0, 1, 0.9)), node, graph.neighbours(node), title)
    return to_png(figure)


def draw_star(axes: "Axes", centre: str, weights: Mapping[str, float], title: str) -> None:
    """One node on the left, linked to its neighbours. Heavier edges are wider and darker."""
    spokes = list(weights.items())[:MAX_SPOKES]
    heights = np.linspace(1, -1, len(spokes) + 2)[1:-1]
    strength = np.array([weight for _, weight in spokes]) / max([*weights.values(), 1e-12])
    _edges(axes, [[(0, 0), (1, height)] for height in heights], strength, widest=5)
    axes.text(-0.03, 0, node_label(centre), color=FOCUS, ha="right", va="center", parse_math=False)
    for (node, weight), height in zip(spokes, heights, strict=True):
        text = f"{weight:.2f}  {node_label(node)}"
        axes.text(1.03, height, text, color=_colour(node), va="center", parse_math=False)
    axes.set(xlim=(-1.1, 2.5), ylim=(-1, 1))
    _finish(axes, title)


def draw_graph(
    nodes: Sequence[str], panels: Mapping[str, np.ndarray], focus: Sequence[str]
) -> bytes:
    """The ``focus`` nodes and their strongest neighbours, in the same places in every panel."""
    centres = [nodes.index(node) for node in focus[:MAX_FOCUS]]
    each = 1 + max(1, min(4, 48 // len(centres) - 1))
    near = [np.argsort(-panel[centres])[:, :each].ravel() for panel in panels.values()]
    shown = np.unique(np.concatenate([centres, *near]))
    parts = [np.triu(panel[shown][:, shown], 1) for panel in panels.values()]
    angles = _ring(sum(parts, start=np.zeros(())))
    places = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    figure = new_figure(8 * len(panels), 8.3)
    for number, (title, part) in enumerate(zip(panels, parts, strict=True)):
        axes = figure.add_axes((number / len(panels), 0, 1 / len(panels), 0.96))
        ends = np.argwhere(part)
        _edges(axes, _chords(places[ends]), part[part > 0] / max(part.max(), 1e-12), widest=2.5)
        for row, place, angle in zip(shown, places, np.degrees(angles), strict=True):
            flipped = place[0] < 0
            axes.text(
                1.02 * place[0],
                1.02 * place[1],
                node_label(nodes[row]),
                color=FOCUS if row in centres else _colour(nodes[row]),
                size=9,
                rotation=angle + 180 * flipped,
                rotation_mode="anchor",
                ha="right" if flipped else "left",
                va="center",
                parse_math=False,
            )
        axes.set(xlim=(-1.8, 1.8), ylim=(-1.8, 1.8))
        _finish(axes, title)
    return to_png(figure)


def _ring(upper: np.ndarray) -> np.ndarray:
    """An angle for each node, with linked nodes side by side."""
    weights = upper + upper.T + 1e-4
    directions = np.linalg.eigh(np.diag(weights.sum(axis=1)) - weights)[1]
    around = np.arctan2(directions[:, 1], directions[:, min(2, len(weights) - 1)])
    return 2 * np.pi * around.argsort().argsort() / len(weights)


def _chords(ends: np.ndarray) -> np.ndarray:
    """Curves between pairs of points on the ring, bent inwards so that short ones show."""
    step = np.linspace(0, 1, 12)[:, None]
    start, end = ends[:, None, 0], ends[:, None, 1]
    return (1 - step) ** 2 * start + step * (1 - step) * 0.6 * (start + end) + step**2 * end


def _edges(axes: "Axes", lines: Sequence | np.ndarray, strength: np.ndarray, widest: float) -> None:
    from matplotlib.collections import LineCollection

    edges = LineCollection(list(lines), linewidths=0.4 + widest * strength, cmap=EDGE_COLOURS)
    edges.set(array=strength, clim=(0, 1))
    axes.add_collection(edges)


def _colour(node: str) -> str:
    return EXTRA if node.startswith(PRETRAINING) else CLASS


def _finish(axes: "Axes", title: str) -> None:
    axes.set_title(title, y=1, parse_math=False)
    axes.set_axis_off()
