"""``auto`` beside easyfsl's methods, on the same features and 5-way episodes of 75 queries."""

import numpy as np
import torch
from easyfsl import methods

from benchmarks.accuracy import shared
from graphshot.pipeline.collection import Collection, embed, unit_length

EPISODES, WAYS, QUERIES = 200, 5, 75
PEERS = ("SimpleShot", "BDCSPN", "LaplacianShot", "TIM", "PTMAP")


def one_episode(rows: Collection, shots: int, balanced: bool, seed: int) -> dict[str, float]:
    """Unbalanced queries follow a Dirichlet distribution with α = 2, as in Veilleux et al."""
    random = np.random.default_rng(seed)
    rows = rows.select(np.isin(rows.labels, random.choice(rows.classes, WAYS, replace=False)))
    sizes = random.multinomial(QUERIES, random.dirichlet([2] * WAYS))
    sizes = [QUERIES // WAYS] * WAYS if balanced else sizes
    support, rest = shared.draw(rows, shots, "even", seed)
    labels = np.searchsorted(rows.classes, rows.labels)
    queries = np.concatenate([rest[labels[rest] == c][:size] for c, size in enumerate(sizes)])
    found = {
        name: shared.accuracy(shared.fit(one, support, queries), one.select(queries))
        for name, one in (("auto", rows), ("auto, no names", shared.without_names(rows)))
    }
    vectors = torch.tensor(unit_length(embed(rows.vectors, rows.widths)))
    for name in PEERS:
        peer = getattr(methods, name)()
        peer.process_support_set(vectors[support], torch.tensor(labels[support]))
        found[name] = (peer(vectors[queries]).argmax(dim=1).numpy() == labels[queries]).mean()
    return found


def main() -> None:
    for rows in shared.feature_sets(__doc__):
        kinds = [(shots, balanced) for balanced in (True, False) for shots in (1, 5)]
        runs = [[one_episode(rows, *kind, seed) for seed in range(EPISODES)] for kind in kinds]
        shared.header(rows.name, *(f"{'Balanced' if b else 'Unbalanced'}, {k}" for k, b in kinds))
        for name in runs[0][0]:
            shared.row(name, *(shared.cell([one[name] for one in episodes]) for episodes in runs))


if __name__ == "__main__":
    main()
