"""Whether the interval holds on other videos, when the files are frames and no groups are given.

Frames are cut from the UCF101 sample in GRAPHSHOT_SAMPLE_DATA, and kept with their features in
the given folder, so that only the first run extracts them.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

import graphshot
from graphshot.pipeline.collection import Collection
from graphshot.trainer.evaluation.protocols import on_all_labels
from graphshot.trainer.evaluation.trials import NO_ROWS, Task
from graphshot.trainer.metrics import score_items
from graphshot.trainer.related import find_groups
from graphshot.trainer.sketch import Sketch

CLASSES, FRAMES = 10, 6
LAYOUTS = ("class/video/NN.jpg", "flat, meaningless names", "true groups", "no groups")


def load_frames(folder: Path) -> Collection:
    store = folder / "frames.zarr"
    if not store.exists():
        actions = sorted(Path(os.environ["GRAPHSHOT_SAMPLE_DATA"], "ucf101/UCF-101").iterdir())
        for video in (path for action in actions[::2][:CLASSES] for path in action.iterdir()):
            with av.open(video) as container:
                frames = list(container.decode(video=0))
            (place := folder / "frames" / video.parent.name / video.stem).mkdir(parents=True)
            for number, index in enumerate(np.linspace(0, len(frames) - 1, FRAMES).astype(int)):
                frames[index].to_image().save(place / f"{number:02}.jpg", quality=90)
        graphshot.extract(folder / "frames", backbone="siglip2+dinov2", store=store)
    return graphshot.load_features(store=store)


def one_draw(frames: Collection, videos_a_class: int, seed: int) -> list[list[float]]:
    """For each layout: whether the interval holds, the estimate, its width, and the truth."""
    random, videos = np.random.default_rng(seed), np.char.rpartition(frames.paths, "/")[:, 0]
    own = (np.unique(videos[frames.labels == name]) for name in frames.classes)
    drawn = np.isin(videos, [random.permutation(names)[:videos_a_class] for names in own])
    train, other = frames.select(drawn), frames.select(~drawn)
    # Numbers for class names keep the job hard enough for a leak to show.
    names, truths = (np.searchsorted(frames.classes, c.labels).astype(str) for c in (train, other))
    flat = replace(train, paths=np.char.add(train.hashes, "x.jpg"))
    rows = []
    for groups in (
        find_groups(Sketch(train), names),
        find_groups(Sketch(flat), names),
        videos[drawn],
        train.groups,
    ):
        collection = replace(train, labels=names, groups=groups)
        task = Task(collection, dict.fromkeys(np.unique(names).tolist(), ""))
        model, score = task.fit(task.labelled, NO_ROWS), on_all_labels(task).scores[0]
        answers = np.array(model.classes)[model.probabilities(other.vectors).argmax(axis=1)]
        truth = score_items("", answers == truths, truths).mean
        inside = score.low <= truth <= score.high
        rows.append([100 * inside, score.mean, score.high - score.low, truth])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--videos", type=int, nargs="+", default=[2, 4], help="for each class")
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    frames = load_frames(arguments.folder)
    print("| Videos a class | Layout | Inside, % | Estimate | Interval's width | Other videos |")
    print("|---" * 6 + "|")
    for count in arguments.videos:
        means = np.mean([one_draw(frames, count, seed) for seed in range(arguments.draws)], axis=0)
        for layout, row in zip(LAYOUTS, means, strict=True):
            print(f"| {count} | {layout} |", *(f"{mean:.1f} |" for mean in row), flush=True)


if __name__ == "__main__":
    main()
