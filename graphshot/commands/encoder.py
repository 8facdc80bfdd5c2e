from typing import Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    describe_protocol,
    describe_scores,
    device_option,
    finish,
    show,
)


@click.command("train-encoder")
@click.option("--dataset", default="folder", show_default=True, help="folder or mini-imagenet.")
@click.option("--root", type=PATH, help="The images.  [default: data/<dataset>]")
@click.option("--out", type=PATH, default="conv4.safetensors", show_default=True)
@click.option("--epochs", type=POSITIVE, help="Passes over the training images.  [default: 30]")
@click.option("--end-to-end", is_flag=True, help="Train with the GNN, as the paper does.")
@click.option("--ways", type=click.IntRange(min=2), help="Classes an episode.  [default: 5]")
@click.option("--shots", type=POSITIVE, help="Examples a class.  [default: 1]")
@click.option("--episodes", type=POSITIVE, help="Episodes to evaluate on.  [default: 10000]")
@click.option("--graph-loss", metavar="FORM", help="distance (default), similarity or none.")
@click.option("--alpha", type=float, help="The class loss's share of the loss.  [default: 0.1]")
@click.option("--senses", type=PATH, help="WordNet senses for the class names.")
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def train_encoder(as_json: bool, **options: Any) -> None:
    """Train the small Conv4 image encoder. A rerun resumes."""
    import graphshot

    result = graphshot.train_encoder(**{k: v for k, v in options.items() if v is not None})
    usage = f"Use it with: graphshot extract --backbone conv4 --weights {result.weights}"
    parts = [describe_protocol(result.protocol), describe_scores(result.results), usage]
    show(result, as_json, "\n\n".join(parts))
    finish(result.failed)
