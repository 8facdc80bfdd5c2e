"""Time ranges on the page: the model's proposals, and its guess for any span of a video."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from graphshot.pipeline.labels import NO, YES, Label
from graphshot.pipeline.labels.gather import Gathered
from graphshot.serve.labelling.files import Files
from graphshot.serve.labelling.fit import Fit
from graphshot.trainer.events.learning import learn_events
from graphshot.trainer.events.model import find_timeline
from graphshot.trainer.model import Model
from graphshot.trainer.timeline import Segment, Timeline


def timeline_of(files: Files, model: Model, key: str) -> Timeline:
    rows = files.clip_rows(key)
    return find_timeline(model, files.clips.vectors[rows], files.clips.spans[rows])


def is_covered(said: Iterable[Label], start: float, end: float) -> bool:
    """Whether a class or the background is marked on half of this span, or on half of itself."""
    return any(
        min(end, one.end) - max(start, one.start) >= min(end - start, one.end - one.start) / 2
        for one in said
        if one.answer == (YES if one.name else NO)
    )


def proposals(model: Model, timeline: Timeline, said: list[Label]) -> list[Segment]:
    """The segments on which the user has not yet decided."""
    found = (one for one in timeline.segments if one.label in model.classes)
    return [one for one in found if not is_covered(said, one.start, one.end)]


def guess_span(
    model: Model, timeline: Timeline, start: float, end: float
) -> list[tuple[str, float]]:
    """The likeliest class and the background (""), with their scores. A proposal comes first."""
    first, last = np.searchsorted(timeline.edges[1:-1], [start + 0.01, end - 0.01])
    means = timeline.scores[first : max(first, last) + 1].mean(axis=0)
    scores = dict(zip(model.classes, means.tolist(), strict=True))
    proposed = [one for one in timeline.segments if one.start <= (start + end) / 2 <= one.end]
    if proposed:
        name = min(proposed, key=lambda one: abs(one.start - start) + abs(one.end - end)).label
    else:
        name = model.classes[means.argmax()]
    pairs = [(name, scores[name]), ("", max(0, 1 - means.sum()))]
    return pairs if proposed else pairs[::-1]


def fit_moments(files: Files, found: Gathered, most_clips: int) -> Fit:
    """Proposals come from as many videos as ``most_clips`` allows, and the unsure ones first."""
    model, pooled = learn_events(files.clips, found.labels, [*found.classes]), files.pooled
    said = [*found.labels.each(pooled)]
    spans = [
        (row, one.start, one.end, one.name, "", 1.0)
        for row, labels in enumerate(said)
        for one in labels
        if one.answer == YES
    ]
    for row in np.random.default_rng(0).permutation(np.flatnonzero(files.seconds)):
        if most_clips > 0 and not is_covered([o for o in said[row] if not o.is_range], 0, np.inf):
            most_clips -= len(files.clip_rows(key := str(pooled.hashes[row])))
            for one in proposals(model, timeline_of(files, model, key), said[row]):
                spans.append((row, one.start, one.end, "", one.label, one.score))
    rows, starts, ends, labels, guesses, scores = map(np.array, zip(*spans, strict=True))
    items = replace(pooled.select(rows), labels=labels, spans=np.column_stack([starts, ends]))
    queue = np.argsort(scores, kind="stable")
    return Fit(
        items, queue[labels[queue] == ""], model, guesses, scores, note=" ".join(model.notes)
    )
