"""What ``train`` says about the unlabelled files."""

import json
from collections.abc import Iterator
from pathlib import Path

from graphshot.api.training import lists
from graphshot.errors import GraphshotError
from graphshot.pipeline.labels.gather import Gathered
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.evaluation.trials import Task
from graphshot.trainer.learner import advice
from graphshot.trainer.model import Model, load_classifier
from graphshot.trainer.model_folder import RESULTS
from graphshot.trainer.results import Card, Gallery, Outcome
from graphshot.trainer.splits import balanced_sample
from graphshot.wording import count

PROPOSED = "proposed-groups.csv"
MOST_ASKED = 20_000


def describe_pile(task: Task, model: Model, out: Path | None) -> Iterator[str]:
    """The errors left, and whether the labels added since the model in ``out`` still helped."""
    if not len(task.pile):
        return
    sample = task.collection.select(task.pile[balanced_sample(0 * task.pile, MOST_ASKED)])
    scale = len(task.pile) / len(sample)
    errors = scale * advice.expected_errors(model, sample)
    yield (
        f"By the classifier's own scores, about {errors:,.0f} of the "
        f"{count(len(task.pile), 'unlabelled file')} ({errors / len(task.pile):.0%}) get the wrong "
        "class."
    )
    if out and (earlier := _earlier_run(task, out)):
        before, added = earlier
        changed = round(scale * advice.changed_answers(model, before, sample))
        worth = "more labels still help" if changed >= added else "more labels now do little"
        yield f"Your last {count(added, 'label')} changed {changed:,} of those answers, so {worth}."


def _earlier_run(task: Task, out: Path) -> tuple[Model, int] | None:
    """The model in ``out`` if it learned this task from fewer labels, and how many fewer."""
    try:
        model, protocol = load_classifier(out), json.loads((out / RESULTS).read_text())["protocol"]
        added = len(task.labelled) - protocol["examples"]
        same = (protocol["features"], model.widths) == (
            task.collection.name,
            task.collection.widths,
        )
    except (GraphshotError, OSError, ValueError, KeyError):
        return None
    return (model, added) if same and added > 0 else None


def propose_groups(found: Gathered, copies: lists.FileList) -> Outcome:
    """With no labels and no names there is nothing to train, but something to start from."""
    collection = found.collection
    groups = {
        f"group {number}": collection.paths[rows].tolist()
        for number, rows in enumerate(advice.propose_groups(collection), 1)
    }
    lines = [(path, name) for name, paths in groups.items() for path in paths]
    sets = {name: [*map(Card, paths)] for name, paths in groups.items()}
    text = "Files that look alike, with the most typical of each group."
    listed = [lists.files_to_label(found, found.labels.names(collection), None), copies]
    return Outcome(
        {"features": collection.name, "files": len(collection), "proposed_groups": len(groups)},
        [],
        "groups",
        notes=[
            *found.notes,
            *(
                f"The most typical of the {count(len(paths), 'file')} in {name}: "
                f"{', '.join(paths[:3])}."
                for name, paths in groups.items()
            ),
        ],
        files={PROPOSED: to_csv([("path", "label"), *lines])}
        | {one.name: one.csv for one in listed},
        verdict=(
            "There are no labels and no class names yet, so no classifier was trained. "
            f"The {count(len(collection), 'file')} fall into {count(len(groups), 'group')}."
        ),
        next_steps=[
            "Look at the groups in the report, and name your classes with --classes FILE. Or give "
            f"the groups names in {PROPOSED}, save it elsewhere, and pass it with --labels.",
            *(step for one in listed for step in one.steps),
        ],
        galleries=[
            Gallery("groups", "Proposed groups", text, collection.root, sets),
            *(one.gallery for one in listed),
        ],
    )
