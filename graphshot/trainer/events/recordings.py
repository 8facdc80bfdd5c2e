"""Videos with what their labels say of each moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Labels
from graphshot.pipeline.labels.labels import UNKNOWN, YES
from graphshot.pipeline.steps import step_edges
from graphshot.trainer.timeline import Segment, in_order

LATE_SECONDS = 1.0


@dataclass(frozen=True)
class Recording:
    path: str
    group: str
    clips: np.ndarray
    times: np.ndarray
    answers: np.ndarray
    """``YES``, ``NO`` or ``UNKNOWN`` for each step and class."""
    events: list[Segment]

    @property
    def edges(self) -> np.ndarray:
        return step_edges(self.times)

    @property
    def known(self) -> np.ndarray:
        """The steps that have a class, or are known to have none."""
        return (self.answers == YES).any(axis=1) | (self.answers != UNKNOWN).all(axis=1)

    def only(self, start: float, end: float) -> Self:
        """With the labels of this stretch alone."""
        inside = (self.edges[:-1] >= start) & (self.edges[:-1] < end)
        answers = np.where(inside[:, None], self.answers, UNKNOWN).astype(np.int8)
        events = [event for event in self.events if start <= (event.start + event.end) / 2 < end]
        return replace(self, answers=answers, events=events)


def gather_recordings(clips: Collection, labels: Labels, classes: Sequence[str]) -> list[Recording]:
    """The videos of a collection of clips that have any label. Copies count once."""
    if not (timed := np.isfinite(clips.spans[:, 1])).all():  # Pictures have no times.
        clips = clips.select(timed)
    if any(one.clips for one in clips.settings) or not len(clips):
        raise GraphshotError(
            f"Time ranges need clips that cover each video, and {clips.name} has none. "
            "Run `graphshot extract` on the videos without --clips."
        )
    order = np.argsort(clips.paths, kind="stable")
    starts = np.unique(clips.paths[order], return_index=True)[1]
    recordings: dict[str, Recording] = {}
    for rows in np.split(order, starts[1:]):
        path, content, times = str(clips.paths[rows[0]]), clips.hashes[rows[0]], clips.spans[rows]
        said, duration = labels.of(content, path), float(times.max())
        if not said or not duration:
            continue
        if late := [one.start for one in said if one.start > duration + LATE_SECONDS]:
            raise GraphshotError(
                f"{path} lasts {duration:.1f} s, but one of its ranges starts at {late[0]:g} s. "
                "Give times in seconds, or as h:mm:ss; a spreadsheet reads 1:30 as 90 minutes."
            )
        edges = step_edges(times)
        # A step takes the labels that hold at its middle. The briefest event still gets a step.
        middles = (edges[:-1] + edges[1:]) / 2
        steps = replace(
            clips.select(rows[:1]),
            paths=np.full(len(middles), path),
            hashes=np.full(len(middles), content),
            spans=middles[:, None] + [0, 1e-6],
        )
        answers = labels.matrix(steps, classes)
        events = [
            Segment(one.start, min(one.end, duration), one.name, 1.0)
            for one in said
            if one.answer == YES and one.name in classes
        ]
        for event in events:
            nearest = np.abs(middles - (event.start + event.end) / 2).argmin()
            answers[nearest, classes.index(event.label)] = YES
        group = str(clips.groups[rows[0]])
        found = Recording(path, group, clips.vectors[rows], times, answers, in_order(events))
        recordings.setdefault(content, found)
    return list(recordings.values())


Fold = tuple[list[Recording], list[Recording]]
"""The recordings to learn from, and those to test on."""


def recording_folds(recordings: list[Recording], most: int) -> list[Fold]:
    """Keep whole groups aside or, if only one has events, stretches of each recording."""
    groups = sorted({one.group for one in recordings})
    eventful = sorted({one.group for one in recordings if one.events})
    if len(eventful) > 1:
        count = min(most, len(eventful))
        turns = dict.fromkeys([*eventful, *groups])
        fold = {group: turn % count for turn, group in enumerate(turns)}
        return [
            (
                [one for one in recordings if fold[one.group] != number],
                [one for one in recordings if fold[one.group] == number],
            )
            for number in range(count)
        ]
    cuts = [_halfway(one) for one in recordings]
    early = [one.only(0, cut) for one, cut in zip(recordings, cuts, strict=True)]
    late = [one.only(cut, np.inf) for one, cut in zip(recordings, cuts, strict=True)]
    usable = all(any(one.events for one in half) for half in (early, late))
    return [(early, late), (late, early)] if usable else []


def _halfway(recording: Recording) -> float:
    """A moment between two events, with half of the events on each side."""
    if (half := len(recording.events) // 2) == 0:
        return np.inf if recording.events else float(recording.edges[-1]) / 2
    return (recording.events[half - 1].end + recording.events[half].start) / 2
