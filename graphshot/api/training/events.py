"""Training on time ranges, to find events in other recordings."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphshot.api.stores import load_features
from graphshot.api.training.options import TrainOptions
from graphshot.pipeline.labels.gather import Gathered
from graphshot.trainer.events import evaluation
from graphshot.trainer.events.drawing import draw_timelines
from graphshot.trainer.events.learning import fit
from graphshot.trainer.events.recordings import Fold, gather_recordings, recording_folds
from graphshot.trainer.results import Outcome
from graphshot.trainer.splits import FOLDS
from graphshot.wording import some

FLAGS = {"features", "dataset", "classes", "labels", "device", "broker"}
LITTLE_USE = 30
"""The event F1 below which a timeline is more hindrance than help."""


def run(options: TrainOptions, found: Gathered) -> Outcome:
    options.allow_only(FLAGS | ({"method"} if options.method == "auto" else set()), "time ranges")
    files = found.collection
    clips = load_features(files.name, store=options.store, clips=True)
    groups = dict(zip(files.paths.tolist(), files.groups.tolist(), strict=True))
    clips = replace(clips, groups=np.array([groups.get(path, path) for path in clips.paths]))
    recordings = gather_recordings(clips, found.labels, [*found.classes])
    marked = [event.label for one in recordings for event in one.events]
    classes = found.classes
    model = fit(recordings, clips, classes)
    notes = [*found.notes, *model.notes]
    if unmarked := [name for name in classes if name not in marked]:
        notes.append(f"These classes have no time range, and will not be found: {some(unmarked)}.")
    protocol = {
        "features": files.name,
        "classes": len(classes),
        "recordings": len(recordings),
        "events": len(marked),
        "minutes": float(sum(one.edges[-1] for one in recordings)) / 60,
    }
    outcome = Outcome(protocol, [], model.method, model, notes=notes)
    if folds := recording_folds(recordings, FOLDS):
        return _tested(outcome, folds, partial(evaluation.run_trials, folds, clips, classes))
    return replace(
        outcome,
        verdict="The classifier is ready, but there are too few events to test it.",
        next_steps=["Mark events in a second recording, so that the timeline can be tested."],
    )


def _tested(outcome: Outcome, folds: list[Fold], run_trials: evaluation.Tester) -> Outcome:
    assert outcome.classifier
    trials, plain = run_trials(evaluation.hidden_markov), run_trials(evaluation.ridge_on_clips)
    loose, _ = evaluation.OVERLAPS
    results = [
        evaluation.event_f1(method, tested, overlap)
        for overlap in evaluation.OVERLAPS
        for method, tested in ((outcome.method, trials), ("ridge", plain))
    ]
    per_class = evaluation.event_scores(trials, loose)
    right = sum(len(evaluation.matched(found, one.events, loose)) for one, found in trials)
    true, given = outcome.protocol["events"], sum(len(found) for _, found in trials)
    halves = folds[0][0][0].path == folds[0][1][0].path
    aside = "halves of the recordings" if halves else "recordings"
    verdict = (
        f"In {aside} kept aside, {right:,} of {true:,} events were found (recall "
        f"{right / true:.0%}), with {given - right:,} false alarms (precision "
        f"{right / max(given, 1):.0%}). Event F1 is {results[0]}."
    )
    steps = [f"Mark more events of {per_class[0].label}, which is found least well."] * (
        right < max(true, given)
    )
    if results[0].mean < LITTLE_USE:
        verdict = f"This timeline is little better than guessing. {verdict}"
        steps = [
            "Look at the timelines in the report: do the ranges start and end where the events do?",
            "Mark every event in each video, or say that the video is only partly labelled.",
            "Add events from more recordings, ten or more of each class.",
        ]
    if halves:
        steps.append("Mark events in another recording. This test flatters, as it had only one.")
    return replace(
        outcome,
        protocol=outcome.protocol
        | {
            "tested_on": f"{aside} kept aside, in {len(folds)} folds",
            "an_event_is_found": f"by one of its class with an intersection over union of {loose}",
        },
        results=results,
        files={"timelines.png": draw_timelines(trials, outcome.classifier.classes)},
        verdict=verdict,
        next_steps=steps,
        per_class=per_class,
    )
