"""The lists of files that ``train`` asks a person to look at, each as a CSV and as pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels.gather import Gathered
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.evaluation.review import wrong_labels
from graphshot.trainer.learner.advice import best_answers, choose_to_label
from graphshot.trainer.model import Model
from graphshot.trainer.results import Card, Gallery, Predictions
from graphshot.wording import count

LABEL_NEXT, CHECK_LABELS, DUPLICATES = "label-next.csv", "check-labels.csv", "duplicates.csv"
SUGGESTIONS = 50


@dataclass(frozen=True)
class FileList:
    name: str
    csv: bytes
    gallery: Gallery
    step: str

    @property
    def steps(self) -> list[str]:
        """What to do with the list, unless it is empty."""
        return [self.step] if self.gallery.sets else []


def files_to_label(found: Gathered, labels: np.ndarray, model: Model | None) -> FileList:
    collection = found.collection
    rows = choose_to_label(collection, labels, model, max(SUGGESTIONS, len(found.classes))).tolist()
    guesses: dict[int, Any] = dict.fromkeys(rows, ("", ""))
    if model and rows:
        answers, scores, _ = best_answers(model, collection, np.array(rows))
        for row, answer, score in zip(rows, answers, scores.tolist(), strict=True):
            guesses[row] = model.classes[answer], round(score, 3)
    return label_next(found, guesses)


def label_next(found: Gathered, guesses: dict[int, Any]) -> FileList:
    """``guesses`` has a label and its score for each row to list."""
    collection = found.collection
    cards = [
        Card(str(collection.paths[row]), guess and f"Perhaps {guess}, {score:.0%}")
        for row, (guess, score) in guesses.items()
    ]
    text = "Labels for these files would teach the classifier the most."
    return FileList(
        LABEL_NEXT,
        found.label_next(guesses),
        Gallery.of("label-next", "Label these next", text, collection.root, cards),
        f"Label more files with `graphshot label`. Or fill in {LABEL_NEXT}, save it elsewhere, "
        "and pass it with --labels.",
    )


def labels_to_check(held_out: Predictions | None) -> FileList:
    lines, root = (wrong_labels(held_out), held_out.items.root) if held_out else ([], "")
    cards = [Card(path, f"Labelled {label}", f"Looks like {to}") for path, label, to, _ in lines]
    text = "A classifier that had not seen these files was sure of another class."
    return FileList(
        CHECK_LABELS,
        to_csv([("path", "label", "suggested", "score"), *lines]),
        Gallery.of("suspects", "Likely wrong labels", text, root, cards),
        f"Check {count(len(lines), 'label')} that may be wrong, listed in {CHECK_LABELS}.",
    )


def duplicates(collection: Collection, copies: np.ndarray) -> FileList:
    """Copies whose labels disagree come first."""
    found: dict[int, list[Card]] = {}
    for row in np.flatnonzero(np.bincount(copies)[copies] > 1):
        card = Card(str(collection.paths[row]), str(collection.labels[row]))
        found.setdefault(copies[row], []).append(card)
    labels = {key: len({card.caption for card in cards} - {""}) for key, cards in found.items()}
    order = sorted(found, key=lambda key: labels[key] < 2)
    sets = {f"set {number}": found[key] for number, key in enumerate(order, 1)}
    lines = [(card.path, name) for name, cards in sets.items() for card in cards]
    disagreeing = sum(number > 1 for number in labels.values())
    text = "These files are the same, or nearly so. No test has them on both sides."
    return FileList(
        DUPLICATES,
        to_csv([("path", "group"), *lines]),
        Gallery("duplicates", "Copies", text, collection.root, sets),
        f"{DUPLICATES} lists {count(len(sets), 'set')} of copies, which you may want to thin out."
        + (f" The labels disagree within the first {disagreeing:,}." if disagreeing else ""),
    )
