from math import exp, log, sqrt

import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphshot.trainer.papers.citation import node_features
from graphshot.trainer.papers.citation.consistency import (
    confident_targets,
    consistency_loss,
    propagate,
)
from graphshot.trainer.papers.citation.dropout import Dropout
from graphshot.trainer.papers.citation.gcn import Convolutions
from graphshot.trainer.papers.citation.graph import normalise_edges
from graphshot.trainer.papers.citation.learned_graph import UpdatedGraph, cosine_factor
from graphshot.trainer.papers.citation.network import Weights
from graphshot.trainer.papers.citation.soft_triple import (
    centre_spread,
    class_similarity,
    soft_triple_loss,
)
from graphshot.trainer.papers.sparse import SparseMatrix

PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
EDGE = 1 / sqrt(6)  # With self-loops, the degrees on the path are 2, 3 and 2.
NORMALISED_PATH = [[1 / 2, EDGE, 0], [EDGE, 1 / 3, EDGE], [0, EDGE, 1 / 2]]


def csr(rows):
    return scipy.sparse.csr_array(np.array(rows, dtype=np.float32))


def sparse(rows):
    return SparseMatrix.of(csr(rows))


def floats(rows):
    return torch.tensor(rows, dtype=torch.float32)


def test_equation_1_normalises_with_one_self_loop():
    assert np.allclose(normalise_edges(csr(PATH)).toarray(), NORMALISED_PATH)
    assert np.allclose(normalise_edges(csr(PATH + np.eye(3))).toarray(), NORMALISED_PATH)


def test_equation_2_sums_over_neighbours():
    adjacency = sparse(NORMALISED_PATH)
    layers = Convolutions(sparse([[1], [0], [2]]), adjacency, adjacency)
    weights = Weights(floats([[2, -1]]), floats([0, 0.75]), floats([[1], [1]]), floats([0]))
    assert_close(layers.hidden(weights), floats([[1, 0.25], [6 * EDGE, 0], [2, 0]]))


def test_equation_3_is_the_normalised_cosine_graph():
    factor = cosine_factor(floats([[2, 0], [3, 4], [0, 5]]))
    # The cosines are 0.6, 0.8 and 0, so the degrees are 1.6, 2.4 and 1.8.
    a, b = 0.6 / sqrt(1.6 * 2.4), 0.8 / sqrt(2.4 * 1.8)
    assert_close(factor @ factor.T, floats([[1 / 1.6, a, 0], [a, 1 / 2.4, b], [0, b, 1 / 1.8]]))


def test_equation_4_blends_the_two_graphs():
    factor = cosine_factor(floats([[1, 0], [1, 0]]))  # Every learned edge is 1/2.
    updated = UpdatedGraph(sparse(np.eye(2)), factor, factor, weight=0.8)
    assert_close(updated @ torch.eye(2), floats([[0.6, 0.4], [0.4, 0.6]]))


@given(st.integers(0, 999), st.integers(2, 30), st.integers(1, 8), st.floats(0, 1))
def test_the_low_rank_graph_equals_the_dense_one(seed, nodes, width, weight):
    torch.manual_seed(seed)
    hidden = torch.randn(nodes, width).relu()  # Some rows are all zeros.
    given_graph = torch.rand(nodes, nodes) * (torch.rand(nodes, nodes) < 0.3)
    cosines = torch.cosine_similarity(hidden[:, None], hidden[None], dim=-1)
    scale = cosines.sum(1).rsqrt().nan_to_num(posinf=0)
    dense = weight * scale[:, None] * cosines * scale + (1 - weight) * given_graph

    factor, rows = cosine_factor(hidden), slice(None, None, 2)
    low_rank = UpdatedGraph(sparse(given_graph[rows].numpy()), factor[rows], factor, weight)
    values = torch.randn(nodes, 3, requires_grad=True)
    ours, expected = low_rank @ values, dense[rows] @ values
    assert_close(ours, expected)
    assert_close(*(torch.autograd.grad(out.square().sum(), values) for out in (ours, expected)))


def test_soft_triple_by_hand():
    centres = floats([[[1, 0], [0, 1]], [[-1, 0], [0, -1]]])
    vectors = floats([[0.1, 0]])
    own, other = 0.1 * exp(1) / (exp(1) + 1), -0.1 * exp(-1) / (exp(-1) + 1)
    assert_close(class_similarity(vectors, centres), floats([[own, other]]))
    spread = 2 * sqrt(2) / (2 * 2 * 1)
    assert float(centre_spread(centres)) == pytest.approx(spread, abs=1e-5)
    expected = log(1 + exp(20 * (other - (own - 0.01)))) + 0.2 * spread
    loss = soft_triple_loss(vectors, torch.tensor([0]), 3 * centres)
    assert float(loss) == pytest.approx(expected, abs=1e-5)
    assert centre_spread(centres[:, :1]) == 0


def test_propagation_averages_the_hops():
    shift = sparse([[0, 0, 0], [1, 0, 0], [0, 2, 0]])
    assert_close(propagate(shift, floats([[3], [0], [0]]), 2), floats([[1], [1], [2]]))


def test_only_confident_nodes_have_targets():
    targets = confident_targets(floats([[0.75, 0.25], [0.55, 0.45]]).log(), 0.5, confidence=0.6)
    assert_close(targets, floats([[0.9, 0.1], [0, 0]]))
    assert float(consistency_loss(torch.zeros(2, 2), targets)) == pytest.approx(log(2) / 2)


def test_new_sparse_values_reach_the_gradient():
    matrix = sparse([[0, 1, 1], [1, 1, 0]]).with_values(floats([2, 3, 4, 5]))
    identity = torch.eye(3, requires_grad=True)
    product = matrix @ identity
    assert_close(product, floats([[0, 2, 3], [4, 5, 0]]))
    product.backward(floats([[1, 0, 0], [0, 1, 0]]))
    assert_close(identity.grad, floats([[0, 4, 0], [2, 5, 0], [3, 0, 0]]))


def test_dropout_masks_keep_the_mean_and_are_unrelated():
    dropout = Dropout(0.2, 40_000, torch.Generator().manual_seed(0), "cpu")
    first, second = dropout.mask(200, 200), dropout.mask(200, 200)
    assert first.unique().tolist() == [0, 1.25]
    assert float(first.mean()) == pytest.approx(1, abs=0.01)
    assert float((first * second).mean()) == pytest.approx(1, abs=0.02)


def test_the_principal_axis_is_stressed():
    features = csr([[9, 1], [9, -1], [9, 3]])  # The first column is large, and does not vary.
    axes = torch.from_numpy(node_features.principal_axes(features, count=1))
    assert_close(
        node_features.scale_principal_axes(torch.eye(2), axes, 0.5), floats([[0.5, 0], [0, 1.5]])
    )


@pytest.mark.parametrize("group", [20, 100])
def test_similar_nodes_share_a_word(monkeypatch, group):
    monkeypatch.setattr(node_features, "GROUP", group)
    monkeypatch.setattr(node_features, "BATCH", 7)
    words = np.arange(60) % 3
    links = node_features.similar_nodes(csr(np.eye(3)[words])).toarray()
    sources, targets = links.nonzero()
    assert set(sources) == set(range(60))
    assert (words[sources] == words[targets]).all()
    assert not links.diagonal().any()
    assert np.allclose(links, links.T)
