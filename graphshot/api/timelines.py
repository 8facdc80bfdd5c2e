"""Timelines as files: subtitles, and scores over time."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from graphshot.api.answers import Prediction
from graphshot.pipeline.atomic import refuse_foreign_files, write_together
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.timeline import UNSURE, Segment, Timeline

SUBTITLES = "WEBVTT - written by graphshot\n"
SCORES = ("path", "from", "to")


def write_subtitles(predictions: Sequence[Prediction], folder: Path) -> None:
    """A WebVTT file for each video, under the name by which a player looks for it."""
    files: dict[Path, bytes] = {}
    for prediction in predictions:
        stem, copy = Path(prediction.path).stem, 1
        path = folder / f"{stem}.vtt"
        while path in files:
            path = folder / f"{stem} ({(copy := copy + 1)}).vtt"
        cues = [_cue(one) for one in prediction.segments if one.label != UNSURE]
        files[path] = "\n".join([SUBTITLES, *cues]).encode(errors="replace")
    refuse_foreign_files(files, lambda path: path.read_bytes().startswith(SUBTITLES.encode()))
    write_together(files)


def _cue(segment: Segment) -> str:
    label = html.escape(re.sub(r"\s+", " ", segment.label), quote=False)
    return f"{_clock(segment.start)} --> {_clock(segment.end)}\n{label} ({segment.score:.2f})\n"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def holds_scores(path: Path) -> bool:
    """Whether an earlier run wrote it. A table of labels has other columns."""
    with path.open("rb") as file:
        return file.readline().startswith(to_csv([SCORES]).rstrip())


def score_rows(path: str, timeline: Timeline) -> Iterator[list[object]]:
    """Path, start, end and each class's score, for each step."""
    scores = timeline.scores.astype(float).round(4).tolist()
    for seconds, row in zip(pairwise(timeline.edges.round(3).tolist()), scores, strict=True):
        yield [path, *seconds, *row]
