"""Finding files from one source, such as the frames of a video or a burst, without being told.

No distance means "related" everywhere: two blood cells are nearer than two frames of one clip.
So each distance is measured against the spread of the file's own class.
"""

import re
from collections.abc import Iterator

import numpy as np

from graphshot.kg.adjacency import nearest_neighbours
from graphshot.pipeline.collection import numbered, rows_by_number
from graphshot.pipeline.groups import Links, components, equal_rows, leaders
from graphshot.trainer.baselines import class_means
from graphshot.trainer.sketch import Sketch

NEAR, LOOSEST = 0.15, 0.42
"""Files are related below NEAR spreads, and up to LOOSEST in a class that is made of such files."""
MADE_OF_RELATIVES, LOOSENING = 0.24, 3.3
"""A class is, if the median distance to a nearest file is below this. Its limit is a multiple."""
CHAIN = 0.45
"""The part of that limit within which one pair of files is enough to join their groups."""
SHAPELESS, STRAY, FOLDER_SPREAD = 0.35, 0.8, 0.4
"""In spreads: the median gap in a class with no groups, a stray's reach, a source's width."""
LARGE, DENSE, IN_ORDER = 12, 0.09, 0.8
"""A large group is one source if its files lie densely, or resemble their neighbours by name."""
CLASSMATES, FEWEST_CLASSMATES = 48, 4
NUMBERED = re.compile(r"\d+[^\d/]*(\.\w+)$")


def find_groups(sketch: Sketch, labels: np.ndarray, copies: np.ndarray | None = None) -> np.ndarray:
    """The collection's groups, with related files joined. A given group is never changed.

    ``labels`` has a class name for each row. An unlabelled row ("") joins the labelled row that it
    is related to, if any. Rows with equal numbers in ``copies`` are known to be related.
    """
    collection = sketch.collection
    given, rows = collection.has_given_group, np.flatnonzero(labels != "")
    if given.all() or not len(rows):
        return collection.groups
    links = [equal_rows(collection.groups), *([] if copies is None else [equal_rows(copies)])]
    if sketch.is_wide and len(rows) > 1:
        group, limits = _sources(sketch, rows, np.unique(labels[rows], return_inverse=True)[1])
        links.append((rows, rows[equal_rows(group)[1]]))
        if len(pile := np.flatnonzero(labels == "")):
            found = nearest_neighbours(sketch.points[rows], 1, sketch.points[pile])
            cosines, nearest = (column[:, 0] for column in found)
            near = 1 - cosines < limits[nearest]
            links.append((pile[near], rows[nearest[near]]))
    joined = collection.groups[leaders(components(len(labels), *links), given)]
    return np.where(given, collection.groups, joined)


