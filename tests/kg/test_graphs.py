import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from graphshot import GraphshotError
from graphshot.kg.adjacency import cosine_similarity, nearest, sparsify
from graphshot.kg.files import read_graph, read_text_vectors, write_graph
from graphshot.kg.graph import Branch, Graph, check_size, fuse
from graphshot.pipeline.collection import unit_length

SIMILARITY = np.array(
    [[1, 0.9, 0.5, -0.2], [0.9, 1, 0.6, -0.3], [0.5, 0.6, 1, -0.1], [-0.2, -0.3, -0.1, 1]]
)


def small_graph(name="a-kg", nodes=("cat", "dog", "pretraining:fox")):
    vectors = unit_length(np.random.default_rng(0).random((len(nodes), 4), dtype=np.float32))
    return Graph(name, nodes, (Branch.from_views(name, vectors),))


def test_edges_are_the_union_of_nearest_neighbours_without_negatives():
    expected = [[1, 0.9, 0, 0], [0.9, 1, 0.6, 0], [0, 0.6, 1, 0], [0, 0, 0, 1]]
    assert_allclose(sparsify(SIMILARITY, 1), expected, rtol=1e-6)
    assert_allclose(sparsify(SIMILARITY, None), SIMILARITY.clip(0), rtol=1e-6)


def test_ties_go_to_the_following_nodes_despite_rounding_noise():
    same = 1 + 1e-7 * np.random.default_rng(0).normal(size=(4, 4))
    assert nearest(same, 2).tolist() == [[1, 2], [2, 3], [3, 0], [0, 1]]


@given(st.integers(2, 30), st.integers(0, 1000))
def test_any_graph_is_symmetric_and_keeps_each_nodes_neighbours(nodes, seed):
    adjacency = sparsify(cosine_similarity(np.random.default_rng(seed).random((nodes, 3)) + 0.1))
    assert_array_equal(adjacency, adjacency.T)
    assert (adjacency > 0).sum(axis=1).min() >= min(nodes, 6)


def test_a_node_that_one_graph_lacks_stays_alone_in_its_branch():
    fused = fuse([small_graph(), small_graph("wordnet", ("dog", "cat"))])
    assert fused.nodes == ("cat", "dog", "pretraining:fox")
    assert fused.branches[1].adjacency[2].tolist() == [0, 0, 1]
    assert not fused.branches[1].views[0][2].any()


@pytest.mark.parametrize("suffix", [".npz", ".graphml"])
def test_written_graphs_read_back(tmp_path, suffix):
    write_graph(graph := small_graph(), path := tmp_path / f"graph{suffix}")
    read = read_graph(path, ["cat", "dog"], ["fox", "owl"])
    assert read.nodes == graph.nodes
    assert_allclose(read.adjacency, graph.adjacency, rtol=1e-6)
    with pytest.raises(GraphshotError, match=r"does not match the classes.*hen"):
        read_graph(path, ["cat", "hen"], [])


def test_a_saved_visual_graph_is_refused_since_it_could_leak(tmp_path):
    write_graph(small_graph("v-kg-1"), tmp_path / "graph.npz")
    with pytest.raises(GraphshotError, match="is a V-KG"):
        read_graph(tmp_path / "graph.npz", ["cat", "dog"], [])


def test_an_edge_list_relates_classes_through_other_nodes(tmp_path):
    (path := tmp_path / "edges.csv").write_text("source,target\ncat,pet\ndog,pet\ncar,vehicle\n")
    vectors = read_graph(path, ["cat", "dog", "car"], []).branches[0].views[0]
    assert vectors[0] @ vectors[1] > 0.5
    assert vectors[0] @ vectors[2] == pytest.approx(0, abs=1e-5)


def test_text_vectors_are_matched_by_name(tmp_path):
    np.savez(path := tmp_path / "t.npz", names=["dog", "cat"], vectors=[[0, 2], [3, 0]])
    assert_array_equal(read_text_vectors(path, ["cat", "dog"], []).branches[0].views[0], np.eye(2))
    np.savez(path, names=["dog", "cat"], vectors=[[0, np.nan], [3, 0]])
    with pytest.raises(GraphshotError, match="finite"):
        read_text_vectors(path, ["cat", "dog"], [])


@pytest.mark.parametrize("name", ["g.npz", "g.graphml", "g.csv"])
def test_a_file_of_another_kind_is_named(tmp_path, name):
    (tmp_path / name).write_text("<html></html>")
    with pytest.raises(GraphshotError, match=name):
        read_graph(tmp_path / name, ["cat"], [])


def test_the_size_limit_is_stated():
    with pytest.raises(GraphshotError, match="limit is 10,000"):
        check_size(10_001)
