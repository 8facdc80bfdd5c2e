"""Graphs and text vectors to and from files."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.adjacency import normalise, vectors_with_similarity
from graphshot.kg.graph import PRETRAINING, Branch, Graph, check_size
from graphshot.pipeline.collection import block_slices, unit_length
from graphshot.pipeline.lists import WORKBOOKS, read_table

log = logging.getLogger(__name__)
EDGE_LISTS = (".csv", ".tsv", *WORKBOOKS)
GRAPH_SUFFIXES = (".npz", ".graphml", *EDGE_LISTS)


def write_graph(graph: Graph, path: Path) -> None:
    """Write ``.npz`` (nodes, adjacency and vectors) or ``.graphml`` (nodes and edges)."""
    if path.suffix.lower() == ".graphml":
        import networkx

        edges = networkx.from_numpy_array(np.triu(graph.adjacency, 1), nodelist=graph.nodes)
        edges.graph["name"] = graph.name
        networkx.write_graphml(edges, path)
        return
    views = [view for branch in graph.branches for view in branch.views]
    with path.open("wb") as file:
        np.savez(
            file,
            name=graph.name,
            nodes=graph.nodes,
            adjacency=graph.adjacency,
            vectors=np.hstack(views),
            widths=[view.shape[1] for view in views],
        )


def read_graph(path: Path, classes: Sequence[str], pretraining: Sequence[str]) -> Graph:
    """A user's graph, cut to the classes and to those ``pretraining`` classes that it has."""
    arrays = _read(path, "nodes", "adjacency")
    if "v-kg" in str(arrays.get("name", "")):
        raise GraphshotError(
            f"{path} is a V-KG: it was made from items that may be test items now. Pass --kg v-kg."
        )
    nodes, rows = _match(path, arrays["nodes"], classes, pretraining)
    adjacency = _matrix(path, arrays, "adjacency", len(arrays["nodes"]))
    if adjacency.shape[1] != len(adjacency) or adjacency.min() < 0:
        raise GraphshotError(f"{path} needs a square adjacency with no negative weight.")
    adjacency = np.maximum(adjacency, adjacency.T) / max(1, adjacency.max())
    np.fill_diagonal(adjacency, 1)
    if "vectors" in arrays:
        vectors = _matrix(path, arrays, "vectors", len(adjacency))
        blocks = block_slices(tuple(arrays.get("widths", [vectors.shape[1]])))
        views = tuple(unit_length(vectors[rows, block]) for block in blocks)
    else:  # Paths of up to four edges count, through nodes that are no class too.
        reach = np.linalg.matrix_power(normalise(adjacency), 4)
        views = (vectors_with_similarity(reach[rows][:, rows]),)
    return Graph(path.name, nodes, (Branch(path.name, views, adjacency[rows][:, rows]),))


def read_text_vectors(path: Path, classes: Sequence[str], pretraining: Sequence[str]) -> Graph:
    """A-KG on the user's own vectors, from an ``.npz`` with ``names`` and ``vectors``."""
    arrays = _read(path, "names", "vectors")
    nodes, rows = _match(path, arrays["names"], classes, pretraining)
    vectors = unit_length(_matrix(path, arrays, "vectors", len(arrays["names"]))[rows])
    return Graph(path.name, nodes, (Branch.from_views("a-kg", vectors),))


def _read(path: Path, *required: str) -> dict[str, np.ndarray]:
    try:
        if path.suffix.lower() in (".graphml", *EDGE_LISTS):
            arrays = _read_edges(path)
        else:
            with np.load(path) as archive:
                arrays = dict(archive)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile, ParseError) as error:
        raise GraphshotError(f"Cannot read {path} ({error}). Check the path and format.") from None
    if not set(required) <= arrays.keys():
        raise GraphshotError(f"{path} must be an .npz with the arrays {' and '.join(required)}.")
    return arrays


def _read_edges(path: Path) -> dict[str, np.ndarray]:
    import networkx

    if path.suffix.lower() in EDGE_LISTS:
        edges = networkx.Graph()
        for row in read_table(path, ["source", "target"], optional=["weight"]):
            weight = float((row.get("weight") or "1").replace(",", "."))
            ends = [row[end].replace("\N{NO-BREAK SPACE}", " ") for end in ("source", "target")]
            if all(ends):
                edges.add_edge(ends[0], ends[1], weight=weight)
            else:
                edges.add_nodes_from(filter(None, ends))
    else:
        try:
            edges = networkx.read_graphml(path)
        except networkx.NetworkXError as error:
            raise ValueError(error) from None
    check_size(len(edges))
    adjacency = networkx.to_numpy_array(edges)
    return {"name": np.array(edges.name), "nodes": np.array(list(edges)), "adjacency": adjacency}


def _match(
    path: Path, names: np.ndarray, classes: Sequence[str], pretraining: Sequence[str]
) -> tuple[tuple[str, ...], list[int]]:
    """The nodes to keep, and their rows in the file."""
    listed = [unicodedata.normalize("NFC", name) for name in names.astype(str).ravel().tolist()]
    if repeated := [name for name, count in Counter(listed).items() if count > 1]:
        raise GraphshotError(f"{path} lists {repeated[0]!r} twice. Keep one.")
    row_of = {name: row for row, name in enumerate(listed)}
    if missing := [name for name in classes if name not in row_of]:
        raise GraphshotError(
            f"{path} does not match the classes: it lacks {len(missing)} of them "
            f"({', '.join(missing[:10])}). Give each class a node, spelled as its label."
        )
    kept = {name: row_of[name] for name in classes}
    for name in pretraining:
        if (row := row_of.get(PRETRAINING + name, row_of.get(name))) is not None:
            kept[PRETRAINING + name] = row
    check_size(len(kept))
    if unused := len(listed) - len(set(kept.values())):
        log.info("%d names in %s are not classes of this run, and get no node", unused, path)
    return tuple(kept), list(kept.values())


def _matrix(path: Path, arrays: dict[str, np.ndarray], key: str, rows: int) -> np.ndarray:
    matrix = arrays[key]
    is_numeric = matrix.dtype.kind in "biuf" and np.isfinite(matrix).all()
    if matrix.ndim != 2 or len(matrix) != rows or not is_numeric:
        raise GraphshotError(f"In {path}, {key} needs one row of finite numbers for each name.")
    return matrix.astype(np.float32)
