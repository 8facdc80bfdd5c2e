"""Tables of results, and their Markdown, CSV and LaTeX forms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graphshot.pipeline.atomic import write_together
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.results import Score

HEADINGS = ("", "Paper", "Ours (95% interval)", "Note")
LATEX = {c: rf"\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "λ": r"$\lambda$",
}


@dataclass(frozen=True)
class Row:
    """A published figure, ours, or both. Where ours was skipped, the note says why."""

    label: str
    paper: float | None
    ours: Score | None = None
    note: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    protocol: str
    rows: list[Row]


def cells(table: Table) -> list[tuple[str, ...]]:
    """The headings, then the rows as text, without the columns that no row fills."""
    rows = [(row.label, f"{row.paper or ''}", f"{row.ours or ''}", row.note) for row in table.rows]
    columns = [column for column in zip(HEADINGS, *rows, strict=True) if any(column[1:])]
    return [*zip(*columns, strict=True)]


def table_files(stem: str, tables: Sequence[Table]) -> dict[str, bytes]:
    """The tables in each form, by file name."""
    return {
        f"{stem}.md": "\n".join(map(_markdown, tables)).encode(),
        f"{stem}.csv": _csv(tables),
        f"{stem}.tex": "\n".join(map(_latex, tables)).encode(),
    }


def write_tables(tables: Sequence[Table], stem: Path) -> None:
    """Write ``stem`` with the suffixes .md, .csv and .tex."""
    write_together({stem.parent / n: data for n, data in table_files(stem.name, tables).items()})


def _csv(tables: Sequence[Table]) -> bytes:
    lines: list[list[object]] = [["table", "row", "paper", "ours", "low", "high", "note"]]
    for table in tables:
        for row in table.rows:
            ours = (row.ours.mean, row.ours.low, row.ours.high) if row.ours else [None] * 3
            figures = ["" if figure is None else round(figure, 2) for figure in (row.paper, *ours)]
            lines.append([table.title, row.label, *figures, row.note])
    return to_csv(lines)


def _markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&]", r"\\\g<0>", " ".join(text.split()))

    headings, *rows = ([*map(escape, row)] for row in cells(table))
    lines = [f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)]
    return "\n".join([f"## {escape(table.title)}", "", escape(table.protocol), "", *lines, ""])


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(LATEX))

    text = cells(table)
    headings, *rows = (" & ".join(map(escape, row)) + r" \\" for row in text)
    lines = [
        r"\begin{table}",
        rf"\caption{{{escape(table.title)}. {escape(table.protocol)}}}",
        rf"\begin{{tabular}}{{{'l' * len(text[0])}}}",
        *(r"\hline", headings, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])
