"""The paper's figures 3 to 5, for a trained network."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphshot.kg.picture import draw_graph, draw_star, new_figure, node_label, to_png
from graphshot.trainer.papers.transfer.connectivity import gcn_connectivity, linear_connectivity

if TYPE_CHECKING:
    from graphshot.trainer.papers.transfer.algorithm import AdaptiveGcn
    from graphshot.trainer.papers.transfer.experiment import Run

MAX_BARS, FOCUS_CLASSES, SPOKES = 32, 6, 6
MAX_CONNECTIVITY_NODES = 1_500
"""Each spoke of figure 5 runs the network again, which on a larger graph outlasts training."""


def draw_updates(run: "Run", network: "AdaptiveGcn") -> dict[str, bytes]:
    """Figures 4 and 5 by file name, for the test classes whose edges changed most."""
    problem = network.problem
    nodes, test = problem.graph.nodes, slice(problem.known, None)
    before, after = network.history[0][problem.lead], network.history[-1][problem.lead]
    changed = np.argsort(-np.abs(after[test] - before[test]).sum(axis=1), kind="stable")
    focus = [nodes[test][label] for label in changed[:FOCUS_CLASSES]]
    panels = {"Input graph": before, f"After {len(network.history) - 1} updates": after}
    figures = {"graph-updates.png": draw_graph(nodes, panels, focus)}
    if len(nodes) <= MAX_CONNECTIVITY_NODES:
        label = next(label for label in changed if label in run.labels)
        mean = run.learner.vectors[run.rows[run.labels == label]].mean(axis=0)
        feature = run.learner.in_space_of(network, mean)
        figures["connectivity.png"] = draw_connectivity(network, label, feature)
    return figures


def draw_class_accuracy(classes: Sequence[str], percent: Mapping[str, np.ndarray]) -> bytes:
    """Figure 3. Of many classes, it shows those that the first method finds hardest."""
    first = next(iter(percent.values()))
    tested = np.flatnonzero(~np.isnan(first))
    shown = np.sort(tested[np.argsort(first[tested])[:MAX_BARS]])
    height = 1.1 + 0.3 * len(shown)
    figure = new_figure(8, height)
    axes = figure.add_axes((0.28, 0.5 / height, 0.68, 1 - 0.9 / height))
    step = 0.8 / len(percent)
    for number, (method, values) in enumerate(percent.items()):
        axes.barh(np.arange(len(shown)) + step * number, values[shown], step, label=method)
    names = [node_label(classes[row]) for row in shown]
    axes.set_yticks(np.arange(len(shown)) + 0.4 - step / 2, names, parse_math=False)
    part = f" of the {len(shown)} hardest classes" if len(shown) < len(tested) else ""
    axes.set(xlim=(0, 100), ylim=(len(shown), -0.5), xlabel=f"Accuracy{part} (%)")
    figure.legend(loc="upper center", ncols=len(percent), frameon=False)
    return to_png(figure)


def draw_connectivity(network: "AdaptiveGcn", label: int, feature: np.ndarray) -> bytes:
    """Figure 5, for one test class and a feature of it. Weights are shares of those shown."""
    nodes, node = network.problem.graph.nodes, network.problem.known + label
    figure = new_figure(13, 6)
    stages = {"input graph": network.history[0], "updated graph": network.history[-1]}
    for column, (stage, graphs) in enumerate(stages.items()):
        reach = linear_connectivity(graphs[network.problem.lead], node, network.layers)
        near = [other for other in np.argsort(-reach)[: SPOKES + 1] if other != node][:SPOKES]
        kinds = {
            "GCN-based": gcn_connectivity(network, graphs, label, feature, near),
            "Linear": reach[near],
        }
        for row, (kind, values) in enumerate(kinds.items()):
            shares = values / max(values.sum(), 1e-12)
            weights = {nodes[near[rank]]: shares[rank] for rank in np.argsort(-shares)}
            axes = figure.add_axes((column / 2, row / 2, 0.5, 0.43))
            draw_star(axes, nodes[node], weights, f"{kind} connectivity, {stage}")
    return to_png(figure)
