"""What the page reads: lists of cards, and where things stand."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.pipeline.backbones import reads_text
from graphshot.pipeline.collection import WHOLE_FILE, Collection
from graphshot.pipeline.labels import NO, YES
from graphshot.serve.labelling.files import RECORDING_SECONDS, NotFoundError
from graphshot.serve.labelling.moments import guess_span, is_covered, proposals, timeline_of
from graphshot.serve.labelling.session import Mark, Session
from graphshot.trainer.events.model import EventModel

Json = dict[str, Any]
GROUP_COVER, MOST_LISTED = 6, 60


def state(session: Session) -> Json:
    # Asked first, so that a refit which ends meanwhile is never taken for the current one.
    learning, testing, fitted = session.fitter.behind, session.reviewer.behind, session.fitted
    fit, review, files = session.fit, session.review, session.files
    classes = [
        {"name": name, "description": description}
        | {kind: fit.counts[kind].get(name, 0) for kind in ("labelled", "guessed")}
        | {key: review.per_class.get(name, {}).get(key) for key in ("precision", "recall")}
        for name, description in session.classes.items()
    ]
    return {
        "collection": f"{files.store.id}/{files.pooled.name}",
        "title": Path(files.pooled.root).name or files.pooled.name,
        "files": len(files.pooled),
        "videos": int(np.count_nonzero(files.seconds)),
        "items": len(fit.items),
        "has_ranges": isinstance(fit.model, EventModel),
        **{kind: sum(fit.counts[kind].values()) for kind in ("labelled", "guessed")},
        "unreadable": len(files.failed),
        "reads_text": any(map(reads_text, files.pooled.settings)),
        "out": str(session.out),
        "version": session.journal.version,
        "fitted": fitted,
        "learning": learning,
        "testing": testing,
        "classes": classes,
        "has_model": fit.model is not None,
        "estimate": asdict(review.score) if review.score and fit.model else None,
        "errors": fit.errors,
        "recent": fit.recent,
        "next_step": review.next_step,
        "unclear": session.unclear,
        "to_check": sum(1 for _ in _suspects(session)) + len(review.copies),
        "note": session.fitter.problem or session.reviewer.problem or fit.note,
    }


def cards(session: Session, shown: Collection) -> list[Json]:
    """A card for each row. Its ``label`` is "" for background, and None if there is none."""
    files = session.files
    whole = np.isinf(shown.spans[:, 1])
    labels = session.labels(shown.hashes.tolist()).each(shown)
    guesses = _guesses(session, shown)
    result = []
    for row, (path, said) in enumerate(zip(shown.paths.tolist(), labels, strict=True)):
        own = [one for one in said if not (whole[row] and (one.is_range or not one.name))]
        names = sorted(one.name for one in own if is_covered([one], *shown.spans[row]))
        card = {"id": str(shown.hashes[row]), "path": path, "guesses": guesses[row]}
        card |= {"label": names[-1] if names else None}
        card |= {"seconds": float(files.seconds[files.row_of_path[path]])}
        card |= {"ranges": sum(one.is_range for one in session.journal.of(card["id"]))}
        span = zip(("start", "end"), shown.spans[row].tolist(), strict=True)
        result.append(card if whole[row] else card | dict(span))
    return result


def _guesses(session: Session, shown: Collection) -> list[list[Json]]:
    """Each row's two likeliest classes."""
    model, whole, known = session.fit.model, np.isinf(shown.spans[:, 1]), {"", *session.classes}
    found: list[list[tuple[str, float]]] = [[] for _ in range(len(shown))]
    if isinstance(model, EventModel):
        timelines = {key: timeline_of(session.files, model, key) for key in {*shown.hashes[~whole]}}
        for row in np.flatnonzero(~whole):
            found[row] = guess_span(model, timelines[shown.hashes[row]], *shown.spans[row])
    elif model and len(shown):
        # The answer that the model keeps for a file does not hold for a moment of it.
        scores = model.answer(shown.vectors, np.where(whole, shown.hashes, ""))[0]
        found = [[(model.classes[n], row[n]) for n in np.argsort(-row)[:2]] for row in scores]
    return [[{"name": n, "score": float(s)} for n, s in pairs if n in known] for pairs in found]


def listing(session: Session, view: str, key: str, offset: int, count: int) -> Json:
    """One page of a list. Files with the same bytes are shown once."""
    fit, items = session.fit, session.fit.items
    rows: Iterable[int]
    if view == "next":
        rows = _open_rows(session, items, chain(fit.queue, np.flatnonzero(items.labels == "")))
    elif view == "skipped":
        rows = _open_rows(session, items, np.flatnonzero(items.labels == ""), skip=False)
    elif view == "guessed":
        found = np.flatnonzero(fit.guesses == key)
        rows = _open_rows(session, items, found[np.argsort(-fit.scores[found])], skip=False)
    elif view == "labelled":
        rows = np.flatnonzero(items.labels == key)
    elif view == "recordings":
        items = session.files.pooled
        rows = np.argsort(-session.files.seconds, kind="stable")[
            : np.count_nonzero(session.files.seconds)
        ]
    elif view == "group" and key.isdecimal() and int(key) < len(session.files.groups):
        items, rows = session.files.pooled, session.files.groups[int(key)]
    else:
        raise NotFoundError("There is no such list.")
    page = [*islice(_once(items, rows), offset, offset + count + 1)]
    return {"cards": _cards_of(session, items, page[:count]), "more": len(page) > count}


