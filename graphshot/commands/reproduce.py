from typing import Any

import click

from graphshot.commands.shared import PATH, POSITIVE, columns, common_options, device_option, show


@click.command()
@click.argument("paper", type=click.Choice(["ghosh", "shen"]))
@click.option("--root", type=PATH, help="The citation networks (ghosh) or Mini-ImageNet (shen).")
@click.option("--out", type=PATH, default="reproduction", show_default=True, help="For results.")
@click.option("--seeds", type=POSITIVE, help="Runs to average.")
@device_option
@common_options
def reproduce(paper: str, as_json: bool, **options: Any) -> None:
    """Rerun a paper's tables, and print ours beside theirs. A rerun resumes."""
    import graphshot
    from graphshot.trainer.papers.tables import cells

    tables = getattr(graphshot, f"reproduce_{paper}")(**options)
    parts = [f"{table.title}\n{table.protocol}\n{columns(cells(table))}" for table in tables]
    saved = f"Markdown, CSV and LaTeX: {options['out'] / paper}.md, .csv and .tex"
    show({"tables": tables}, as_json, "\n\n".join([*parts, saved]))
