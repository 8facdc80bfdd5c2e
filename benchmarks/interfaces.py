"""Each feature through the command line, Python and HTTP, on a small and a large input."""

import shutil
from functools import partial
from pathlib import Path

import graphshot as package
from benchmarks.commands import copy_images, graphshot, scratch
from benchmarks.measure import require, timed
from tests.support.server import serving


def main() -> None:
    print("| Feature | Files | Command, s | Python, s | HTTP, s |\n|---|---|---|---|---|")
    with scratch() as folder:
        for count in (8, 200):
            measure(folder / str(count), count)


def measure(folder: Path, count: int) -> None:
    """Half of the files are sorted into four classes, and half are unlabelled."""
    root, store, model = folder / "files", folder / "store", folder / "model"
    for number, path in enumerate(copy_images(folder / "copies", count)):
        place = root / (f"class_{4 * number // count}" if number % 2 else "unlabelled")
        place.mkdir(parents=True, exist_ok=True)
        shutil.move(path, place)
    new = copy_images(folder / "new", 1 if count < 10 else count, offset=7)

    def row(feature: str, files: int, arguments: list, call, *more: float) -> None:
        seconds = graphshot(*arguments, "--store", store).seconds, timed(call)[0], *more
        print(f"| {feature} | {files} |", *(f"{one:.2f} |" for one in seconds), flush=True)

    extract = partial(package.extract, root, store=folder / "other")
    row("`extract`", count, ["extract", "--root", root], extract)
    package.train(store=store)  # Imports what the timed call needs.
    row("`train`", count, ["train", "--out", model], partial(package.train, store=store, out=model))
    package.search("a dog", store=store)
    row("`search`", count, ["search", "a dog"], partial(package.search, "a dog", store=store))

    with serving(model) as (client, _):
        post = partial(client.post, "/predict", files=[("file", p.read_bytes()) for p in new])
        post(files=[("file", new[0].read_bytes())])
        served, response = timed(post)
        require(len(response.json()["predictions"]) == len(new), response.text)
    predictor = package.Predictor(model)
    predictor.predict(new[:2])
    command = ["predict", "--model", model, folder / "new"]
    row("`predict`", len(new), command, partial(predictor.predict, new), served)
