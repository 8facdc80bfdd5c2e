"""CSV files that spreadsheets open safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that could start a formula gets an apostrophe."""
    text = io.StringIO()
    # Quoting all text keeps it in one cell where the spreadsheet splits on semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def original_text(cell: str) -> str:
    """Undo the apostrophe that :func:`to_csv` adds."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
