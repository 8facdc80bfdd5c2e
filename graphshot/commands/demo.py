import shlex
from pathlib import Path

import click
from click.core import ParameterSource

from graphshot.commands.predict import describe_answers
from graphshot.commands.shared import PATH, common_options, describe_scores, show
from graphshot.commands.train import summarise


@click.command()
@click.option("--out", type=PATH, default="demo", show_default=True, help="The folder to write.")
@common_options
@click.pass_context
def demo(context: click.Context, out: Path, store: str, as_json: bool) -> None:
    """Draw a few labelled clips, and run the whole chain on them with X-CLIP."""
    import graphshot

    # The demo's features stay out of the user's usual store.
    chosen = context.get_parameter_source("store") is ParameterSource.COMMANDLINE
    store = store if chosen else str(out / "features.zarr")
    result = graphshot.demo(out, store=store)
    label = ["graphshot", "label", str(out / "clips"), "--store", store]
    parts = [
        "Half of the classes, from two clips each, through the V-KG graph:",
        describe_scores(result.graph_training.results),
        "\nAll the classes, from their names and clips:",
        describe_scores(result.training.results),
        "\nNew clips:",
        describe_answers(result.answers),
        f"\nReport: {result.training.report}",
        f"To label the clips in your browser: {shlex.join(label)}",
    ]
    summary = summarise(result.training) | vars(result.answers)
    show(summary | {"graph": summarise(result.graph_training)}, as_json, "\n".join(parts))
