"""Joining rows into groups that a test must not split."""

from collections.abc import Sequence

import numpy as np

Links = tuple[np.ndarray, np.ndarray]


def components(count: int, *links: Links) -> np.ndarray:
    """A number for each of ``count`` rows, the same for those that ``links`` connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends: np.ndarray = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), ends), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def equal_rows(keys: np.ndarray) -> Links:
    """Each row, and the first with its key."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.arange(len(keys)), first[inverse]


def leaders(component: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """For each row, the first of its component that is ``preferred``, or else the first."""
    order = np.argsort(~preferred, kind="stable")
    return order[np.unique(component[order], return_index=True)[1]][component]


def merge_groups(groups: Sequence[str], hashes: Sequence[str]) -> list[str]:
    """Join the groups that share a file's bytes. An item without a group gets its hash as one."""
    own = [group or digest for group, digest in zip(groups, hashes, strict=True)]
    if len(set(zip(own, hashes, strict=True))) == len(set(hashes)):
        return own  # Nothing to join, and so no need to wait for SciPy's import.
    names, group = np.unique(own, return_inverse=True)
    component = components(len(names), (group, group[equal_rows(np.array(hashes))[1]]))
    # A joined group takes its first given name, so that it does not pass for a default one.
    return names[leaders(component, np.isin(names, groups))[group]].tolist()
