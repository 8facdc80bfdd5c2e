from dataclasses import replace

import numpy as np
import pytest

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Labels
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES, Label
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.pipeline.steps import FOLD, STEPS
from graphshot.trainer.events import evaluation
from graphshot.trainer.events.learning import learn_events
from graphshot.trainer.events.model import find_timeline
from graphshot.trainer.events.recordings import gather_recordings, recording_folds
from graphshot.trainer.linear import LinearModel
from graphshot.trainer.model import load_classifier
from graphshot.trainer.timeline import Segment

CLIPS, CLIP_SECONDS = 30, 2.0
EVENTS = [(5.5, 8.5, "up"), (15, 18, "down"), (24.5, 27.5, "down"), (35, 38, "up"), (47, 48, "tap")]
CLASSES = ["down", "tap", "up"]
TIMES = CLIP_SECONDS * (np.arange(CLIPS)[:, None] + [0, 1])


def clips_of(events, seed):
    """Up and down pass through the same poses, in opposite orders."""
    seconds = (np.arange(CLIPS * STEPS) + 0.5) * CLIP_SECONDS / STEPS
    steps = np.random.default_rng(seed).normal(0, 0.05, (len(seconds), 6))
    for start, end, name in events:
        inside = (seconds > start) & (seconds < end)
        ramp = np.linspace(0, 1, inside.sum())[:: -1 if name == "down" else 1]
        steps[inside, :3] += [0, 0, 1] if name == "tap" else np.c_[ramp, 1 - ramp, 0 * ramp]
    return (FOLD @ steps.reshape(CLIPS, STEPS, -1)).reshape(CLIPS, -1).astype(np.float32)


def recordings(count, events=EVENTS):
    names = np.arange(count).astype(str).repeat(CLIPS)
    vectors, blank = np.vstack([clips_of(events, n) for n in range(count)]), np.full(len(names), "")
    about = "set", "folder", "", (Settings("motion"),), (vectors.shape[1],)
    clips = Collection(
        *about, names, blank, names, blank, names, vectors, np.tile(TIMES, (count, 1))
    )
    return clips, [Label(str(n), c, YES, a, b) for n in range(count) for a, b, c in events]


def spans(model, events, threshold=None):
    found = find_timeline(model, clips_of(events, 99), TIMES, threshold).segments
    return [(one.start, one.end, one.label) for one in found]


def test_order_borders_inside_clips_and_short_events_survive_saving(tmp_path):
    clips, said = recordings(2)
    learn_events(clips, Labels(said), CLASSES).save(tmp_path)
    others = [(0, 3, "down"), (10.5, 11.5, "tap"), (30.5, 33.5, "up")]
    assert spans(load_classifier(tmp_path), others) == others
    assert spans(load_classifier(tmp_path), []) == []


def test_events_may_overlap():
    events = [*EVENTS, (6.5, 7.5, "tap"), (16, 17, "tap")]
    clips, said = recordings(2, events)
    assert spans(learn_events(clips, Labels(said), CLASSES), events) == sorted(events)


def test_a_threshold_trades_precision_for_recall():
    clips, said = recordings(2)
    model = learn_events(clips, Labels(said), CLASSES)
    faint = clips_of([], 99) + 0.3 * (clips_of([(10, 11, "tap")], 99) - clips_of([], 99))
    assert not model.timeline(faint, TIMES).segments
    assert [one.label for one in model.timeline(faint, TIMES, 0).segments].count("tap") >= 1
    assert spans(model, EVENTS, 1) == []


def test_the_rest_of_a_partly_labelled_video_is_not_background():
    clips, said = recordings(2)
    said = [one for one in said if one.hash == "0"]
    said += [Label("1", "up", YES, 5.5, 8.5), Label("1", "", UNKNOWN), Label("1", "", NO, 0, 5)]
    whole, partly = gather_recordings(clips, Labels(said), CLASSES)
    assert whole.known.all() and partly.known.sum() == 16
    trials = evaluation.run_trials([([whole], [partly])], clips, CLASSES, evaluation.hidden_markov)
    assert [one.label for one in trials[0].found] == ["up"]


def test_one_marked_event_is_enough_to_find_more():
    clips, _ = recordings(1)
    model = learn_events(
        clips, Labels([Label("0", "up", YES, 5.5, 8.5), Label("0", "", UNKNOWN)]), ["up"]
    )
    assert (35, 38, "up") in spans(model, EVENTS) and "background" in model.notes[0]


@pytest.mark.parametrize("count", [1, 3])
def test_no_event_is_both_learned_from_and_tested(count):
    clips, said = recordings(count)
    folds = recording_folds(gather_recordings(clips, Labels(said), CLASSES), 5)
    sides = [[{(r.path, e) for r in side for e in r.events} for side in fold] for fold in folds]
    assert all(learned and not learned & tested for learned, tested in sides)
    assert sum(len(tested) for _, tested in sides) == len(said)


def test_ranges_that_cannot_be_used_are_refused():
    clips, said = recordings(1)
    with pytest.raises(GraphshotError, match=r"lasts 60\.0 s, but .* 5400 s"):
        learn_events(clips, Labels([Label("0", "up", YES, 5400, 5700)]), CLASSES)
    with pytest.raises(GraphshotError, match="without --clips"):
        learn_events(replace(clips, settings=(Settings("motion", clips=3),)), Labels(said), CLASSES)


def test_each_true_event_has_at_most_one_partner():
    truth = [Segment(0, 10, "a", 1), Segment(20, 20, "b", 1)]
    found = [Segment(0, 4, "a", 1), Segment(4, 10, "a", 1), Segment(0, 10, "b", 1)]
    assert (
        evaluation.matched(found, truth, 0.25) == evaluation.matched(found, truth, 0.6) == truth[:1]
    )
    assert evaluation.matched(found, truth, 0.7) == []
    assert evaluation.matched([Segment(19.5, 20.7, "b", 1)], truth, 0.5) == truth[1:]
    clips, said = recordings(1)
    one = replace(gather_recordings(clips, Labels(said), CLASSES)[0], events=truth)
    assert evaluation.event_f1("", [evaluation.Trial(one, found)], 0.5).mean == pytest.approx(40)


def test_a_whole_file_model_keeps_one_sure_clip_and_places_borders_inside_clips():
    model = LinearModel(
        method="ridge",
        classes=("a", "b"),
        settings=(Settings(UNKNOWN_BACKBONE),),
        widths=(2,),
        centre=np.zeros(2),
        weights=5 * np.eye(2),
        bias=np.zeros(2),
    )
    shares = np.array([0, 0, 1, 0, 0.51, 0, 0, 0.5, 1, 1])
    found = find_timeline(model, np.c_[1 - shares, shares], TIMES[:10]).segments
    assert [(one.label, one.start) for one in found] == [("a", 0), ("b", 4), ("a", 6), ("b", 15)]
