"""Commands that should answer at once, and predict from a cold start."""

from benchmarks.commands import copy_videos, graphshot, python, scratch
from benchmarks.measure import compare, require


def main() -> None:
    with scratch() as folder:
        copy_videos(folder / "videos", 50)
        (new,) = copy_videos(folder / "new", 1, offset=1)
        store, model = ["--store", folder / "store"], folder / "model"
        extract = [
            "extract",
            "--root",
            folder / "videos",
            "--backbone",
            "xclip",
            "--clips",
            1,
            *store,
        ]
        graphshot(*extract)
        train = ["train", "--out", model, *store]
        for name, command in {
            "--help": ["--help"],
            "status": ["status", *store],
            "extract with nothing to do": extract,
            "train on 50 videos, with its report": train,
        }.items():
            print(f"{name}: {min(graphshot(*command).seconds for _ in range(3)):.2f} s")
        ours = min(graphshot("predict", "--model", model, new, "--json", *store) for _ in range(2))
        plain = min(python("-m", "benchmarks.plain", model, new) for _ in range(2))
        label = ours.json["predictions"][0]["labels"][0]["label"]
        require(label == plain.json, f"{label} against {plain.json}")
        compare(
            "predict on one new video", "a plain script", plain.seconds, ours.seconds, "same label"
        )
