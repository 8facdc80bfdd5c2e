"""Reading the lists and CSVs that people bring."""

import csv
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from graphshot.errors import GraphshotError


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with accents composed so that names compare equal."""
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise GraphshotError(f"{path} is not UTF-8 text. Save it as UTF-8 and retry.") from None
    except OSError as error:
        raise GraphshotError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, stripped."""
    return [text for line in read_text(path).splitlines() if (text := line.strip())]


def read_table(path: Path, required: Collection[str]) -> list[dict[str, str]]:
    """The rows of a CSV by lower-case column name, below the header that has ``required``."""
    lines = read_text(path).split("\n")
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = _names(
                next(csv.reader([line[:4096]], delimiter=delimiter, skipinitialspace=True), [])
            )
            if set(required) <= set(header):
                rows = _rows(path, lines, number + 1, delimiter)
                return [_record(path, header, r) for r in rows if any(r) and _names(r) != header]
    raise GraphshotError(f"{path} needs a header row with the columns: {', '.join(required)}.")


def _rows(path: Path, lines: list[str], first: int, delimiter: str) -> Iterator[list[str]]:
    body = (line.rstrip(" ") + "\n" for line in lines[first:])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise GraphshotError(
            f"{path}, line {first + reader.line_num}: {error}. Check the quotes there and above."
        ) from None


def _names(row: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in row]


def _record(path: Path, header: list[str], row: list[str]) -> dict[str, str]:
    if any(row[len(header) :]):
        raise GraphshotError(
            f"{path} has a row with more cells than the header: {row}. "
            "Put quotes around a cell that contains the separator."
        )
    return dict(zip(header, row + [""] * len(header), strict=False))
