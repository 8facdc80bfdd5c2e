from typing import TYPE_CHECKING, Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    broker_option,
    common_options,
    describe_protocol,
    describe_scores,
    device_option,
    feature_set_options,
    show,
)

if TYPE_CHECKING:
    from graphshot.api.train import Training

METHODS = ["auto", "adaptive-gcn", "gcn", "gnn", "class-mean", "ridge"]


@click.command()
@click.option("--out", type=PATH, default="model", show_default=True, help="The folder to write.")
@click.option("--classes", type=PATH, help="Class names, with optional descriptions.")
@click.option("--labels", type=PATH, help="A CSV of path, label and optional group.")
@click.option("--unlabelled", is_flag=True, help="Learn from the unlabelled files too.")
@click.option("--kg", metavar="NAME[+NAME…]", help="a-kg, v-kg, vn-kg, wordnet or a graph file.")
@click.option("--few-shot/--zero-shot", default=None, help="Test classes have examples, or none.")
@click.option("--shots", type=POSITIVE, help="Examples a class.  [default: 5; 1 for the GNN]")
@click.option("--ways", type=click.IntRange(min=2), help="Classes an episode.")
@click.option("--episodes", type=POSITIVE, help="Episodes to evaluate on.")
@click.option("--method", type=click.Choice(METHODS), help="[default: the paper's, with --kg]")
@click.option("--recipe", type=click.Choice(["default", "paper"]), default="default")
@click.option("--graph-loss", metavar="FORM", help="The GNN's graph loss.")
@click.option("--split", metavar="NAME|FILE", help="Which classes are test classes.")
@click.option("--seeds", type=POSITIVE, help="Runs to average.")
@click.option("--text-vectors", type=PATH, help="Your own vectors for the class names.")
@click.option("--senses", type=PATH, help="WordNet senses for the class names.")
@click.option("--root", type=PATH, help="The folder of a citation network.")
@feature_set_options
@device_option
@broker_option
@common_options
def train(as_json: bool, **options: Any) -> None:
    """Train a classifier on stored features, and estimate its accuracy."""
    import graphshot

    result = graphshot.train(**options)
    protocol = describe_protocol(result.protocol)
    saved = f"Saved {result.method} to {result.model}. " if result.model else ""
    parts = [
        protocol,
        describe_scores(result.results),
        "\n".join(result.notes),
        f"{saved}Report: {result.report}",
    ]
    if as_json:
        click.echo(protocol, err=True)
    show(summarise(result), as_json, "\n\n".join(filter(None, parts)))


def summarise(training: "Training") -> dict[str, Any]:
    return {key: value for key, value in vars(training).items() if key != "classifier"}
