"""Extraction's time and memory at ten times the files."""

from benchmarks.commands import copy_images, graphshot, scratch


def main() -> None:
    for count in (1, 200, 2000):
        with scratch() as folder:
            copy_images(folder / "root", count)
            flags = ["--root", folder / "root", "--store", folder / "store"]
            run = graphshot("extract", "--backbone", "dinov2", *flags)
            print(f"{count} images with dinov2: {run.seconds:.1f} s, {run.megabytes:.0f} MB")
