"""From the accuracies of episodes to the lines of a result."""

from collections.abc import Sequence

import numpy as np

from graphshot.trainer.results import Score, score_runs

INFORMED_NOTE = "also told where the supports' classes lie in WordNet"
Accuracies = dict[str, np.ndarray]
"""One run's accuracy in each episode, by role: ``test``, and maybe ``validation``."""


def score_role(method: str, runs: Sequence[Accuracies], role: str, note: str = "") -> Score:
    """The interval is over episodes. With several runs, the note gives each run's mean."""
    by_run = np.array([run[role] for run in runs])
    if len(runs) > 1:
        means = ", ".join(f"{100 * mean:.2f}" for mean in by_run.mean(axis=1))
        note = "; ".join(filter(None, [note, f"by seed: {means}"]))
    name = method if role == "test" else f"{method} ({role})"
    return score_runs(name, by_run.mean(axis=0), note)
