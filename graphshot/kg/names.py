"""From class names as people spell them on disk to words that a text encoder can read."""

import re
import unicodedata
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.lists import read_lines, read_table

WORDNET_ID = re.compile(r"n\d{8}")
# "03-ride bike" and "7. run" are numbered; "100 metres" and "3d printing" are not.
LEADING_INDEX = re.compile(r"^(\d+\s*[-_.):]+|0\d*\s)\s*(?=[^\d\s])")
WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_a-z]")
NAME_COLUMNS = ("class", "name", "label", "class_name")


def class_phrase(name: str) -> str:
    """Lower-case words for ``ApplyEyeMakeup``, ``brush_hair``, ``03-ride bike``, ``n01532829``."""
    text = unicodedata.normalize("NFC", name).strip()
    if WORDNET_ID.fullmatch(text):
        from graphshot.kg.wordnet import lemma

        text = lemma(text)
    text = _split_camel_case(LEADING_INDEX.sub("", text))
    phrase = " ".join(re.sub(r"[-_./\\]", " ", text).lower().split())
    if not WORD.search(phrase):
        raise GraphshotError(
            f"Class {name!r} has no usable word in its name. Rename it, or describe it with "
            "--classes FILE (a CSV with the columns class and description)."
        )
    return phrase


def _split_camel_case(text: str) -> str:
    padded = f" {text} "
    return "".join(
        f" {letter}"
        if letter.isupper() and (before.islower() or (before.isalnum() and after.islower()))
        else letter
        for before, letter, after in zip(padded, text, padded[2:], strict=False)
    )


def read_classes(path: Path) -> dict[str, str]:
    """Each class's description, or "", from a list of names or from a CSV with a header."""
    lines = read_lines(path)
    if column := _name_column(lines):
        entries = [(row[column], row.get("description", "")) for row in read_table(path, [column])]
    else:
        entries = [(line, "") for line in lines]
    classes: dict[str, str] = {}
    for name, description in entries:
        name = name.replace("\N{NO-BREAK SPACE}", " ")
        if name.startswith("```"):  # Descriptions are often pasted from a chat, with their fence.
            continue
        if not name:
            raise GraphshotError(f"{path} has the description {description!r} but not its class.")
        if classes.setdefault(name, description) != description:
            raise GraphshotError(f"{path} describes class {name!r} twice. Keep one row.")
    if not classes:
        raise GraphshotError(f"{path} lists no class. Write one class name on each line.")
    return classes


def _name_column(lines: list[str]) -> str | None:
    """A header is the first line, or any line that also has a description column."""
    for number, line in enumerate(lines):
        cells = ["_".join(cell.strip(' "').lower().split()) for cell in re.split("[,;\t|]", line)]
        if number == 0 or "description" in cells:
            for column in NAME_COLUMNS:
                if column in cells:
                    return column
    return None
