"""Each equation of Ghosh et al. on a graph small enough to check by hand."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from graphshot.kg.adjacency import normalise
from graphshot.kg.graph import Branch, Graph
from graphshot.pipeline.collection import unit_length
from graphshot.trainer import baselines
from graphshot.trainer.papers.transfer import equations
from graphshot.trainer.papers.transfer.connectivity import gcn_connectivity, linear_connectivity
from graphshot.trainer.papers.transfer.deep_gcn import graph_convolution
from graphshot.trainer.papers.transfer.evaluation import Tally, paired_lead, subset_tally
from graphshot.trainer.papers.transfer.kernel_gcn import leave_out, train_kernel_gcn
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import DEFAULT, PAPER, paper_recipe

PATH = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], dtype=np.float32)
SIXTH = 6**-0.5


def test_equation_1_normalises_by_both_degrees():
    expected = [[1 / 2, SIXTH, 0], [SIXTH, 1 / 3, SIXTH], [0, SIXTH, 1 / 2]]
    assert_allclose(normalise(PATH), expected, rtol=1e-6)


def test_equation_2_sums_over_the_neighbours():
    hidden, weights = torch.tensor([[2.0], [0], [-4]]), torch.tensor([[3.0]])
    result = graph_convolution(torch.from_numpy(normalise(PATH)), hidden, weights)
    assert_allclose(result[:, 0], [3, 0.2 * -6 * SIXTH, 0.2 * -6], rtol=1e-6)


@pytest.mark.parametrize(("weight", "edge"), [(1, 0.375), (0.8, 0.3), (0, 0)])
def test_equations_3_and_4_mix_normalised_cosines_with_the_input(weight, edge):
    cosines = np.array([[1, 0.6], [0.6, 1]])  # Both degrees are 1.6, and 0.6 / 1.6 = 0.375.
    updated = equations.update_graph(cosines, np.eye(2), replace(PAPER, update_weight=weight))
    assert_allclose(updated, [[1 - edge, edge], [edge, 1 - edge]], rtol=1e-6)


def test_equations_5_and_6_compare_distances_to_the_sets_means():
    hidden = torch.tensor([[0.0, 0], [6, 0], [0, 8]])
    products, others = hidden @ hidden.T, torch.tensor([[1, 2], [0, 2], [0, 1]])
    assert_allclose(equations.distance_to_mean(products, others), [5, 52**0.5, 73**0.5], rtol=1e-6)
    # At unit length, dᴾ = (2, √2, 2) and dᴺ = √2: the second node adds only the margin.
    hidden = torch.tensor([[3.0, 0], [0, 2], [-1, 0]])
    triplets = equations.Triplets(torch.tensor([[2], [0], [0]]), torch.tensor([[1], [2], [1]]))
    loss = equations.triplet_loss(hidden @ hidden.T, triplets, 0.1).item()
    assert loss == pytest.approx(0.1 + 2 * (2 - 2**0.5) / 3)


def test_triplets_take_the_papers_ranks():
    line = -np.abs(np.subtract.outer(np.arange(20.0), np.arange(20.0))) / 20
    triplets = equations.Triplets.by_rank(line, PAPER)
    assert triplets.positives[0].tolist() == [1, 2]
    assert triplets.negatives[0].tolist() == [9, 10, 11, 12, 13, 14]
    assert equations.Triplets.by_rank(line[:4, :4], PAPER).negatives[0].tolist() == [3]


def test_equation_7_measures_the_change_when_a_node_is_cut_off():
    class OneLayer:
        def use_graphs(self, graphs):
            self.graph = graphs[0]

        def directions(self, without):
            return self.graph[:1] @ np.array([[1.0, 0], [2, 3], [5, 7]])

    change = gcn_connectivity(OneLayer(), [PATH], 0, np.array([1.0, -2]), [1, 2])
    assert change.tolist() == [4, 0]
    assert linear_connectivity(PATH, 0, layers=2).tolist() == [2, 2, 1]


def test_task_losses():
    outputs, weights = torch.tensor([[1.0, 0], [1, 0]]), torch.tensor([1.0, 3])
    assert equations.regression_loss(outputs, torch.eye(2), weights).item() == 1.5
    blurred = equations.episode_loss(outputs[None], torch.eye(2)[None], weights[None])
    assert blurred.item() == pytest.approx(np.log(2))


@pytest.mark.parametrize(("signal", "floor"), [(0.1, 0.95), (0, 0.6)])
def test_names_count_by_how_well_they_rank_and_not_by_their_cosines(signal, floor):
    """As with real text vectors, most of a name's length lies where no picture does."""
    means, noise, aside = unit_length(np.random.default_rng(0).normal(size=(3, 100, 24))).astype(
        "f4"
    )
    branch = Branch.from_views("a-kg", unit_length(means + 1.2 * noise))
    graph = Graph("a-kg", tuple(map(str, range(100))), (branch,))
    means, names = np.hstack([means, 0 * means]), unit_length(np.hstack([signal * means, aside]))
    problem = Problem(graph, 70, 0 * means[0], means[:70], names=names)
    answers = (means[70:] @ train_kernel_gcn(problem, DEFAULT, 0).directions().T).argmax(axis=1)
    assert np.mean(answers == np.arange(30)) > floor


