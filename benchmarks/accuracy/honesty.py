"""Whether the estimate, the scores and "unsure" hold on files that were kept aside."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import shared
from graphshot.pipeline.collection import Collection
from graphshot.trainer.evaluation.protocols import on_all_labels
from graphshot.trainer.evaluation.trials import NO_ROWS, Task
from graphshot.trainer.metrics import calibration_error
from graphshot.trainer.related import find_groups
from graphshot.trainer.sketch import Sketch

DRAWS, SHOTS = 20, (1, 2, 4, 16)


def trained(rows: Collection, shots: int, seed: int) -> tuple[Task, Collection]:
    """The examples as ``train`` sees them, and the other files."""
    examples, rest = map(rows.select, shared.draw(rows, shots, "even", seed))
    examples = replace(examples, groups=find_groups(Sketch(examples), examples.labels))
    return Task(examples, dict.fromkeys(rows.classes, "")), rest


def one_draw(rows: Collection, seed: int) -> list[float]:
    figures = []
    for shots in SHOTS:
        task, rest = trained(rows, shots, seed)
        figures.append(task.fit(task.labelled, NO_ROWS).unsure(rest.vectors).mean())
    known = np.isin(rows.labels, np.random.default_rng(seed).permutation(rows.classes)[::2])
    task, rest = trained(rows.select(known), 4, seed)
    model, estimate = task.fit(task.labelled, NO_ROWS), on_all_labels(task).scores[0]
    right, scores, unsure = shared.answers(model, rest)
    strangers = model.unsure(rows.vectors[~known])
    inside = estimate.low <= 100 * right.mean() <= estimate.high
    return [*figures, unsure.mean(), strangers.mean(), inside, calibration_error(scores, right)]


def main() -> None:
    known = (f"Unsure at {shots}" for shots in SHOTS)
    shared.header("Data", *known, "Known", "Strangers", "Inside", "Calibration error")
    for rows in shared.feature_sets(__doc__):
        means = np.mean([one_draw(rows, seed) for seed in range(DRAWS)], axis=0)
        shared.row(rows.name, *(f"{100 * mean:.1f}" for mean in means))


if __name__ == "__main__":
    main()
