"""The labelling page's waits with 100,000 and 5,000 made-up items, through the real server."""

import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import graphshot
from benchmarks.commands import scratch
from benchmarks.measure import require, timed
from tests.support.page import chromium, labelling, settled

CLASSES = ["cat", "dog", "fox", "owl", "deer", "hare", "boar", "crow", "lynx", "wolf"]
BACKBONE, WIDTH = "siglip2+dinov2", 768 + 384
EXAMPLES, ROUNDS = 100, 20
WAIT_FOR_GUESSES = """new Promise(function look(done) {
    document.querySelector(".card.tinted") ? done() : setTimeout(look, 5, done);
})"""


def serve_pile(stack: ExitStack, folder: Path, count: int):
    """A client of a server that has fitted its first labels, and each item's true class by id."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % len(CLASSES)
    vectors = random.standard_normal((count, WIDTH), np.float32)
    vectors += random.standard_normal((len(CLASSES), WIDTH), np.float32)[labels] / 4
    paths, ids = [f"{n}.jpg" for n in range(count)], [f"{n:032x}" for n in range(count)]
    names = np.array(CLASSES)[labels]
    given = np.where(np.arange(count) < EXAMPLES, names, "")
    np.savez(folder / "pile.npz", paths=paths, hashes=ids, labels=given, features=vectors)
    graphshot.import_features(folder / "pile.npz", backbone=BACKBONE, store=folder / "store")
    seconds, client = timed(lambda: stack.enter_context(labelling("--store", folder / "store")))
    print(f"{count:,} items: the server is up after {seconds:.1f} s", flush=True)
    return client, dict(zip(ids, names.tolist(), strict=True))


def label_one(client, truth: dict[str, str]) -> float:
    (card,) = client.get("/api/cards", params={"view": "next", "count": 1}).json()["cards"]
    body = {"marks": [{"id": card["id"], "name": truth[card["id"]]}]}
    seconds, answer = timed(lambda: client.post("/api/marks", json=body))
    require(answer.json()["saved"] == 1, "the label was not saved")
    return seconds


def search(client, **query) -> float:
    seconds, answer = timed(lambda: client.post("/api/search", json=query))
    require(len(answer.json()["cards"]) == 24, answer.text)
    return seconds


def report(what: str, seconds: list[float]) -> None:
    median, worst = 1000 * np.median(seconds), 1000 * max(seconds)
    print(f"  {what}: median {median:.0f} ms, slowest of {len(seconds)} {worst:.0f} ms", flush=True)


def large(stack: ExitStack, folder: Path) -> None:
    tab = stack.enter_context(chromium()).new_page()
    client, truth = serve_pile(stack, folder, 100_000)
    start = time.perf_counter()
    tab.goto(client.url, wait_until="commit")
    tab.evaluate(WAIT_FOR_GUESSES)
    print(f"  first grid in Chromium, with guesses: {time.perf_counter() - start:.2f} s")
    tab.close()
    report("a label saved, during refits", [label_one(client, truth) for _ in range(5 * ROUNDS)])
    settled(client)
    report("search by example", [search(client, like={"id": key}) for key in [*truth][:ROUNDS]])
    # Phrases that no run has cached, so that each goes through the text encoder.
    phrases = [f"an animal at night, {time.time_ns() + n}" for n in range(ROUNDS + 1)]
    first, *others = [search(client, text=phrase) for phrase in phrases]
    print(f"  first search by words, which loads the text encoder: {first:.1f} s")
    report("search by new words", others)
    report("search by words again", [search(client, text=phrase) for phrase in phrases[1:]])


def small(stack: ExitStack, folder: Path) -> None:
    client, truth = serve_pile(stack, folder, 5000)

    def until_suggested() -> None:
        label_one(client, truth)
        require(settled(client)["has_model"], "there is no model")

    report("new suggestions after a label", [timed(until_suggested)[0] for _ in range(10)])


def main() -> None:
    for part in (small, large):
        with scratch() as folder, ExitStack() as stack:
            part(stack, folder)