def test_leaving_nodes_out_equals_ridge_without_them():
    vectors = torch.randn(5, 3, generator=torch.Generator().manual_seed(0))
    system = vectors @ vectors.T + torch.eye(5)
    coefficients = leave_out(system, torch.tensor([[3, 4], [0, 1]]))
    assert_allclose(coefficients[0, :, :3], system[3:, :3] @ system[:3, :3].inverse(), atol=1e-5)
    assert_allclose(coefficients[1, :, :2], 0, atol=1e-5)


def test_the_papers_special_cases():
    assert paper_recipe("ucf101", ["v-kg"], few_shot=True).learning_rate == 5e-5
    assert paper_recipe("hmdb51", ["a-kg", "v-kg"], few_shot=True).update_weight == 0.5
    hmdb = paper_recipe("hmdb51", ["a-kg"], few_shot=False)
    assert (hmdb.update_from_output, hmdb.triplet_weight) == (True, 0)


@pytest.mark.parametrize("items", [3, 9])
def test_baselines(items):
    vectors, labels = np.random.default_rng(0).normal(size=(items, 5)), np.arange(items) % 3
    expected = np.linalg.inv(vectors.T @ vectors + 0.1 * np.eye(5)) @ vectors.T @ np.eye(3)[labels]
    assert_allclose(baselines.ridge(vectors, labels, 3), expected.T, atol=1e-9)
    assert_allclose(baselines.class_means(vectors, labels, 3)[1], vectors[1::3].mean(axis=0))


def test_accuracy_is_a_mean_over_classes():
    tally = Tally(np.array([1, 1, 1, 0]), np.array([0, 0, 0, 1]), np.arange(4))
    assert tally.accuracy == 0.5
    assert_allclose(tally.by_class(3), [100, 0, np.nan])


def test_training_and_test_classes_join_by_the_harmonic_mean():
    tally = Tally(np.array([1, 1, 1, 0, 0, 0]), np.array([-2, -1, 0, 0, 1, 1]), np.arange(6))
    assert tally.accuracy == pytest.approx(2 * 1 * 0.25 / 1.25)
    score = tally.score("")
    assert score.low < score.mean == pytest.approx(40) and score.high > 40


def test_a_lead_on_every_seed_may_still_be_chance():
    def runs(*hits):
        return [Tally(np.arange(10) < right, np.zeros(10, int), np.arange(10)) for right in hits]

    lead = paired_lead(runs(6, 9), runs(5, 5), by_seed=True)
    assert lead.low < 0 < lead.mean == pytest.approx(25)


def test_subsets_remove_competing_classes():
    logits, labels = np.eye(5), np.arange(5)
    logits[0, 1] = 2
    assert 0.8 < subset_tally(logits, labels, labels, seed=1).accuracy < 1