def matches(session: Session, text: str, like: Mark | None, offset: int, count: int) -> Json:
    """A match in a recording is a moment. One in a short video stands for the whole video."""
    files, clips = session.files, session.files.clips
    if like:
        own = files.clip_rows(like.id)
        inside = (clips.spans[own, 1] > like.start) & (clips.spans[own, 0] < (like.end or np.inf))
        scores = files.index.like(clips.vectors[own[inside] if inside.any() else own].mean(axis=0))
    else:
        scores = files.index.text(text)
    rows = files.index.best(scores, offset + count + 1)
    page = np.array(rows[offset:][:count], dtype=int)
    shown, file = clips.select(page), files.file_of_clip[page]
    longest = 0 if isinstance(session.fit.model, EventModel) else RECORDING_SECONDS
    short = files.seconds[file, None] <= longest
    vectors = np.where(short, files.pooled.vectors[file], shown.vectors)
    shown = replace(shown, vectors=vectors, spans=np.where(short, WHOLE_FILE, shown.spans))
    shown = shown.select(np.array([*_once(shown, range(len(shown)))], dtype=int))
    return {"cards": cards(session, shown), "more": len(rows) > offset + count}


def groups(session: Session) -> list[Json]:
    pooled = session.files.pooled
    return [
        {"size": len(rows), "cards": _cards_of(session, pooled, rows[:GROUP_COVER])}
        for rows in session.files.groups
    ]


def clean_up(session: Session) -> Json:
    """Each likely wrong label beside an example of either class, and the sets of copies."""
    files, fit = session.files, session.fit

    def example(name: str, beside: int) -> list[Json]:
        rows = np.flatnonzero((fit.items.labels == name) & ~doubted)
        nearest = np.argsort(
            -fit.items.vectors[rows] @ files.pooled.vectors[beside] / lengths(rows)
        )
        return _cards_of(session, fit.items, rows[nearest[:1]])

    def lengths(rows: np.ndarray) -> np.ndarray:
        return np.linalg.norm(fit.items.vectors[rows], axis=1) + 1e-12

    doubted = np.isin(fit.items.paths, [path for path, *_ in session.review.suspects])
    suspects = [
        {
            "card": _cards_of(session, files.pooled, [row])[0],
            "suggested": suggested,
            "examples": [example(label, row), example(suggested, row)],
        }
        for row, label, suggested in islice(_suspects(session), MOST_LISTED)
    ]
    known = (
        [files.row_of_path[path] for path in paths if path in files.row_of_path][:MOST_LISTED]
        for paths in session.review.copies[:MOST_LISTED]
    )
    return {
        "suspects": suspects,
        "copies": [_cards_of(session, files.pooled, rows) for rows in known if rows[1:]],
        "sets": len(session.review.copies),
        "unreadable": [*map(asdict, files.failed[:MOST_LISTED])],
    }


def recording(session: Session, key: str) -> Json:
    """One video's ranges, each class's score over its clips, and the ranges that those suggest."""
    files, version, fitted = session.files, session.journal.version, session.fitted
    if not files.seconds[row := files.rows(key)[0]]:
        raise NotFoundError("This file is not a video, so it has no timeline.")
    said, model, classes = session.journal.of(key), session.fit.model, session.classes
    ranges = [one for one in said if one.is_range and one.answer == (YES if one.name else NO)]
    found = {
        "card": _cards_of(session, files.pooled, [row])[0],
        "version": version,
        "fitted": fitted,
        "complete": any(not (one.name or one.is_range or one.answer) for one in said),
        "ranges": [{"name": one.name, "start": one.start, "end": one.end} for one in ranges],
    }
    if not model:
        return found | {"times": [], "scores": {}, "proposed": []}
    timeline = timeline_of(files, model, key)
    # Confirming all of a clip as a range would turn a classifier of files into one of events.
    worth = isinstance(model, EventModel) or len(timeline.segments) > 1
    scores = timeline.scores.T.astype(float).round(2).tolist()
    return found | {
        "times": ((timeline.edges[1:] + timeline.edges[:-1]) / 2).round(2).tolist(),
        "scores": dict(zip(model.classes, scores, strict=True)),
        "proposed": [
            {"name": one.label, "start": one.start, "end": one.end, "proposed": True}
            for one in proposals(model, timeline, said)
            if worth and one.label in classes
        ],
    }


def _suspects(session: Session) -> Iterator[tuple[int, str, str]]:
    """Those that the user has neither changed nor kept since."""
    files, classes = session.files, session.classes
    for path, label, suggested, _ in session.review.suspects:
        if (row := files.row_of_path.get(path)) is not None and suggested in classes:
            key = str(files.pooled.hashes[row])
            names = [one.name for one in session.labels([key]).of(key, path) if one.answer == YES]
            if names == [label] and (key, 0) not in session.skipped:
                yield row, label, suggested


def _cards_of(session: Session, items: Collection, rows: Iterable[int]) -> list[Json]:
    return cards(session, items.select(np.fromiter(rows, int)))


def _open_rows(
    session: Session, items: Collection, rows: Iterable[int], skip: bool = True
) -> Iterator[int]:
    """Leave out what was labelled, and perhaps what was skipped, since the refit."""
    for row in rows:
        key, (start, end) = str(items.hashes[row]), items.spans[row]
        passed = skip and (key, start) in session.skipped
        if not passed and not is_covered(session.journal.of(key), start, end):
            yield row


def _once(items: Collection, rows: Iterable[int]) -> Iterator[int]:
    seen = set()
    for row in rows:
        if (key := (items.hashes[row], items.spans[row, 0])) not in seen:
            seen.add(key)
            yield row