def class_spreads(points: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each row's upper quartile of distances to its class, which its relatives do not lower."""
    spreads, random = np.zeros(len(points)), np.random.default_rng(0)
    for rows in rows_by_number(classes):
        distances = 1 - points[rows] @ points[random.permutation(rows)[:CLASSMATES]].T
        spreads[rows] = np.sort(distances)[:, distances.shape[1] * 3 // 4]
    few = np.bincount(classes)[classes] < FEWEST_CLASSMATES
    if (known := spreads[np.bincount(classes)[classes] > 1]).size:
        spreads[few] = np.maximum(spreads[few], np.median(known))
    return np.maximum(spreads, 1e-6)


def _sources(
    sketch: Sketch, rows: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, and the distance below which another row is related to it."""
    group, limits, gaps = _cluster(sketch, rows, classes)
    if np.bincount(group).max() < LARGE:
        return group, limits
    large = [members for members in rows_by_number(group) if len(members) >= LARGE]
    points, paths = sketch.points[rows], sketch.collection.paths[rows]
    # The huskies among dogs are a tight group too. But they are pictures, and not a path.
    evidence = np.array(
        [(np.median(gaps[r]) / DENSE, _step(points[r], paths[r]) / IN_ORDER) for r in large]
    )
    loose = np.minimum(1.25 * evidence, np.median(evidence, axis=0)).min(axis=1) > 1
    if loose.any():
        inside = np.concatenate([large[number] for number in np.flatnonzero(loose)])
        kinds = np.unique(group[inside], return_inverse=True)[1]
        parts, limits[inside], _ = _cluster(sketch, rows[inside], kinds)
        group[inside] = len(group) + parts
    return group, limits


def _step(points: np.ndarray, paths: np.ndarray) -> float:
    """The distance to the next file by name, against that to the fourth next."""
    points = points[np.lexsort((paths, np.char.str_len(paths)))]
    near, far = (np.median(1 - (points[lag:] * points[:-lag]).sum(axis=1)) for lag in (1, 4))
    return float(near / max(far, 1e-6))


def _cluster(sketch: Sketch, among: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's group, its limit, and the distance to its nearest row in spreads."""
    points, paths = sketch.points[among], sketch.collection.paths[among]
    cosines, nearest = sketch.neighbours(among)
    spreads, members = class_spreads(points, classes), rows_by_number(classes)

    def by_class(values: np.ndarray) -> np.ndarray:
        return np.array([np.median(values[rows]) for rows in members])[classes]

    gaps = (1 - cosines[:, 0]) / spreads
    if np.quantile(gaps, 0.4) < MADE_OF_RELATIVES:
        # Among classes of frames, a tight one with no groups inside it is a single video.
        wide = np.quantile(spreads, 0.75)
        spreads[(by_class(spreads) < wide / 2) & (by_class(gaps) > SHAPELESS)] = wide
        gaps = (1 - cosines[:, 0]) / spreads
    usual = np.array([by_class(gaps), np.full(len(gaps), np.median(gaps))])
    usual = (usual * (usual < MADE_OF_RELATIVES)).max(axis=0)
    limits = np.clip(LOOSENING * usual, NEAR, LOOSEST) * spreads

    folders = [*_source_folders(points, classes, spreads, paths)]
    # Where the layout shows the sources, only very near files join two of them.
    placed = np.isin(np.arange(len(points)), np.concatenate([rows for rows, _ in folders]))
    reach = np.where(placed, NEAR * spreads, limits)

    # Chains of near files follow a moving camera.
    chained = np.maximum(NEAR * spreads, CHAIN * reach)
    starts, ranks = np.nonzero(1 - cosines < np.minimum(chained[:, None], chained[nearest]))
    group = components(len(points), (starts, nearest[starts, ranks]), *folders)
    # Then whole groups join, by their mean distance, which cannot creep through a whole class.
    while (count := group.max() + 1) > 1:
        means, allowed = (class_means(v, group, count) for v in (points, reach[:, None]))
        # A group is no nearer to another than its members are to their nearest files.
        asking = np.unique(group[1 - cosines[:, 0] < allowed[group, 0]])
        if len(asking) < 2:
            break
        likeness, other = (found[:, 0] for found in nearest_neighbours(means[asking], 1))
        near = 1 - likeness < np.minimum(allowed[asking], allowed[asking[other]])[:, 0]
        if not near.any():
            break
        group = components(count, (asking[near], asking[other[near]]))[group]
    # In a class of frames, the few that a cut or a pan left over go with their nearest file.
    strays = ~placed & (by_class(gaps) < SHAPELESS) & (usual > 0)
    for _ in range(2 if strays.any() else 0):
        sizes = np.bincount(group)[group]
        outside = (group[nearest] != group[:, None]) & (classes[nearest] == classes[:, None])
        distances = np.where(outside, 1 - cosines, np.inf) / spreads[:, None]
        small = strays & (sizes < np.quantile(sizes, 0.75) / 2) & (distances.min(axis=1) < STRAY)
        rows = np.flatnonzero(small)[np.argsort(distances[small].min(axis=1), kind="stable")]
        rows = rows[np.unique(group[rows], return_index=True)[1]]  # One link for each group.
        ends = nearest[rows, distances[rows].argmin(axis=1)]
        group = components(group.max() + 1, (group[rows], group[ends]))[group]
    return group, limits, gaps


def _source_folders(
    points: np.ndarray, classes: np.ndarray, spreads: np.ndarray, paths: np.ndarray
) -> Iterator[Links]:
    """Subfolders, and names that differ only in their last number, if they are tight as a rule.

    That tells ``run/video3/`` from ``dog/husky/``, and holds a video with a cut in it together.
    """
    names = [f"{number}/{path}" for number, path in zip(classes, paths.tolist(), strict=True)]
    for keys in ([n.rpartition("/")[0] for n in names], [NUMBERED.sub(r"\1", n) for n in names]):
        _, first, key, sizes = np.unique(numbered(keys, dict.fromkeys(keys)), True, True, True)
        means = class_means(points, key, len(sizes))
        inside = (1 - np.square(means).sum(axis=1)) * sizes / np.maximum(sizes - 1, 1)
        ratios = inside / (np.bincount(key, spreads) / sizes)
        part = (sizes > 1) & (sizes < np.bincount(classes)[classes[first]])
        usual = np.median(ratios[part]) if 2 * sizes[part].sum() > len(key) else 1
        rows = np.flatnonzero(
            (((sizes > 1) & (ratios < FOLDER_SPREAD)) | (part & (usual < FOLDER_SPREAD)))[key]
        )
        yield rows, first[key[rows]]
