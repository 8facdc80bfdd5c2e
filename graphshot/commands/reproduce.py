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

    tables = getattr(graphshot, f"reproduce_{paper}")(**options)
    show({"tables": tables}, as_json, "\n\n".join(map(_layout, tables)))


def _layout(table: Any) -> str:
    rows = [
        (
            row.label,
            "" if row.paper is None else f"{row.paper:.2f}",
            f"{row.ours.mean:.2f} ± {row.ours.ci95:.2f}" if row.ours else "skipped",
            row.note,
        )
        for row in table.rows
    ]
    return "\n".join([table.title, table.protocol, columns([("", "Paper", "Ours", ""), *rows])])
