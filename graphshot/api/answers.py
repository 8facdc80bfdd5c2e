"""What ``predict`` returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.items import Failure
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.pipeline.store.rows import Vectors
from graphshot.trainer.events.model import BACKGROUND, EventModel, find_timeline
from graphshot.trainer.independent.model import IndependentModel
from graphshot.trainer.model import Model
from graphshot.trainer.timeline import UNSURE, Segment, Timeline

NO_LABEL = "none"


@dataclass(frozen=True)
class Label:
    label: str
    score: float


@dataclass(frozen=True)
class Prediction:
    path: str
    answer: str
    """The best label, or ``unsure`` for a file that fits no class.

    Where a file may have several labels: all that are present, joined by ``;``, or ``none``.
    """
    unsure: bool
    labels: list[Label]
    segments: list[Segment]
    present: list[str]
    """The classes that the file is taken to show."""


@dataclass(frozen=True)
class Answers:
    predictions: list[Prediction]
    failed: list[Failure]

    @property
    def has_timelines(self) -> bool:
        """A video in which no event was found has no segment, and no class scores anything."""
        return any(p.segments or not p.labels[0].score for p in self.predictions)

    def to_csv(self) -> bytes:
        """A row for each file or, with a timeline, for each segment. Failed files have a reason."""
        rows: list[Sequence[object]]
        if self.has_timelines:
            header = ["path", "start", "end", "answer", "score"]
            rows = []
            for p in self.predictions:
                found = [(p.path, s.start, s.end, s.label, round(s.score, 4)) for s in p.segments]
                rows += found or [(p.path, "", "", p.answer, "")]
        else:
            top = max((len(p.labels) for p in self.predictions), default=0)
            ranks = ["", *(f"_{rank}" for rank in range(2, top + 1))]
            header = ["path", "answer", *(f"{c}{r}" for r in ranks for c in ("label", "score"))]
            rows = [
                [
                    p.path,
                    p.answer,
                    *(cell for x in p.labels for cell in (x.label, round(x.score, 4))),
                    *["", ""] * (top - len(p.labels)),
                ]
                for p in self.predictions
            ]
        failed = [[f.path, *[""] * (len(header) - 1), f.reason] for f in self.failed]
        return to_csv([[*header, "failure"], *([*row, ""] for row in rows), *failed])


def check_top(top: object) -> None:
    if not isinstance(top, int | np.integer) or top < 1:
        raise GraphshotError(f"top must be a whole number above 0; got {top!r}.")


def answer(
    model: Model,
    paths: Sequence[str],
    vectors: Vectors,
    hashes: Sequence[str],
    top: int,
    timelines: Sequence[Timeline] = (),
    threshold: float | None = None,
) -> list[Prediction]:
    """``hashes`` lets the model give a file of its training pile the answer found for it."""
    if isinstance(model, EventModel):
        timelines = timelines or [find_timeline(model, *clips) for clips in vectors.by_item()]
        return [_events(model, *pair, top) for pair in zip(paths, timelines, strict=True)]
    probabilities, unsure = model.answer(
        vectors.by_file(model.settings, model.widths), np.array(hashes)
    )
    ranking = np.argsort(-probabilities, axis=1, kind="stable")
    if isinstance(model, IndependentModel):
        present = model.present(probabilities, threshold)
    else:
        present = (np.arange(len(model.classes)) == ranking[:, :1]) & ~unsure[:, None]
    predictions = []
    for row, path in enumerate(paths):
        found = present[row, ranking[row]]
        shown = ranking[row][found | (np.arange(len(found)) < top)]
        best = [Label(model.classes[c], float(probabilities[row, c])) for c in shown]
        names = [model.classes[c] for c in ranking[row][found]]
        segments = timelines[row].segments if timelines else []
        verdict = UNSURE if unsure[row] else ";".join(names) or NO_LABEL
        predictions.append(Prediction(path, verdict, bool(unsure[row]), best, segments, names))
    return predictions


def _events(model: EventModel, path: str, timeline: Timeline, top: int) -> Prediction:
    """A class scores as its best event does. A video with no event is all background."""
    scores = dict.fromkeys(model.classes, 0.0)
    for event in timeline.segments:
        scores[event.label] = max(scores[event.label], event.score)
    best = [Label(*pair) for pair in sorted(scores.items(), key=lambda pair: -pair[1])[:top]]
    verdict = best[0].label if timeline.segments else BACKGROUND
    present = [*dict.fromkeys(event.label for event in timeline.segments)]
    return Prediction(path, verdict, False, best, timeline.segments, present)
