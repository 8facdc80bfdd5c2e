"""Accuracy on footage from fixed cameras and on long recordings, beside ridge on plain features.

Run it as ``python -m benchmarks.accuracy.footage FOLDER [SET…]``. The features stay in FOLDER.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np

import graphshot
from benchmarks.measure import sample_data
from graphshot.api.stores import load_features
from graphshot.api.training.labels import gather_labels
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.events import evaluation
from graphshot.trainer.events.recordings import gather_recordings
from graphshot.trainer.learner import Learner
from graphshot.trainer.metrics import score_items, score_repeats
from graphshot.trainer.splits import draw_shots
from tests.support.media import write_video

PLAIN = "xclip+siglip"
DRAWS, HALVINGS = 20, 8
RECORDINGS, ACTIONS, EACH, OTHERS = 4, 3, 3, 12


def join_ucf101(root: Path) -> None:
    """Recordings that each hold three clips of three actions, among clips of the other classes."""
    random = np.random.default_rng(0)
    folders = random.permutation(sorted((sample_data() / "ucf101/UCF-101").iterdir()))
    actions = [sorted(folder.iterdir()) for folder in folders[:ACTIONS]]
    others = random.permutation([clip for f in folders[ACTIONS:] for clip in sorted(f.iterdir())])
    rows: list[list[object]] = [["path", "start", "end", "label"]]
    for number in range(RECORDINGS):
        events = random.permutation([c for clips in actions for c in clips[number::RECORDINGS]])
        between = others[number::RECORDINGS][:OTHERS]
        # Clips of one action that met would be a single event, so another clip follows each.
        order = [clip for pair in zip(between, events, strict=False) for clip in pair]
        frames: list[np.ndarray] = []
        for clip in [*order, *between[len(events) :]]:
            start = len(frames) / 25
            with av.open(clip) as video:
                decoded = video.decode(video=0)
                frames += [f.to_ndarray(width=320, height=240, format="rgb24") for f in decoded]
            if clip in events:
                rows.append([f"{number}.mp4", start, len(frames) / 25, clip.parent.name])
        write_video(root / f"{number}.mp4", frames, options={"preset": "ultrafast"})
    (root / "labels.csv").write_bytes(to_csv(rows))


def labelled(store: Path, root: Path, backbone: str | None, table: str, clips: bool):
    """Without a ``backbone``, the features are those that ``extract`` chooses."""
    store = store / f"{root.name}-{backbone or 'default'}.zarr"
    name = graphshot.extract(root, store=store, backbone=backbone).feature_set
    return gather_labels(load_features(name, store=store, clips=clips), table=root / table)


def whole_files(store: Path, root: Path) -> Iterator[str]:
    """Examples come from some of the people, and the others are tested."""
    for method, backbone in (("auto", None), ("ridge", None), ("ridge", PLAIN)):
        found = labelled(store, root, backbone, "groups.csv", clips=False)
        files, names = found.collection, found.labels.names(found.collection)
        labels, cells = np.unique(names, return_inverse=True)[1], []
        for shots in (4, 10):
            scores = []
            for seed in range(DRAWS):
                groups = np.random.default_rng(seed).permutation(np.unique(files.groups))
                tested = np.isin(files.groups, groups[: 3 * len(groups) // 7])
                rows = draw_shots(np.where(tested, -1, labels), files.groups, shots, seed)[0]
                model = Learner(method).fit(files.select(rows), names[rows])
                answers = np.array(model.classes)[model.probabilities(files.vectors).argmax(axis=1)]
                right = (answers == names)[tested]
                scores.append(score_items(method, right, labels[tested]))
            cells.append(f"{shots} examples: {score_repeats(scores)}")
        yield f"{method} on {files.name}: {'; '.join(cells)}"


def events(store: Path, root: Path, only: str = "") -> Iterator[str]:
    """Half of the recordings teach and the other half are tested, both ways round."""
    for learn, backbone in ((evaluation.hidden_markov, None), (evaluation.ridge_on_clips, PLAIN)):
        found = labelled(store, root, backbone, "labels.csv", clips=True)
        classes = [only] if only else [*found.classes]
        recordings = gather_recordings(found.collection, found.labels, classes)
        if root.name == "falls":  # Its files are named after the person.
            recordings = [replace(r, group=Path(r.path).name.split("_")[0]) for r in recordings]
        groups, trials = sorted({one.group for one in recordings}), []
        for seed in range(HALVINGS):
            half = np.random.default_rng(seed).permutation(groups)[: len(groups) // 2]
            a, b = ([r for r in recordings if (r.group in half) == side] for side in (True, False))
            trials.append(evaluation.run_trials([(a, b), (b, a)], found.collection, classes, learn))
        cells = []
        for overlap in evaluation.OVERLAPS:
            scores = [evaluation.event_f1("", trial, overlap) for trial in trials]
            cells.append(f"F1 at {overlap}: {score_repeats(scores)}")
        yield f"{learn.__name__} on {found.collection.name}: {'; '.join(cells)}"


def joined(store: Path) -> Iterator[str]:
    if not (store / "joined/labels.csv").exists():
        join_ucf101(store / "joined")
    return events(store, store / "joined")


if __name__ == "__main__":
    folder, videos = Path(sys.argv[1]).resolve(), sample_data() / "videos"
    sets = {
        "symptoms": partial(whole_files, folder, videos / "symptoms"),
        "lips": partial(whole_files, folder, videos / "lips"),
        "ceiling": partial(events, folder, videos / "ceiling"),
        "falls": partial(events, folder, videos / "falls", "falling"),
        "joined": partial(joined, folder),
    }
    for name in sys.argv[2:] or sets:
        for line in sets[name]():
            print(line, flush=True)
