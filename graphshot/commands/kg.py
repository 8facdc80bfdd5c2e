from typing import Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    Command,
    broker_option,
    columns,
    common_options,
    feature_set_options,
    show,
)


def graph_options(command: Command) -> Command:
    options = [
        click.option(
            "--kg",
            default="a-kg",
            show_default=True,
            metavar="NAME[+NAME…]",
            help="a-kg, v-kg, vn-kg, wordnet or a graph file.",
        ),
        click.option("--split", metavar="NAME|FILE", help="Build it as `train --split` would."),
        click.option("--shots", type=POSITIVE, help="Examples a class in V-KG.  [default: 5]"),
        click.option("--recipe", type=click.Choice(["default", "paper"]), default="default"),
        click.option("--classes", type=PATH, help="A CSV of class and description."),
        click.option("--text-vectors", type=PATH, help="Your own vectors for the class names."),
        click.option("--senses", type=PATH, help="WordNet senses for the class names."),
        feature_set_options,
        broker_option,
        common_options,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def kg() -> None:
    """Build and look at graphs over the classes."""


@kg.command()
@click.option("--out", type=PATH, help="A .npz or .graphml to write; a .csv for WordNet's senses.")
@graph_options
def build(as_json: bool, **options: Any) -> None:
    """Build a graph, and keep it in the store."""
    from graphshot.api.graphs import build_graph

    graph = build_graph(**options)
    result = {"graph": graph.name, "nodes": len(graph.nodes), "edges": graph.edges}
    written = f" Wrote {options['out']}." if options["out"] else ""
    show(result, as_json, "{graph}: {nodes:,} nodes, {edges:,} edges.".format(**result) + written)


@kg.command("show")
@click.option("--node", metavar="CLASS", help="One class.  [default: all]")
@click.option("--out", type=PATH, help="A .png to draw.")
@graph_options
def show_neighbours(as_json: bool, **options: Any) -> None:
    """List and draw a class's neighbours."""
    from graphshot.api.graphs import show_graph

    view = show_graph(**options)
    neighbours = [
        {"node": node, "neighbour": neighbour, "weight": weight}
        for node, linked in view.neighbours.items()
        for neighbour, weight in linked.items()
    ]
    parts = [
        "\n".join(
            [
                f"{node} ({view.senses[node]})" if node in view.senses else node,
                columns(
                    (f"  {weight:.3f}", name, view.senses.get(name, "").partition(":")[0])
                    for name, weight in linked.items()
                ),
            ]
        )
        for node, linked in view.neighbours.items()
    ]
    written = [f"Wrote {options['out']}."] if options["out"] else []
    result = {"graph": view.graph.name, "neighbours": neighbours, "senses": view.senses}
    show(result, as_json, "\n\n".join(parts + written))
