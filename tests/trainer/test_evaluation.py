from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy.special import softmax

from graphshot.trainer.evaluation import protocols, review, trials, verdict
from graphshot.trainer.evaluation.trials import Task
from graphshot.trainer.learner import Learner
from graphshot.trainer.related import find_groups
from graphshot.trainer.results import Predictions
from graphshot.trainer.sketch import Sketch
from tests.support.collections import collection_of, frames


@dataclass
class Watched:
    """Class means, which notes what it was allowed to learn from."""

    method: str = "auto"
    seen: list = field(default_factory=list)

    def fit_rows(self, data, labelled, pile):
        self.seen.append(data.collection.select(np.r_[labelled, pile]))
        return Learner("class-mean").fit_rows(data, labelled, pile)


def task_for(collection, learner=None):
    grouped = replace(collection, groups=find_groups(Sketch(collection), collection.labels))
    return Task(grouped, dict.fromkeys(collection.classes, ""), learner or Learner("ridge"))


def test_classes_that_mean_nothing_are_reported_as_guessing():
    task = task_for(frames("{c}/{any}x.jpg", (2, 20, 5), spreads=(0, 1, 0.3))[0])
    estimate = protocols.on_all_labels(task)
    assert all(score.low < 50 < score.high for score in estimate.scores)
    assert verdict.verdict(task, estimate).startswith("This classifier is little better than")
    steps = verdict.next_steps(task, estimate, task.predictions(estimate.trial))
    assert "--backbone" in " ".join(steps)


@pytest.mark.parametrize("leaked, evaluation", [(0, "your test"), (1, "your test"), (9, "cross")])
def test_a_test_split_is_kept_from_its_relatives(leaked, evaluation):
    collection, videos = frames(shape=(2, 10, 4))
    some_frames = (videos % 10 <= leaked) & (np.arange(80) % 4 == 0)
    collection.splits[(videos % 10 == 0) | some_frames] = "test"
    task = task_for(collection, Watched("class-mean"))
    estimate = protocols.on_all_labels(task)
    assert estimate.protocol["evaluation"].startswith(evaluation)
    assert len(estimate.notes) == bool(leaked)
    for learned in task.learner.seen:  # Only whole videos, so none that was tested.
        assert set(np.bincount(videos[np.isin(collection.paths, learned.paths)])) == {0, 4}


def test_a_test_learns_from_a_sample_of_the_pile_that_is_unrelated_to_it(monkeypatch):
    monkeypatch.setattr(trials, "MOST_PILE", 10)
    collection, videos = frames(shape=(2, 10, 6))
    collection.labels[np.arange(120) % 6 > 3] = ""
    task = task_for(collection, Watched())
    train, test = (task.labelled[(videos[task.labelled] % 2) == half] for half in (0, 1))
    trial = task.run(train, test)
    learned = task.learner.seen[0]
    assert (learned.labels == "").sum() == 10
    assert not (videos[np.isin(collection.paths, learned.paths)] % 2).any()
    assert [*trial.answers] == ["auto", trials.WITHOUT_PILE, "class-mean", "ridge"]


def test_a_class_that_lies_wholly_in_a_tested_group_does_not_stop_the_test():
    collection, videos = frames(shape=(3, 4, 2), spreads=(3, 1, 0.3))
    groups = np.where(collection.labels == "2", 0, videos).astype(str)
    [score, *_] = protocols.on_all_labels(task_for(replace(collection, groups=groups))).scores
    assert score.mean == pytest.approx(100)


def held_out(counts, gap, flipped=0, even=False):
    """The best possible scores for Gaussian classes, whose first labels are then flipped."""
    random, classes = np.random.default_rng(0), len(counts)
    truths = random.permutation(np.repeat(np.arange(classes), counts))
    logits = gap * (gap * np.eye(classes)[truths] + random.normal(size=(len(truths), classes)))
    labels = (truths + (np.arange(len(truths)) < flipped)) % classes
    items = collection_of([f"{label}/{row}" for row, label in enumerate(labels)], logits)
    probabilities = softmax(logits + (0 if even else np.log(counts)), axis=1)
    return Predictions(items, tuple(map(str, range(classes))), probabilities)


@pytest.mark.parametrize("flipped", [3, 40])
def test_flipped_labels_head_a_short_list(flipped):
    found = review.wrong_labels(held_out([100] * 5, 4, flipped))
    rows = [int(path.partition("/")[2]) for path, *_ in found]
    assert len(rows) <= flipped * 4 / 3 and sum(row < flipped for row in rows) >= 0.9 * flipped


@pytest.mark.parametrize("even", [False, True])
@pytest.mark.parametrize("counts", [[4000, 40], [100] * 5])
def test_a_classifiers_own_mistakes_are_not_blamed_on_the_labels(counts, even):
    assert review.wrong_labels(held_out(counts, 2, even=even)) == []


def test_a_rare_class_with_misleading_scores_is_named():
    misled, sound = (held_out([4000, 40], 2, even=even) for even in (True, False))
    assert [name for name, *_ in review.overconfident_classes(misled)] == ["1"]
    assert review.overconfident_classes(sound) == []
    rare, common = review.class_scores(misled)
    found = misled.answers == 1
    assert (rare.label, rare.files, common.files) == ("1", 40, 4000)
    assert rare.precision == pytest.approx(100 * misled.labels[found].mean())
    assert rare.recall == pytest.approx(100 * found[misled.labels == 1].mean())
