"""Event precision and recall on recordings kept aside."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.labels.labels import UNKNOWN, YES
from graphshot.pipeline.steps import resample
from graphshot.trainer.baselines import ridge
from graphshot.trainer.evaluation.review import ClassScore
from graphshot.trainer.events.learning import Classes, fit
from graphshot.trainer.events.recordings import Fold, Recording
from graphshot.trainer.metrics import score_items
from graphshot.trainer.results import Score
from graphshot.trainer.timeline import Segment, in_order, runs

OVERLAPS = (0.25, 0.5)
SHORTEST = 1.0
"""Seconds. A briefer event, such as one marked by a single click, is matched as this long."""

Finder = Callable[[Recording], list[Segment]]


class Trial(NamedTuple):
    """A recording that was kept aside, and the events found in it."""

    recording: Recording
    found: list[Segment]


def hidden_markov(learned: list[Recording], source: Collection, classes: Classes) -> Finder:
    model = fit(learned, source, classes)
    return lambda one: model.timeline(one.clips, one.times).segments


def ridge_on_clips(learned: list[Recording], source: Collection, classes: Classes) -> Finder:
    """The baseline: ridge regression labels each clip, and runs of one label are events."""
    vectors, labels = [], []
    for one in learned:
        middle = np.searchsorted(one.edges[1:-1], one.times.mean(axis=1))
        present, known = one.answers[middle] == YES, one.known[middle]
        vectors.append(embed(one.clips[known], source.widths))
        labels.append(np.column_stack([~present.any(axis=1), present]).argmax(axis=1)[known])
    rows = ridge(np.vstack(vectors), np.concatenate(labels), len(classes) + 1)

    def find(one: Recording) -> list[Segment]:
        scores = embed(one.clips, source.widths) @ rows.T
        scores = resample(scores, one.times.mean(axis=1), one.edges)
        best, named = scores.argmax(axis=1), enumerate(classes, 1)
        return in_order(
            [e for n, name in named for e in runs(best == n, scores[:, n], one.edges, name)]
        )

    return find


Method = Callable[[list[Recording], Collection, Classes], Finder]
Tester = Callable[[Method], list[Trial]]


def run_trials(
    folds: list[Fold], source: Collection, classes: Classes, learn: Method
) -> list[Trial]:
    """An event found mostly where the labels say nothing of its class is not judged."""
    trials = []
    for learned, tested in folds:
        find = learn(learned, source, classes)
        for one in tested:
            judged = []
            for event in find(one):
                first, last = np.searchsorted(one.edges, [event.start - 0.01, event.end - 0.01])
                answers = one.answers[first : max(last, first + 1), [*classes].index(event.label)]
                if (answers == YES).any() or np.mean(answers == UNKNOWN) < 0.5:
                    judged.append(event)
            trials.append(Trial(one, judged))
    return trials


def matched(found: list[Segment], truth: list[Segment], overlap: float) -> list[Segment]:
    """The true events that were found, each by an event of its own, closest pairs first.

    ``overlap`` is the least intersection over union of their times.
    """
    if not found or not truth:
        return []
    ours, theirs = (np.array([_padded(e) for e in events]) for events in (found, truth))
    shared = np.minimum(ours[:, 1:], theirs[:, 1]) - np.maximum(ours[:, :1], theirs[:, 0])
    shares = shared / (np.diff(ours) + np.diff(theirs).T - shared)
    pairs: dict[int, int] = {}
    for row, column in sorted(np.argwhere(shares >= overlap).tolist(), key=lambda p: -shares[*p]):
        if found[row].label == truth[column].label and row not in pairs.values():
            pairs.setdefault(column, row)
    return [truth[column] for column in pairs]


def _padded(event: Segment) -> tuple[float, float]:
    margin = max(0, SHORTEST - (event.end - event.start)) / 2
    return event.start - margin, event.end + margin


def event_f1(method: str, trials: list[Trial], overlap: float) -> Score:
    """F1 is the share of all events, true and found, that have a partner."""
    paired, groups = [], []
    for recording, found in trials:
        pairs, total = len(matched(found, recording.events, overlap)), len(found + recording.events)
        paired += [True] * 2 * pairs + [False] * (total - 2 * pairs)
        groups += [recording.group] * total
    # Partners stand or fall together, so with one group they are what counts as independent.
    by = np.array(groups) if len(set(groups)) > 1 else np.arange(len(groups)) // 2
    score = score_items(method, np.array(paired), groups=by)
    return replace(score, note=f"event F1 at an overlap of {overlap}")


def event_scores(trials: list[Trial], overlap: float) -> list[ClassScore]:
    """Each class's events, precision and recall, the weakest class first."""
    true = Counter(event.label for one, _ in trials for event in one.events)
    given = Counter(event.label for _, found in trials for event in found)
    right = Counter(e.label for one, found in trials for e in matched(found, one.events, overlap))
    return [
        ClassScore(
            name,
            true[name],
            *(100 * right[name] / n[name] if n[name] else None for n in (given, true)),
        )
        for name in sorted(true + given, key=lambda n: (right[n] / (true[n] + given[n]), n))
    ]
