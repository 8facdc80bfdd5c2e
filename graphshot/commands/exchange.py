from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from graphshot.commands.shared import PATH, common_options, feature_set_options, show
from graphshot.errors import GraphshotError


@click.command()
@click.option("--out", type=PATH, required=True, metavar="FILE.npz|FILE.parquet|DIR|FILE.onnx")
@feature_set_options
@click.option("--model", type=PATH, help="Export this classifier to an .onnx file instead.")
@common_options
def export(as_json: bool, model: Path | None, **options: Any) -> None:
    """Write a feature set's vectors for other tools, or a classifier as one ONNX file."""
    import graphshot

    if model:
        out = _export_model(model, options.pop("out"), options)
        show({"model": model, "out": out}, as_json, f"Wrote {model} to {out}")
        return
    result = graphshot.export_features(**options)
    show(result, as_json, f"Wrote {result.items:,} items of {result.feature_set} to {result.out}")


def _export_model(model: Path, out: Path, others: Iterable[str]) -> Path:
    source = click.get_current_context().get_parameter_source
    for name in others:
        if source(name) is click.core.ParameterSource.COMMANDLINE:
            raise GraphshotError(f"--{name} does not apply to `export --model`. Leave it out.")
    if out.suffix.lower() != ".onnx":
        raise GraphshotError("A classifier is exported as ONNX. Pass --out FILE.onnx.")
    from graphshot.api.portable import export_model

    return export_model(model, out)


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
