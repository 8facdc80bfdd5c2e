"""Setting rows aside for a test, with every group on one side.

Labels are class numbers, or -1 for no label. Groups may be of any type.
"""

from collections.abc import Iterator

import numpy as np

FOLDS = 5

Split = tuple[np.ndarray, np.ndarray]
"""The rows to learn from, and the rows to test on."""


def rank_within(labels: np.ndarray) -> np.ndarray:
    """How many earlier entries have each entry's label."""
    order = np.argsort(labels, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def balanced_sample(labels: np.ndarray, most: int) -> np.ndarray:
    """At most ``most`` rows, in order. The largest classes give theirs up first."""
    order = np.random.default_rng(0).permutation(len(labels))
    return np.sort(order[np.argsort(rank_within(labels[order]), kind="stable")[:most]])


def grouped_folds(labels: np.ndarray, groups: np.ndarray) -> Iterator[Split]:
    """Cross-validation. A row is not tested where that leaves its class without an example.

    scikit-learn's ``StratifiedGroupKFold`` refuses classes with fewer rows than folds, and takes
    minutes for 100,000 groups.
    """
    rows = np.flatnonzero(labels >= 0)
    labels = labels[rows]
    _, first, group = np.unique(groups[rows], return_index=True, return_inverse=True)
    # Groups are dealt out class by class. One that spans classes goes by its rarest.
    rarest_last = np.argsort(-np.bincount(labels)[labels], kind="stable")
    home = labels[first]
    home[group[rarest_last]] = labels[rarest_last]
    order = np.random.default_rng(0).permutation(len(first))
    order = order[np.argsort(home[order], kind="stable")]
    # With no more folds than groups in a class, even classes stay even in training.
    count = int(np.clip(np.bincount(home).max(initial=0), 2, FOLDS))
    fold = np.argsort(order)[group] % count
    for number in range(count):
        test = (fold == number) & np.isin(labels, labels[fold != number])
        if test.any():
            yield rows[~np.isin(group, group[test])], rows[test]


def draw_shots(labels: np.ndarray, groups: np.ndarray, shots: int, seed: int) -> Split:
    """Up to ``shots`` examples of each class, from as many groups as still leave one to test on."""
    random = np.random.default_rng(seed)
    rows = random.permutation(np.flatnonzero(labels >= 0))
    labels, group = labels[rows], np.unique(groups[rows], return_inverse=True)[1]
    # One order of the groups serves all classes, so groups that span classes are used up together.
    turn = random.permutation(group.max() + 1)[group]
    last = np.zeros(labels.max() + 1, dtype=int)
    np.maximum.at(last, labels, turn)
    order = np.lexsort((turn, rank_within(turn * len(last) + labels)))
    order = order[turn[order] < last[labels[order]]]
    picks = order[rank_within(labels[order]) < shots]
    return np.sort(rows[picks]), np.sort(rows[~np.isin(group, group[picks])])
