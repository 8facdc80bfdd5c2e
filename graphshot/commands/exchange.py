from typing import Any

import click

from graphshot.commands.shared import PATH, common_options, feature_set_options, show


@click.command()
@click.option("--out", type=PATH, required=True, metavar="FILE.npz|FILE.parquet|DIR")
@feature_set_options
@common_options
def export(as_json: bool, **options: Any) -> None:
    """Write pooled vectors to a file, or each video's clip vectors to a folder."""
    import graphshot

    result = graphshot.export_features(**options)
    show(result, as_json, f"Wrote {result.items:,} items of {result.feature_set} to {result.out}")


@click.command("import")
@click.argument("path", type=PATH, metavar="FILE.npz|DIR")
@click.option("--dataset", default="folder", show_default=True)
@click.option("--backbone", help="The backbone that made the features.")
@click.option("--name", help="A name for the feature set.")
@common_options
def import_(as_json: bool, **options: Any) -> None:
    """Store features that were made elsewhere."""
    import graphshot

    result = graphshot.import_features(**options)
    summary = {"feature_set": result.name, "items": result.items, "classes": result.classes}
    show(summary, as_json, f"{result.name}: {result.items:,} items in {result.classes} classes")
