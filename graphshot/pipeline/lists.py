"""Reading the lists and tables that people bring: text, CSV, workbooks and JSON records."""

import csv
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from graphshot.errors import GraphshotError
from graphshot.pipeline.spreadsheet import original_text

log = logging.getLogger(__name__)
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
RECORDS = (".json", ".jsonl", ".ndjson")
HEADER_WITHIN = 200
INVISIBLE = re.compile("[\ufeff\u200b\u2060]")
Rows = list[tuple[int, list[str]]]
"""Each row's line number and cells."""


class Table(NamedTuple):
    header: list[str]
    rows: Rows
    """Without blank rows. Each is as wide as the header."""


def read_text(path: Path) -> str:
    """Text in an encoding that Excel writes, with accents composed so that names compare equal."""
    from charset_normalizer import from_path

    try:
        readings = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    except OSError as error:
        raise GraphshotError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    # Nearly all bytes are valid cp1252, so it comes last.
    text = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if text is None or "\0" in str(text):
        raise GraphshotError(f"{path} is not text that graphshot can read. Save it as CSV UTF-8.")
    return _tidy(re.sub("\r+\n?", "\n", str(text)))


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, stripped."""
    return [text for line in read_text(path).splitlines() if (text := line.strip())]


def read_json(path: Path) -> Any:
    """A JSON document, or the list of the documents on each line."""
    text = read_text(path)
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise GraphshotError(f"{path} is not valid JSON ({error}). Export it again.") from None


def column_name(text: str) -> str:
    """``group_id`` for ``Group ID``, ``groupId`` and ``group-id``."""
    return "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def read_table(
    path: Path, required: Collection[str], optional: Collection[str] | None = None
) -> list[dict[str, str]]:
    """The rows by ``column_name``. With ``optional``, any other column gets a warning."""
    table = find_table(path, lambda names: set(required) <= set(names))
    if not table:
        raise GraphshotError(f"{path} needs a header row with the columns: {', '.join(required)}.")
    names = [column_name(cell) for cell in table.header]
    if optional is not None:
        warn_of_unused(path, table, {*required, *optional})
    return [dict(zip(names, cells, strict=True)) for _, cells in table.rows]


def warn_of_unused(path: Path, table: Table, used: Collection[str]) -> None:
    if unused := [cell for cell in table.header if cell and column_name(cell) not in used]:
        log.warning("These columns of %s are not used: %s", path, ", ".join(unused))


def find_table(path: Path, fit: Callable[[list[str]], float]) -> Table | None:
    """The table under the row whose column names ``fit`` rates highest, if above zero."""
    best, found = 0.0, None
    for top, read in _layouts(path):
        for number, cells in top:
            # Of equal headers the first wins, split by the separator that gives most columns.
            rating = fit([column_name(cell) for cell in cells])
            if rating and (rating := rating + (len(cells) / 1e6 - number) / 1e6 + 1e-3) > best:
                best, found = rating, (number, cells, read)
    if not found:
        return None
    number, header, read = found
    return _table(path, header, read(number))


def read_rows(path: Path) -> Rows:
    """A table that has no header, split by the separator that most of its first rows hold."""
    _, read = max(_layouts(path), key=lambda layout: sum(len(row) > 1 for _, row in layout[0]))
    return [(number, cells) for number, cells in read(0) if any(cells)]


def _layouts(path: Path) -> Iterator[tuple[Rows, Callable[[int], Rows]]]:
    """For each sheet or separator, the first rows and a reader of the rows after a line."""
    if path.suffix.lower() in (*WORKBOOKS, *RECORDS):
        for sheet in _sheets(path):
            rows = [(n, [_cell(value) for value in row]) for n, row in enumerate(sheet, 1)]
            yield rows[:HEADER_WITHIN], lambda after, rows=rows: rows[after:]  # type: ignore[misc]
        return
    lines = [line.rstrip(" ") + "\n" for line in read_text(path).split("\n")]
    for separator in "\t;,|":
        top = [
            (n, [_cell(cell) for cell in row])
            for n, line in enumerate(lines[:HEADER_WITHIN], 1)
            for row in csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
        ]
        yield top, lambda after, by=separator: _split(path, lines, after, by)  # type: ignore[misc]


def _sheets(path: Path) -> list[list[list[Any]]]:
    if path.suffix.lower() in RECORDS:
        records = read_json(path)
        if not isinstance(records, list) or not all(isinstance(one, dict) for one in records):
            return [[]]
        keys = list(dict.fromkeys(key for record in records for key in record))
        return [[keys, *([record.get(key) for key in keys] for record in records)]]
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            merges = path.suffix.lower() != ".ods"
            sheets = [
                _unmerged(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
                for name in book.sheet_names
            ]
    except (OSError, CalamineError) as error:
        raise GraphshotError(f"Cannot read {path} ({error}). Check the path and format.") from None
    if sum(map(bool, sheets)) > 1:
        log.warning("%s has several sheets. Only the first with a fitting header is read", path)
    return sheets or [[]]


def _unmerged(sheet: Any, merges: bool) -> list[list[Any]]:
    """A cell that is merged down several rows belongs to each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _split(path: Path, lines: list[str], after: int, separator: str) -> Rows:
    reader = csv.reader(lines[after:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(after + reader.line_num, [_cell(cell) for cell in row]) for row in reader]
    except csv.Error as error:
        raise GraphshotError(
            f"{path}, line {after + reader.line_num}: {error}. Check the quotes there and above."
        ) from None


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ";".join(map(_cell, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else original_text(_tidy(str(value)).strip())


def _tidy(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", INVISIBLE.sub("", text))


def _table(path: Path, header: list[str], rows: Rows) -> Table:
    width, kept = len(header), []
    for number, cells in rows:
        if any(cells[width:]):
            raise GraphshotError(
                f"{path}, line {number} has more cells than the header: {cells}. "
                "Put quotes around a cell that contains the separator."
            )
        if any(cells) and cells != header:
            kept.append((number, (cells + [""] * width)[:width]))
    return Table(header, kept)
