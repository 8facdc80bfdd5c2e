"""From class names as people spell them on disk to words that a text encoder can read."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.kg.synsets import lemma
from graphshot.pipeline.lists import (
    WORKBOOKS,
    column_name,
    find_table,
    read_lines,
    read_rows,
    warn_of_unused,
)

WORDNET_ID = re.compile(r"n\d{8}")
# "03-ride bike" and "7. run" are numbered; "100 metres" and "3d printing" are not.
LEADING_INDEX = re.compile(r"^(\d+\s*[-_.):]+|0\d*\s)\s*(?=[^\d\s])")
WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_a-z]")
NAMES = (
    *("class_name", "class_names", "classname", "class", "classes", "name", "names"),
    *("label_name", "label", "labels", "category", "categories"),
)
DESCRIPTIONS = ("description", "descriptions", "class_description", "definition", "prompt")


def class_phrase(name: str) -> str:
    """Lower-case words for ``ApplyEyeMakeup``, ``brush_hair``, ``03-ride bike``, ``n01532829``."""
    text = unicodedata.normalize("NFC", name).strip()
    text = _split_camel_case(lemma(text) if WORDNET_ID.fullmatch(text) else _uncoded(text))
    phrase = " ".join(re.sub(r"[-_./\\]", " ", text).lower().split())
    if not WORD.search(phrase):
        raise GraphshotError(
            f"Class {name!r} has no usable word in its name. Rename it, or describe it with "
            "--classes FILE (a CSV with the columns class and description)."
        )
    return phrase


def _uncoded(name: str) -> str:
    """Without its number in a list, or in words if it is the id of a noun in WordNet."""
    with suppress(GraphshotError):
        if WORDNET_ID.fullmatch(name):
            return lemma(name)
    return LEADING_INDEX.sub("", name)


def _split_camel_case(text: str) -> str:
    padded = f" {text} "
    return "".join(
        f" {letter}"
        if letter.isupper() and (before.islower() or (before.isalnum() and after.islower()))
        else letter
        for before, letter, after in zip(padded, text, padded[2:], strict=False)
    )


def spelling(name: str) -> str:
    """What the ways to write one class share: ``Brush hair``, ``brush_hair`` and ``BrushHair``."""
    if name.isdecimal():
        return name.lstrip("0")  # Spreadsheets drop the zeros of 007.
    # "A" and "a" may well be two classes, and so may "B-" and "B", or "1-2" and "12".
    return (
        re.sub(r"(?<=\w)[\s_-]+(?=[^\W\d])|[\s_]+(?=\d)", "", name.casefold()) if name[1:] else name
    )


def as_spelled(listed: Mapping[str, str], labels: Iterable[str]) -> dict[str, str]:
    """A listed ``ride bike`` means ``03-ride bike``, and ``house finch`` means ``n01532829``."""
    plain = {spelling(_uncoded(one)): one for one in labels if listed and one not in listed}
    return {plain.pop(spelling(name), name): description for name, description in listed.items()}


def read_classes(path: Path) -> dict[str, str]:
    """Each class's description, or "", from a list of names or from a table with a header."""
    classes: dict[str, str] = {}
    for entry in _entries(path):
        name, description = (text.replace("\N{NO-BREAK SPACE}", " ") for text in entry)
        if name.startswith("```"):  # Descriptions are often pasted from a chat, with their fence.
            continue
        if not name:
            raise GraphshotError(f"{path} has the description {description!r} but not its class.")
        if classes.setdefault(name, description) != description:
            raise GraphshotError(f"{path} describes class {name!r} twice. Keep one row.")
    if not classes:
        raise GraphshotError(f"{path} lists no class. Write one class name on each line.")
    return classes


def _entries(path: Path) -> list[tuple[str, str]]:
    """A header has a description column too, or is the first row: "label" may be a class."""
    table = find_table(path, lambda row: bool(_column(row, NAMES) and _column(row, DESCRIPTIONS)))
    if not table:
        rows = read_rows(path)
        if not rows or not _column([column_name(cell) for cell in rows[0][1]], NAMES):
            return _bare_names(path, [list(filter(None, cells)) for _, cells in rows])
        table = find_table(path, lambda row: bool(_column(row, NAMES)))
    assert table
    names = [column_name(cell) for cell in table.header]
    name, description = _column(names, NAMES), _column(names, DESCRIPTIONS)
    warn_of_unused(path, table, (name, description))
    records = (dict(zip(names, cells, strict=True)) for _, cells in table.rows)
    return [(record[name], record[description] if description else "") for record in records]


def _column(names: list[str], choices: tuple[str, ...]) -> str:
    return next((name for name in choices if name in names), "")


def _bare_names(path: Path, rows: list[list[str]]) -> list[tuple[str, str]]:
    if all(len(cells) == 1 for cells in rows):
        return [(cells[0], "") for cells in rows]
    if path.suffix.lower() in (".csv", ".tsv", *WORKBOOKS):
        raise GraphshotError(f"{path} has several columns. Head them class and description.")
    return [(line, "") for line in read_lines(path)]  # Such as "tench, Tinca tinca".
