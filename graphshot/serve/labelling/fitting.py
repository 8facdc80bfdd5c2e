"""The quick refit after each label: guesses for every file, and what to label next."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.names import spelling
from graphshot.pipeline.labels import YES, Journal, Labels
from graphshot.pipeline.labels.gather import gather
from graphshot.serve.labelling.files import Files
from graphshot.serve.labelling.fit import Fit
from graphshot.serve.labelling.moments import fit_moments
from graphshot.trainer.evaluation.trials import Task
from graphshot.trainer.learner import advice
from graphshot.trainer.model import Model
from graphshot.trainer.splits import balanced_sample
from graphshot.wording import some

QUEUE_LENGTH = 100
MOST_PILE, MOST_EXAMPLES, MOST_CLIPS = 1500, 2000, 10_000
"""A fixed sample stands for the rest of a large collection, so that a refit stays quick."""
RECENT_LABELS = 20
"""Whether labels still help is judged by what at least this many of the last ones changed."""


def refit(
    files: Files, journal: Journal, skipped: Set[str], earlier: Fit, quick: bool = True
) -> Fit:
    """``skipped`` holds hashes that are not to be asked about again."""
    found = gather(files.pooled, journal, spelling=spelling)
    folders = {one.path: one.name for one in found.labels if one.source == "folder"}
    if any(one.is_range and one.answer == YES and one.hash in files for one in found.labels):
        fit = fit_moments(files, found, MOST_CLIPS if quick else len(files.clips))
        return replace(fit, folders=folders)
    whole = Labels(one for one in found.labels if not one.is_range)
    items = replace(files.pooled, labels=whole.names(files.pooled))
    task = Task(items, found.classes)
    examples, pile = task.labelled, task.pile
    if quick:
        examples = examples[balanced_sample(task.labels[examples], MOST_EXAMPLES)]
        order = np.random.default_rng(0).permutation(len(items))
        pile = np.sort(order[task.labels[order] < 0][:MOST_PILE])
    sampled = len(examples) + len(pile) < len(items)
    model, note = _model(_in_two_folds(task) if sampled else task, examples, pile)
    passed = np.where(np.isin(items.hashes, [*skipped]), "-", items.labels)
    queue = advice.choose_to_label(items, passed, model, QUEUE_LENGTH)
    if not model:
        return Fit(items, queue, folders=folders, note=note)
    if not sampled:
        # Typical files cost no key press, and keep the hard ones from skewing their classes.
        typical = advice.choose_to_label(items, passed, None, QUEUE_LENGTH)
        queue = np.array([*dict.fromkeys(np.column_stack([queue, typical]).ravel())], dtype=int)
    best, scores, _ = advice.best_answers(model, items)
    guesses = np.where(items.labels == "", np.array(model.classes)[best], "")
    sample, scale = items.select(pile), len(task.pile) / max(1, len(pile))
    errors, labelled, recent = (
        scale * advice.expected_errors(model, sample),
        len(task.labelled),
        None,
    )
    history = [(count, one) for count, one in earlier.history if count < labelled]
    if old := [n for n, (count, _) in enumerate(history) if count <= labelled - RECENT_LABELS]:
        history = history[old[-1] :]
        changed = scale * advice.changed_answers(model, history[0][1], sample)
        recent = {"labels": labelled - history[0][0], "changed": round(changed)}
    history.append((labelled, model))
    return Fit(items, queue, model, guesses, scores, errors, recent, history, folders, note)


def _in_two_folds(task: Task) -> Task:
    """Calibration takes most of a fit's time. With two groups of examples, it has two folds."""
    groups, rows = task.collection.groups.copy(), task.labelled
    groups[rows] = np.unique(groups[rows], return_inverse=True)[1] % 2
    return replace(task, collection=replace(task.collection, groups=groups))


def _model(task: Task, examples: np.ndarray, pile: np.ndarray) -> tuple[Model | None, str]:
    """A class whose name cannot be read waits for its first example, and the others go ahead."""
    if len(task.classes) < 2:
        return None, ""
    try:
        return task.fit(examples, pile), ""
    except GraphshotError:
        counts = zip(task.classes, task.counts(examples), strict=True)
        if not (waiting := [name for name, count in counts if not count]):
            raise
    rest = {name: text for name, text in task.classes.items() if name not in waiting}
    note = f"The name alone is not enough for {some(waiting)}. Label one example of each."
    return _model(replace(task, classes=rest), examples, pile)[0], note
