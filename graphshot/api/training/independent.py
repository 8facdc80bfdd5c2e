"""Training on several labels for a file, or on one class and a pile to search."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphshot.api.training import lists
from graphshot.api.training.options import TrainOptions
from graphshot.pipeline.collection import Collection, chunks
from graphshot.pipeline.labels.gather import Gathered
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.duplicates import find_duplicates
from graphshot.trainer.evaluation.verdict import NEAR_CHANCE, WEAK
from graphshot.trainer.independent.calibration import expected_precision_recall
from graphshot.trainer.independent.evaluation import HeldOut
from graphshot.trainer.independent.learning import Fit, learn_independent
from graphshot.trainer.independent.model import sigmoid
from graphshot.trainer.metrics import calibration_error
from graphshot.trainer.related import find_groups
from graphshot.trainer.results import Card, Gallery, Outcome
from graphshot.trainer.sketch import Sketch
from graphshot.wording import count, some

FLAGS = {"features", "dataset", "classes", "labels", "unlabelled", "device", "broker"}
RANKED, MOST_SHOWN = "ranked.csv", 18


def applies(found: Gathered) -> bool:
    """Whether the labels say more, or less, than which one of several classes a file has."""
    if len(found.classes) < 2:
        return bool(found.classes)
    for said in found.labels.each_beyond_folders(found.collection):
        rest = {one.answer for one in said if not one.name and one.source == "table"}
        if NO in rest or (rest and any(one.answer == YES for one in said)):
            return True
    return found.labels.has_several(found.collection)


def run(options: TrainOptions, found: Gathered) -> Outcome:
    classes = np.array([*found.classes])
    job = "several labels for a file" if len(classes) > 1 else "one class"
    answers = found.labels.matrix(found.collection, classes.tolist())
    yes, labelled = answers == YES, (answers != UNKNOWN).any(axis=1)
    # These two flags may be given where they only say what happens anyway.
    idle = {"method": options.method == "auto", "few_shot": not (options.few_shot or yes.any())}
    options.allow_only(FLAGS | {flag for flag in idle if idle[flag]}, job)
    # Related files are sought within classes, and a file's rarest class says most about it.
    rarest = np.where(yes.any(axis=1), classes[(yes / (yes.sum(axis=0) + 1)).argmax(axis=1)], "!")
    kinds = np.where(labelled, rarest, "")
    sketch = Sketch(found.collection)
    copies = find_duplicates(sketch, kinds)
    collection = replace(found.collection, groups=find_groups(sketch, kinds, copies))
    fit = learn_independent(collection, answers, found.classes)
    logits = np.vstack([fit.model.logits(collection.vectors[p]) for p in chunks(len(collection))])
    cells = np.array([";".join(classes[row]) for row in yes])
    listed = [lists.duplicates(replace(collection, labels=cells), copies)]
    if not labelled.all():
        listed.insert(0, _files_to_label(found, collection, fit, logits, ~labelled))
    outcome = Outcome(
        {
            "features": collection.name,
            "classes": len(classes),
            "examples": int(labelled.sum()),
            "groups": len(np.unique(collection.groups[labelled])),
            "unlabelled_files_used": int((~labelled).sum()),
            "evaluation": "none",
            "thresholds": dict(zip(found.classes, fit.model.thresholds.tolist(), strict=True)),
        },
        [],
        fit.model.method,
        fit.model,
        notes=[*found.notes, *_notes(fit, answers)],
        files={one.name: one.csv for one in listed},
        next_steps=[step for one in listed for step in one.steps],
        galleries=[one.gallery for one in listed],
    )
    if held_out := HeldOut.of(fit, collection, answers):
        outcome = _tested(outcome, held_out, collection, classes)
    elif len(fit.searched) < len(classes):
        step = "Label unrelated files with and without each class, so that it can be tested."
        verdict = "There are too few labels to test this classifier."
        outcome = replace(outcome, verdict=verdict, next_steps=[step, *outcome.next_steps])
    elif len(classes) > 1:
        verdict = "No file is labelled as lacking a class, so this classifier could not be tested."
        outcome = replace(outcome, verdict=verdict)
    if len(classes) == 1 and not labelled.all():
        outcome = _ranked(outcome, fit, collection.select(~labelled), logits[~labelled, 0])
    return outcome


def _notes(fit: Fit, answers: np.ndarray) -> Iterator[str]:
    classes = np.array(fit.model.classes)
    if len(classes) > 1:
        yield "A file may have several classes or none, so each class is scored on its own."
        if fit.searched:
            yield (
                f"No file is labelled as lacking {some(classes[[*fit.searched]].tolist())}, so "
                "those scores and thresholds are rough."
            )
    if unseen := classes[~(answers == YES).any(axis=0)].tolist():
        yield f"These classes are known only by name, with no example: {some(unseen)}."


def _tested(outcome: Outcome, test: HeldOut, files: Collection, classes: np.ndarray) -> Outcome:
    score, chance = test.score(outcome.method, test.ranks), test.chance
    per_class, known = test.class_scores(tuple(classes.tolist())), test.answers != UNKNOWN
    verdict = f"Expect a mean average precision of {score} on new files like the labelled ones."
    steps = []
    if score.mean - chance < NEAR_CHANCE * (100 - chance):
        verdict = f"This classifier is little better than guessing. {verdict}"
        steps = ["Look at the mistakes in the report: can you see the classes there yourself?"]
    elif (recall := per_class[0].recall) is not None and recall < WEAK:
        steps = [f"Add examples of {per_class[0].label}, whose recall is only {recall:.0f}%."]
    error = calibration_error(test.probabilities[known], test.answers[known])
    notes = [f"In the test, scores were on average {100 * error:.0f} points from the true rate."]
    if untested := classes[~test.tested].tolist():
        notes.append(f"These classes could not be tested, for want of examples: {some(untested)}.")
    protocol = {
        "evaluation": "cross-validation, with related files kept together",
        "measure": "Mean average precision",
        "test_files": len(test.rows),
        "chance": chance,
    }
    return replace(
        outcome,
        protocol=outcome.protocol | protocol,
        results=[score, test.score("ridge", test.ridge_ranks)],
        per_class=per_class,
        verdict=f"{verdict} Guessing gets {chance:.0f}.",
        notes=[*outcome.notes, *notes],
        next_steps=[*steps, *outcome.next_steps],
        galleries=[_mistakes(test, files, classes), *outcome.galleries],
    )


def _mistakes(test: HeldOut, files: Collection, classes: np.ndarray) -> Gallery:
    wrong = (test.answers != UNKNOWN) & (test.present != (test.answers == YES))
    sureness, cards = wrong * np.abs(test.probabilities - test.answers), []
    for row in np.argsort(-sureness.max(axis=1), kind="stable")[: wrong.any(axis=1).sum()]:
        column, own = sureness[row].argmax(), classes[test.answers[row] == YES].tolist()
        fault = "Saw" if test.present[row, column] else "Missed"
        warning = f"{fault} {classes[column]}, {test.probabilities[row, column]:.0%}"
        path = str(files.paths[test.rows[row]])
        cards.append(Card(path, f"Labelled {some(own) if own else 'with no class'}", warning))
    text = "The surest mistakes in the test come first. Some may be mistakes in the labels."
    return Gallery.of("mistakes", "Mistakes", text, files.root, cards)


def _files_to_label(
    found: Gathered, files: Collection, fit: Fit, logits: np.ndarray, in_pile: np.ndarray
) -> lists.FileList:
    """The files with the most doubt, one from each group."""
    scores, pile = sigmoid(logits), np.flatnonzero(in_pile)
    pile = pile[np.argsort(-(scores * (1 - scores))[pile].sum(axis=1), kind="stable")]
    rows = pile[np.sort(np.unique(files.groups[pile], return_index=True)[1])][: lists.SUGGESTIONS]
    classes, guesses = np.array(fit.model.classes), {}
    for row in rows.tolist():
        guess = ";".join(classes[fit.model.present(scores[row])])
        guesses[row] = guess, round(float(scores[row].max()), 3)
    return replace(
        lists.label_next(found, guesses),
        step=f"Fill in {lists.LABEL_NEXT}, with `!` for a file that has no class. Save it "
        "elsewhere, and pass it with --labels.",
    )


def _ranked(outcome: Outcome, fit: Fit, pile: Collection, logits: np.ndarray) -> Outcome:
    """Scores are rounded down, so that one passed as --threshold keeps its own row."""
    order, name = np.argsort(-logits, kind="stable"), fit.model.classes[0]
    paths, scores = pile.paths[order].tolist(), sigmoid(logits[order].astype(np.float64))
    precision, recall = expected_precision_recall(scores)
    columns = np.floor(1e4 * scores) / 1e4, precision.round(3), recall.round(3)
    rows = zip(paths, *(column.tolist() for column in columns), strict=True)
    verdict = f"About {scores.sum():,.0f} of the {count(len(paths), 'unlabelled file')} show {name}"
    steps = [
        f"{RANKED} lists them, likeliest first. Find the row with the precision or recall that you "
        "want, and pass its score to `graphshot predict --threshold`."
    ]
    if fit.searched:
        verdict += ", or anywhere from {:,} to {:,}".format(*fit.searched[0])
        steps.append(
            "These figures are a guess from the shape of the pile, and may be 20 points off or "
            "more. Labels improve them. To test them, label 30 or more files picked at random."
        )
    verdict += "."
    if found := int(fit.model.present(scores[:, None]).sum()):
        verdict += (
            f" The first {found:,} in {RANKED} pass the threshold, with an expected precision of "
            f"{precision[found - 1]:.0%} and recall of {recall[found - 1]:.0%}."
        )

    def gallery(key: str, title: str, text: str, start: int) -> Gallery:
        ranks = range(start, min(len(paths), start + MOST_SHOWN))
        cards = [Card(paths[rank], f"Number {rank + 1:,}, {scores[rank]:.0%}") for rank in ranks]
        return Gallery.of(key, title, text, pile.root, cards)

    first = gallery("found", "Likeliest files", f"The first rows of {RANKED}.", 0)
    text = "If the class does not end about here, move the threshold."
    border = gallery("border", "Around the threshold", text, max(0, found - MOST_SHOWN // 2))
    return replace(
        outcome,
        verdict=f"{verdict} {outcome.verdict}".strip(),
        files=outcome.files | {RANKED: to_csv([("path", "score", "precision", "recall"), *rows])},
        next_steps=[*steps, *outcome.next_steps],
        galleries=[first, *[border] * (found > MOST_SHOWN // 2), *outcome.galleries],
    )
