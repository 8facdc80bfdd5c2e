"""X-CLIP, SigLIP and DINOv2: our whole command against the model card's loop, already loaded."""

from functools import partial

import graphshot as api
from benchmarks import plain
from benchmarks.commands import agreement, copy_images, copy_videos, graphshot, scratch
from benchmarks.measure import compare, timed

INPUTS = {"xclip": (copy_videos, 75), "siglip": (copy_images, 160), "dinov2": (copy_images, 480)}
FLOORS = {"float32": 0.99, "auto": 0.99, "int8": 0.98}


def main() -> None:
    for name, (copy, count) in INPUTS.items():
        with scratch() as folder:
            paths = copy(folder / "timed", count)
            copy(folder / "other", 16, offset=1)
            recipe = plain.model_card(name)
            recipe(paths[:2])
            plain_seconds, expected = timed(partial(recipe, paths))
            for precision, floor in FLOORS.items():
                command = ["extract", "--backbone", name, "--precision", precision, "--clips", 1]
                command += ["--fps", "native", "--store", folder / precision, "--root"]
                graphshot(*command, folder / "other")
                run = graphshot(*command, folder / "timed", "--name", "timed")
                vectors = api.load_features("timed", store=folder / precision).vectors
                work = f"{name}, {precision}, {count} files"
                compare(
                    work,
                    "the model card",
                    plain_seconds,
                    run.seconds,
                    agreement(vectors, expected, floor),
                )
