"""Rows of labels from the exports of annotation tools. BORIS writes an ordinary table."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from graphshot.errors import GraphshotError
from graphshot.pipeline.labels.tables import CLOCK, Row, Sheet, read_sheet, seconds
from graphshot.pipeline.lists import RECORDS, WORKBOOKS, read_json, read_rows, read_text
from graphshot.pipeline.media import is_media

SUFFIXES = (".csv", ".tsv", ".txt", ".eaf", *RECORDS, *WORKBOOKS)
ELAN_HEADER = re.compile(r"(Begin|End) Time - |Duration - ")
ELAN_ROW = re.compile(r"^[^\t\n]*\t([^\t\n]*\t)?[\d:.]+\t[\d:.]+\t", re.M)


def read_sheets(path: Path, folders: Collection[str]) -> list[Sheet]:
    """A table or an export, or a folder of them."""
    if not path.is_dir():
        return [_read(path, folders)]
    found = [one for one in sorted(path.glob("[!.~]*")) if one.suffix.lower() in SUFFIXES]
    if not found:
        raise GraphshotError(f"{path} holds no table of labels. Pass a file with --labels.")
    return [_read(one, folders) for one in found]


def _read(path: Path, folders: Collection[str]) -> Sheet:
    suffix, rows = path.suffix.lower(), None
    try:
        if suffix == ".eaf":
            rows = list(_elan_document(path))
        elif suffix == ".json":
            rows = _from_json(read_json(path))
        elif suffix not in (*RECORDS, *WORKBOOKS) and _is_elan(read_text(path)):
            rows = list(_elan_text(path))
    except (LookupError, TypeError, ValueError, AttributeError, OSError, SyntaxError) as error:
        raise GraphshotError(
            f"Cannot read {path} as an export of ELAN, Label Studio or ActivityNet ({error!r}). "
            "Export it again, or write a CSV with the columns path, start, end and label."
        ) from None
    if rows is None:
        return read_sheet(path, folders)
    if wrong := [row for row in rows if not 0 <= row.start <= row.end]:
        raise GraphshotError(
            f"In {path}, a range of {wrong[0].file} ends before it starts. Fix it."
        )
    return Sheet(path, rows, [], from_tool=True)


def _from_json(content: Any) -> list[Row] | None:
    if isinstance(content, dict) and "database" in content:
        return list(_activitynet(content["database"]))
    tasks = content if isinstance(content, list) else [content]
    if any(isinstance(task, dict) and {"data", "annotator"} & task.keys() for task in tasks):
        return [row for task in tasks for row in _label_studio(task)]
    return None


def _activitynet(videos: dict[str, Any]) -> Iterator[Row]:
    for name, video in videos.items():
        for event in video.get("annotations", ()):
            start, end = map(float, event["segment"])
            yield Row(name, str(event["label"]), max(start, 0), end)


def _label_studio(task: dict[str, Any]) -> Iterator[Row]:
    """One task of a JSON or JSON-MIN export. Of several annotations, the last counts."""
    data = task.get("data", task)
    texts = [value for value in data.values() if isinstance(value, str)]
    file = next((text for text in texts if any(map(is_media, text.split("?")))), texts[0])
    if "data" in task:
        done = [one for one in task.get("annotations", ()) if not one.get("was_cancelled")]
        regions = [
            result["value"] for one in done[-1:] for result in one["result"] if "value" in result
        ]
    else:
        done = [task] if task.get("annotator") else []
        regions = [one for v in task.values() if isinstance(v, list) for one in v]
        if choice := task.get("choice"):
            regions.append(choice if isinstance(choice, dict) else {"choices": [choice]})
    if done and not regions:
        yield Row(file, "!")
    for region in regions:
        if "ranges" in region:  # Frames count from 1, and the last is included.
            label = ";".join(region["timelinelabels"])
            for frames in region["ranges"]:
                yield Row(file, label, frames["start"] - 1, frames["end"], in_frames=True)
        elif "start" in region and "labels" in region:
            yield Row(file, ";".join(region["labels"]), region["start"], region["end"])
        elif names := next((region[k] for k in region if k.endswith(("choices", "labels"))), None):
            yield Row(file, ";".join(names))


def _elan_document(path: Path) -> Iterator[Row]:
    document = ElementTree.parse(path).getroot()
    urls = [media.attrib["MEDIA_URL"] for media in document.iter("MEDIA_DESCRIPTOR")]
    videos = [url for url in urls if is_media(url) and not url.lower().endswith(".wav")]
    times = {
        slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")
    }
    for tier in document.iter("TIER"):
        for one in tier.iter("ALIGNABLE_ANNOTATION"):
            start, end = times[one.get("TIME_SLOT_REF1")], times[one.get("TIME_SLOT_REF2")]
            label = one.findtext("ANNOTATION_VALUE", "").strip() or tier.attrib["TIER_ID"]
            if start and end:  # A subdivision of another annotation has no times of its own.
                yield Row(
                    videos[0] if videos else path.stem, label, int(start) / 1e3, int(end) / 1e3
                )


def _is_elan(text: str) -> bool:
    lines = [line for line in text[:10_000].split("\n") if line.strip() and "#" not in line[:2]]
    first = lines[0] if lines else ""
    named = is_media(first.partition("\t")[0])
    return bool(ELAN_HEADER.search(first) or (ELAN_ROW.match(first) and not named))


def _elan_text(path: Path) -> Iterator[Row]:
    """Tier, participant, times in up to three notations, and text; or a column for each tier.

    The video is named in a last column, in a ``#file:`` line, or by the export's own name.
    """
    video, header = path.stem, []
    for line, cells in read_rows(path):
        if cells[0].startswith("#"):
            url = cells[0].partition(" -- ")[0]
            video = url[1:] if is_media(url) and not url.endswith(".wav") else video
            continue
        if any(map(ELAN_HEADER.match, cells)):
            header = cells
            continue
        documents = [cell for cell in cells if cell.lower().endswith(".eaf")]
        cells = cells[: len(cells) - len(documents)]
        first = next(n for n in range(len(cells)) if CLOCK.fullmatch(cells[n]) and (n or header))
        notation = re.sub(r"\d", "", cells[first])
        last = next(c for c in cells[first + 1 :] if c and re.sub(r"\d", "", c) == notation)
        scale = 1 if notation else 1000
        start, end = (seconds(c, f"{path}, line {line}") / scale for c in (cells[first], last))
        if first:
            label = cells[-1] or cells[0]
        else:
            columns = zip(header, cells, strict=False)
            label = ";".join(cell for name, cell in columns if cell and not ELAN_HEADER.match(name))
        yield Row(documents[0][:-4] if documents else video, label, start, end)
