from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    columns,
    common_options,
    device_option,
    finish,
    show,
)

if TYPE_CHECKING:
    from graphshot.api.answers import Answers

precision_option = click.option(
    "--precision",
    type=click.Choice(["auto", "float32"]),
    default="auto",
    help="auto uses 16-bit floats where they agree with float32.",
)


@click.command()
@click.argument("paths", type=PATH, nargs=-1, required=True)
@click.option("--model", type=PATH, help="The folder that train wrote.")
@click.option("--labels", metavar='"a,b,c"', help="Choose among these names, with no training.")
@click.option("--support", type=PATH, help="For a GNN: your own examples, a folder a class.")
@click.option("--top", type=POSITIVE, default=3, show_default=True, help="Labels for each file.")
@click.option("--timeline", is_flag=True, help="Cut each video into labelled segments.")
@click.option("--threshold", type=float, help="The least score of a label or segment, from 0 to 1.")
@click.option("--scores", type=PATH, help="Write each class's score over time to this CSV file.")
@click.option("--subtitles", type=PATH, help="Write each timeline as subtitles into this folder.")
@click.option("--csv", "csv_path", type=PATH, help="Write the answers to this file.")
@click.option(
    "--sort-into", type=PATH, help="Copy each file, or cut each segment, into a folder a class."
)
@click.option("--backbone", help="With --labels: one that reads text, such as siglip2 or xclip.")
@click.option("--weights", type=PATH, help="The checkpoint that the features came from.")
@device_option
@precision_option
@common_options
def predict(csv_path: Path | None, as_json: bool, store: str, **options: Any) -> None:
    """Label videos and images, or folders of them."""
    import graphshot

    if options["timeline"] and _was_typed("top") and not as_json:
        raise click.UsageError("A segment has one label. Leave out --top, or add --json.")
    if csv_path:
        csv_path.parent.mkdir(parents=True, exist_ok=True)
    result = graphshot.predict(**options, store=typed_store(store))
    if csv_path:
        csv_path.write_bytes(result.to_csv())
        text = f"Wrote the answers for {len(result.predictions):,} files to {csv_path}"
    else:
        text = describe_answers(result)
    show(result, as_json, text)
    finish(result.failed)


def typed_store(store: str) -> str | None:
    """A store that was typed must exist. The usual one is used only if it does."""
    return store if _was_typed("store") else None


def _was_typed(option: str) -> bool:
    source = click.get_current_context().get_parameter_source(option)
    return source is click.core.ParameterSource.COMMANDLINE


def describe_answers(answers: "Answers") -> str:
    segments = []
    if answers.has_timelines:
        for p in answers.predictions:
            segments += [
                (p.path, f"{s.start:8.2f} to {s.end:8.2f} s", s.label, f"{s.score:.2f}")
                for s in p.segments
            ] or [(p.path, "", p.answer, "")]
    files = (
        (p.path, p.answer, ", ".join(f"{x.label} {x.score:.2f}" for x in p.labels))
        for p in answers.predictions
    )
    return columns(segments or files)
