"""Rows of labels from a table, whichever tool named its columns."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import WHOLE_FILE
from graphshot.pipeline.lists import Table, column_name, find_table, read_rows
from graphshot.pipeline.media import is_image, is_media

_FILE = "(file|image|img|video|clip|photo|picture|media|media_file|recording)"
_CLASS = "(label|class|category|tag)"
_TIME = (
    "(_?(time|at))?(_(in_)?(?P<unit>s|secs?|seconds|ss_msec|hh_mm_ss(_ms)?|ms|msec|milliseconds))?"
)
COLUMNS = {
    "path": (
        f"({_FILE}|relative|rel|full)?_?paths?",
        f"{_FILE}_?(file_?)?names?",
        f"{_FILE}(_?file)?s?|fname",
        f"{_FILE}_?(id|url)",
        "id|name|url",
    ),
    "label": (
        "labels?",
        f"{_CLASS}_?names?|class(es)?|category|categories",
        "target|behaviou?r|species|breed|diagnosis|action|activity|event|choice|tags?|annotation"
        f"|(true|correct|new)_{_CLASS}|ground_?truth",
        f"{_CLASS}_?ids?|y",
    ),
    "group": ("groups?(_?(id|name|number|no))?", "(patient|subject|participant|person)_?id"),
    "start": (f"(start|begin){_TIME}(?<!_time)", f"(time_|t_?)?(start|begin|onset|from){_TIME}"),
    "end": (f"(end|stop){_TIME}(?<!_time)", f"(time_|t_?)?(end|stop|offset|to|finish){_TIME}"),
    "duration": (f"duration{_TIME}",),
}
"""The names of each column, as patterns, from the surest to the least sure."""
OUR_OWN = ("guess", "score", "suggested")
BOUND = re.compile(r"(^|_)(start|begin|end|stop|onset)(_|time|frame|$)(?!date)")
MOMENT = re.compile(r"(time(stamp|code)?|frame|seconds?|segment|range)(_s|_number)?")
IN_MILLISECONDS = re.compile("(?<!ss)_(ms|msec|milliseconds)$")
THOUSANDS = re.compile(r"(?<=\d)(\s|,(?=\d{3}\.)|\.(?=\d{3},))(?=\d{3})")
MARKS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "x"), "{}"),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n"), ""),
    **dict.fromkeys(("", "-1", "-1.0", "?", "nan", "na", "n/a", "#n/a"), "{}?"),
}
CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?(?:e[-+]?\d+)?|\.\d+) ?(?:s|sec)?", re.I)


class Row(NamedTuple):
    """What one line of a table, or one annotation of an export, says."""

    file: str
    label: str | None
    """As typed, such as ``cat;!dog``. None if the table has no labels."""
    start: float = 0.0
    end: float = math.inf
    group: str = ""
    in_frames: bool = False
    """``start`` and ``end`` count frames from 0, and not seconds."""


class Sheet(NamedTuple):
    path: Path
    rows: list[Row]
    notes: list[str]
    from_tool: bool = False
    """Its paths are those of an annotation tool, which may have run on another machine."""


def read_sheet(path: Path, folders: Collection[str]) -> Sheet:
    """``folders`` are the labels that the files already have."""
    table = find_table(path, _fit) or _headless(path)
    names = [column_name(cell) for cell in table.header]
    at, notes = _roles(names), []
    values = {
        column: seen
        for column, name in enumerate(names)
        if column != at["path"] and (column or name not in ("", "unnamed_0"))  # pandas' index
        if (seen := {cells[column].lower() for _, cells in table.rows}) - {""}
    }
    marked = _one_column_a_class(names, at, values)
    at = {role: column for role, column in at.items() if column not in marked}
    if "start" not in at:
        at.pop("duration", None)  # The file's length.
    if twice := [names[c] for c in at.values() if names.count(names[c]) > 1]:
        raise GraphshotError(f"{path} has two columns named {twice[0]}. Keep one.")
    others = [c for c in values if c not in (*at.values(), *marked) and names[c] not in OUR_OWN]
    _check_times(path, table, at, others)
    lone = len(others) == 1 and "label" not in at and not marked
    if lone and (not folders or values.get(others[0], set()) & {f.lower() for f in folders}):
        at["label"] = others.pop()
        notes.append(f"The column {table.header[at['label']]} of {path.name} gives the labels.")
    if not marked and not at.keys() & {"label", "group"}:
        raise GraphshotError(
            f"{path} has the columns {', '.join(table.header)}. Name the one with the classes "
            "label, or the one with the files' sources group."
        )
    if unused := ", ".join(table.header[c] or f"column {c + 1}" for c in others):
        notes.append(f"These columns of {path.name} are not used: {unused}.")

    rows = []
    for line, cells in table.rows:
        file, label = cells[at["path"]], cells[at["label"]] if "label" in at else None
        if marked:
            label = _from_marks([(table.header[c], cells[c], marked[c]) for c in marked])
        if label and label.startswith(('[{"', '{"')):
            raise GraphshotError(f"{path}, line {line} has JSON for a label. Export it as JSON.")
        if file:
            start, end = _range(f"{path}, line {line}", names, at, cells)
            group = cells[at["group"]] if "group" in at else ""
            rows.append(Row(file, label, start, end, group))
        elif label and label.strip("!?") and not marked:
            raise GraphshotError(
                f"{path}, line {line} has the label {label!r} without a path. Add the path."
            )
    return Sheet(path, rows, notes, from_tool=bool({"observation_id", "annotation_id"} & {*names}))


def seconds(text: str, where: str) -> float:
    """From ``75.5``, ``75,5``, ``1:15.5`` or ``00:01:15.500``."""
    if not (match := CLOCK.fullmatch(THOUSANDS.sub("", text))):
        raise GraphshotError(
            f"{where}: {text!r} is not a time. Write the time since the video's start, in "
            "seconds (75.5) or as a clock time (0:01:15.5)."
        )
    hours, minutes, rest = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + rest


def _roles(names: list[str]) -> dict[str, int]:
    """The number of the column that plays each role."""
    found = {}
    for role, patterns in COLUMNS.items():
        fitting = (c for p in patterns for c, name in enumerate(names) if re.fullmatch(p, name))
        if (column := next(fitting, None)) is not None:
            found[role] = column
    return found


def _fit(names: list[str]) -> int:
    roles = _roles(names)
    return len(roles) if "path" in roles and len(names) > 1 else 0


def _headless(path: Path) -> Table:
    """A table with the files first, with no header or under a name that we do not know."""
    rows = read_rows(path)
    if len(widths := {len(cells) for _, cells in rows}) == 1 and (header := rows[0][1])[1:]:
        if is_media(header[0]) and widths == {2}:
            return Table(["path", "label"], rows)
        known = _roles([column_name(cell) for cell in header])
        if not is_media(header[0]) and (known.get("label") or is_media(rows[-1][1][0])):
            return Table(["path", *header[1:]], rows[1:])
    raise GraphshotError(f"{path} needs a header row with the columns path and label (or group).")


def _one_column_a_class(
    names: list[str], at: dict[str, int], values: dict[int, set[str]]
) -> dict[int, set[str]]:
    """The columns of 0 and 1, and their values. A class may well be named "action" or "stop"."""
    marked = {column: seen for column, seen in values.items() if seen <= MARKS.keys()}
    if "label" in at and (at["label"] not in marked or names[at["label"]] in ("label", "target")):
        return {}
    if "start" in at and "end" in at:
        marked = {c: seen for c, seen in marked.items() if c not in (at["start"], at["end"])}
    marked.pop(at.get("group", -1), None)
    return marked if len(marked) > 1 else {}


def _check_times(path: Path, table: Table, at: dict[str, int], unused: list[int]) -> None:
    """A range that is not understood must not pass for a label of the whole video."""
    if "start" in at and at.keys() & {"end", "duration"}:
        return
    first = table.rows[0][1] if table.rows else table.header
    names = {column: column_name(table.header[column]) for column in unused}
    moments = [c for c in unused if MOMENT.fullmatch(names[c]) and "-" not in first[c]]
    bounds = at.keys() & {"start", "end"} or any(map(BOUND.search, names.values()))
    if (bounds or moments) and not is_image(first[at["path"]]):
        raise GraphshotError(
            f"{path} has the columns {', '.join(table.header)}, which give no time range that "
            "graphshot can read. Give start and end in seconds, or remove the times. "
            "From BORIS, export the aggregated events."
        )
    unused += [at.pop(role) for role in ("start", "end") if role in at]


def _from_marks(cells: list[tuple[str, str, set[str]]]) -> str:
    """One column a class. A blank is unknown in a column that has a no, and otherwise a no."""
    parts = [
        MARKS[cell.lower()].format(name)
        for name, cell, column in cells
        if cell or any(not MARKS[value] for value in column)
    ]
    present = any(part and not part.endswith("?") for part in parts)
    return ";".join([*filter(None, parts), *([] if present or "" not in parts else ["!"])])


def _range(
    where: str, names: list[str], at: dict[str, int], cells: list[str]
) -> tuple[float, float]:
    if "start" not in at:
        return WHOLE_FILE
    columns = at["start"], at["end"] if "end" in at else at["duration"]
    if all(cells[column].lower() in ("", "na", "nan", "#n/a") for column in columns):
        return WHOLE_FILE
    start, end = (
        seconds(cells[column], where) / (1000 if IN_MILLISECONDS.search(names[column]) else 1)
        for column in columns
    )
    if "end" not in at:
        end += start
    if end < start:
        raise GraphshotError(f"{where} ends at {end:g} s, before its start at {start:g} s. Fix it.")
    return start, end
