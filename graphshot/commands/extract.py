from typing import Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    NumberOr,
    broker_option,
    common_options,
    device_option,
    finish,
    show,
)


@click.command()
@click.option("--root", type=PATH, help="The folder to read.  [default: data/<dataset>]")
@click.option(
    "--dataset",
    type=click.Choice(["folder", "ucf101", "hmdb51", "kinetics400", "mini-imagenet"], False),
    default="folder",
    show_default=True,
)
@click.option("--download", is_flag=True, help="Fetch the benchmark first. A rerun resumes.")
@click.option(
    "--backbone",
    metavar="NAME[+NAME…]",
    help="i3d, i3d-r50, xclip, siglip, dinov2, conv4 or timm:NAME. "
    "By default, those of the folder's feature set, or those that suit the data.",
)
@click.option("--weights", type=PATH, help="A checkpoint for i3d, i3d-r50 or conv4.")
@click.option(
    "--clips",
    type=NumberOr(POSITIVE, "all"),
    help="Clips spread over each video; 1 is the centre.  [default: all]",
)
@click.option("--clip-frames", type=POSITIVE, help="Frames in a clip.  [default: 64]")
@click.option("--stride", type=POSITIVE, help="Slide a window by this many frames.")
@click.option(
    "--fps",
    type=NumberOr(click.FloatRange(min=0, min_open=True), "native"),
    help="Frames sampled a second.  [default: 25]",
)
@click.option(
    "--precision",
    type=click.Choice(["auto", "float32", "int8"]),
    default="auto",
    show_default=True,
    help="auto uses 16-bit floats where the device has them.",
)
@device_option
@click.option("--name", help="A name for the feature set.")
@click.option("--retry-failed", is_flag=True, help="Try the files that failed before again.")
@click.option("--prune", is_flag=True, help="Delete the vectors of files that have left.")
@broker_option
@common_options
def extract(as_json: bool, **options: Any) -> None:
    """Store a feature vector for each video or image in a folder."""
    import graphshot

    result = graphshot.extract(**options)
    summary = (
        f"{result.feature_set or 'Nothing was stored'}: {result.items:,} items "
        f"({result.extracted:,} extracted, {result.reused:,} reused, {len(result.failed):,} failed)"
        f" in {result.seconds:.1f} s"
    )
    if result.clips:
        summary += f"; {result.clips / result.seconds:.1f} clips a second on {result.device}"
    if result.kept:
        summary += f"\nKept the vectors of {result.kept:,} absent files; --prune deletes them"
    if result.pruned:
        summary += f"\nPruned the vectors of {result.pruned:,} absent files"
    show(result, as_json, summary)
    finish(result.failed)
