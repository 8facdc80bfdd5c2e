"""The folder that ``train --out`` writes."""

from dataclasses import asdict
from pathlib import Path

from graphshot.trainer.evaluation.review import class_scores
from graphshot.trainer.model_folder import DESCRIPTION, RESULTS, TENSORS, write_folder
from graphshot.trainer.report import render_report
from graphshot.trainer.results import Outcome

REPORT = "report.html"
ALWAYS_WRITTEN = (DESCRIPTION, TENSORS, RESULTS, REPORT)


def save_outcome(outcome: Outcome, folder: Path) -> None:
    files = outcome.classifier.files() if outcome.classifier else {}
    files |= outcome.files | {REPORT: render_report(outcome).encode()}
    results = {
        "protocol": outcome.protocol,
        "results": [*map(asdict, outcome.results)],
        "method": outcome.method,
        "notes": outcome.notes,
        "verdict": outcome.verdict,
        "next_steps": outcome.next_steps,
        "per_class": [*map(asdict, outcome.per_class or class_scores(outcome.predictions))],
    }
    write_folder(folder, files, results)
