from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from graphshot.commands.shared import (
    PATH,
    POSITIVE,
    columns,
    common_options,
    feature_set_options,
    show,
)


@click.command()
@click.argument("words", nargs=-1)
@click.option("--like", type=PATH, metavar="FILE", help="Search by example, in place of words.")
@click.option("--top", type=POSITIVE, default=10, show_default=True, help="Results to list.")
@feature_set_options
@common_options
def search(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find files, and moments inside videos, by words or by example."""
    import graphshot

    found = graphshot.search(" ".join(words), **options)
    results = [{k: v for k, v in asdict(one).items() if v is not None} for one in found.results]
    rows = [
        (
            f"{one.score:6.3f}",
            Path(found.root, one.path),
            "" if one.end is None else f"{one.start:.1f} to {one.end:.1f} s",
        )
        for one in found.results
    ]
    show({"root": found.root, "results": results}, as_json, columns(rows))
