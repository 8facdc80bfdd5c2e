"""Key presses and clicks until a pile is 95% right, for a user who answers from the true labels.

The user talks to the page's real server. They name the classes, and then in each grid fix the
wrong guesses and press Enter. Pointing is free. A fix costs one key press if its class has a number
key or is the second guess, and otherwise two clicks. Shift and a number fixes all the files with
one guess, which the user does where it saves presses. The next grid is fetched at once, so it comes
from the model that has seen the fixes but not yet the accepted guesses.
"""

import csv
import io
from collections import Counter, defaultdict

import numpy as np

import graphshot
from benchmarks.accuracy.shared import feature_sets
from benchmarks.commands import scratch
from graphshot.pipeline.collection import Collection
from tests.support.page import labelling, settled

GRID, NUMBER_KEYS, AIM = 28, 10, 0.95
"""A window of 1440 × 860 pixels holds 28 cards."""


def fixing_cost(cards: list[dict], truth: dict[str, str], keyed: list[str]) -> int:
    def one(card: dict) -> int:
        name = truth[card["id"]]
        return 1 if name in keyed or name in [guess["name"] for guess in card["guesses"]] else 2

    runs = defaultdict(list)
    for card in cards:
        runs[card["guesses"][0]["name"]].append(card)
    return sum(
        min(
            (name != guess) + sum(one(card) for card in run if truth[card["id"]] != name)
            for name in {guess, *keyed}
        )
        for guess, run in runs.items()
    )


def label_pile(client, truth: dict[str, str], classes: list[str]) -> Counter:
    def right() -> float:
        rows = csv.DictReader(io.StringIO(client.get("/export/answers.csv").text.lstrip("\ufeff")))
        return float(np.mean([row["answer"] == truth[row["path"][:-4]] for row in rows]))

    def grid() -> list[dict]:
        return client.get("/api/cards", params={"view": "next", "count": GRID}).json()["cards"]

    client.post("/api/classes", json={"names": classes})
    settled(client)
    cards, spent = grid(), Counter(start=100 * (share := right()))
    while share < AIM:
        marks = [{"id": card["id"], "name": truth[card["id"]]} for card in cards]
        fixes = [
            m
            for m, card in zip(marks, cards, strict=True)
            if m["name"] != card["guesses"][0]["name"]
        ]
        client.post("/api/marks", json={"marks": fixes})
        settled(client)
        client.post("/api/marks", json={"accepted": marks})
        spent.update(seen=len(cards), actions=1 + fixing_cost(cards, truth, classes[:NUMBER_KEYS]))
        cards, share = grid(), right()
    return spent


def measure(rows: Collection) -> str:
    _, first = np.unique(rows.hashes, return_index=True)
    rows, classes = rows.select(first), [name.replace("_", " ") for name in rows.classes]
    truth = {
        str(k): name.replace("_", " ") for k, name in zip(rows.hashes, rows.labels, strict=True)
    }
    with scratch() as folder:
        paths, backbone = (
            np.char.add(rows.hashes, ".jpg"),
            "+".join(s.backbone for s in rows.settings),
        )
        np.savez(folder / "pile.npz", paths=paths, hashes=rows.hashes, features=rows.vectors)
        graphshot.import_features(folder / "pile.npz", backbone=backbone, store=folder / "store")
        with labelling("--store", folder / "store") as client:
            spent = label_pile(client, truth, classes)
    cells = [rows.name, len(classes), len(rows), f"{spent['start']:.0f}%", spent["seen"]]
    cells += [spent["actions"], f"{spent['actions'] / len(rows):.1%}"]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    print("| Set | Classes | Files | Right from names | Files seen | Presses and clicks | Share |")
    print("|---" * 7 + "|")
    for rows in feature_sets(__doc__):
        print(measure(rows), flush=True)


if __name__ == "__main__":
    main()
