"""The tables that the page offers to download."""

import numpy as np

from graphshot.pipeline.labels import NO, UNKNOWN, YES
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.serve.labelling.fitting import refit
from graphshot.serve.labelling.session import Session
from graphshot.trainer.events.model import EventModel

CELLS = {YES: "{}", NO: "!{}", UNKNOWN: "{}?"}


def labels_csv(session: Session) -> bytes:
    """Every label, the folders' too, as ``train --labels`` reads them."""
    session.fitter.catch_up()
    files = session.files.pooled
    rows = [
        (path, CELLS[one.answer].format(one.name), *((one.start, one.end) if one.is_range else ()))
        for path, said in zip(
            files.paths.tolist(), session.labels(files.hashes.tolist()).each(files), strict=True
        )
        for one in said
    ]
    header = ("path", "label", "start", "end")[: max(map(len, rows), default=2)]
    return to_csv([header, *((*row, "", "")[: len(header)] for row in rows)])


def answers_csv(session: Session) -> bytes:
    """Each file's or range's label, or else the guess of a model fitted on every file."""
    fit = refit(session.files, session.journal, set(), session.fit, quick=False)
    items, timed = fit.items, isinstance(fit.model, EventModel)
    rows: list[tuple[object, ...]] = [
        ("path", *("start", "end") * timed, "answer", "score", "source")
    ]
    for row in np.lexsort((items.spans[:, 0], items.paths)):
        start, end = items.spans[row].tolist()
        place = str(items.paths[row]), *((start, end) if end < np.inf else ("", "")) * timed
        if label := str(items.labels[row]):
            rows.append((*place, label, "", "label"))
        elif fit.model:
            rows.append((*place, str(fit.guesses[row]), round(float(fit.scores[row]), 4), "model"))
        else:
            rows.append((*place, "", "", ""))
    return to_csv(rows)
