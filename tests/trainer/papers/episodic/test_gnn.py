from dataclasses import replace

import numpy as np
import pytest
import torch

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.model import load_classifier
from graphshot.trainer.papers.episodic.classifier import gnn_classifier
from graphshot.trainer.papers.episodic.corrected import CorrectedMeans
from graphshot.trainer.papers.episodic.gnn import Budget, budget_for, fit_gnn, scorer
from graphshot.trainer.papers.episodic.losses import Objective, graph_loss, normalised_laplacian
from graphshot.trainer.papers.episodic.networks import EdgeScores, ShenGcn
from graphshot.trainer.papers.episodic.pools import make_benchmark

BUDGET = Budget(steps=40, episodes=16, queries=2, rate=3e-3)
DISTANCES = np.abs(np.arange(16)[:, None] - np.arange(16))
both_architectures = pytest.mark.parametrize("architecture", ["default", "shen"])


def trained(features, architecture, shots=2, objective=None, budget=BUDGET):
    benchmark = make_benchmark(features, ways=3, shots=shots, count=50)
    objective = objective or Objective.of("similarity", DISTANCES)
    vectors = unit_length(features.vectors)
    return fit_gnn(vectors, benchmark, architecture, objective, budget=budget), benchmark


def random_network(architecture):
    torch.manual_seed(0)
    network = ShenGcn(6, 3) if architecture == "shen" else CorrectedMeans(torch.randn(4, 6))
    for weight in network.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    return network.double().eval(), torch.randn(2, 3, 2, 6).double(), torch.randn(2, 4, 6).double()


def test_the_laplacian_of_a_small_graph():
    weights = torch.tensor([[0.0, 1, 3], [1, 0, 0], [3, 0, 0]])
    root = 3**0.5 / 2
    expected = torch.tensor([[1, -0.5, -root], [-0.5, 1, 0], [-root, 0, 1]])
    torch.testing.assert_close(normalised_laplacian(weights[None])[0], expected)


def test_the_loss_on_two_supports_and_a_query():
    # The query is of the first class. As written, the loss gives that pair no weight.
    distances = np.array([[0, 4], [4, 0]])
    adjacency = (1 - torch.eye(3)) / 2
    graph = (2 * 0.5**2 + 4 * (0.5**0.5 - 0.5) ** 2) ** 0.5
    nodes = torch.tensor([0, 1, 0])
    loss = graph_loss(adjacency[None], torch.tensor(distances).float(), nodes[None])
    assert loss == pytest.approx(graph, abs=1e-5)
    given = (torch.zeros(1, 1, 2), adjacency[None, None], nodes[None, :2], nodes[None, :1])
    assert Objective.of("distance", distances)(*given) == pytest.approx(
        0.1 * np.log(2) + 0.9 * graph
    )
    assert Objective.of("none", distances)(*given) == pytest.approx(np.log(2))


def test_the_similarity_form_wants_an_edge_within_a_class_and_the_distance_form_does_not():
    distances, nodes = np.array([[0, 8], [8, 0]]), torch.tensor([0, 0, 1, 1])
    within = (nodes[:, None] == nodes).float() - torch.eye(4)
    across = (nodes[:, None] != nodes).float()
    for form, better, worse in (("similarity", within, across), ("distance", across, within)):
        weights = Objective.of(form, distances).class_weights
        assert graph_loss(better[None], weights, nodes[None]) < graph_loss(
            worse[None], weights, nodes[None]
        )


def test_the_adjacency_equals_the_network_on_all_pairs():
    layer, nodes = EdgeScores(5).double().eval(), torch.randn(2, 4, 5).double()
    scores = layer.mlp((nodes[:, :, None] - nodes[:, None]).abs().flatten(0, 2)).view(2, 4, 4)
    torch.testing.assert_close(layer(nodes), scores * (1 - torch.eye(4)))


def test_shens_network_propagates_twice_over_the_adjacency_of_its_graph_loss():
    network, supports, queries = random_network("shen")
    logits, adjacency = (answer[0, 0] for answer in network(supports, queries))
    labels = torch.cat([torch.eye(3).repeat_interleave(2, 0), torch.zeros(1, 3)])
    nodes = torch.cat([torch.cat([supports[0].flatten(0, 1), queries[0, :1]]), labels], dim=1)
    scale = adjacency.sum(1).rsqrt().diag()
    kipf = scale @ adjacency @ scale
    hidden = torch.nn.functional.leaky_relu(kipf @ nodes @ network.hidden)
    torch.testing.assert_close(logits, (kipf @ hidden @ network.output)[-1])


@both_architectures
def test_reordering_supports_does_not_change_the_answer(architecture):
    network, supports, queries = random_network(architecture)
    torch.testing.assert_close(network(supports.flip(2), queries)[0], network(supports, queries)[0])


def test_the_default_does_not_depend_on_the_order_of_classes():
    network, supports, queries = random_network("default")
    logits = network(supports, queries)[0]
    torch.testing.assert_close(network(supports.flip(1), queries)[0], logits.flip(2))


@both_architectures
def test_a_query_is_answered_alone_wherever_it_stands(architecture):
    """A query's place in the episode tells its label, so the place must not matter."""
    network, supports, queries = random_network(architecture)
    alone = torch.cat([network(supports, query)[0] for query in queries.split(1, dim=1)], dim=1)
    torch.testing.assert_close(network(supports, queries)[0], alone)


def test_the_untrained_default_is_class_means():
    _, supports, queries = random_network("default")
    logits = CorrectedMeans(torch.randn(4, 6)).double()(supports, queries)[0]
    cosines = torch.cosine_similarity(queries[:, :, None], supports.mean(2)[:, None], dim=-1)
    torch.testing.assert_close(logits, np.exp(2.3) * cosines, rtol=1e-5, atol=1e-5)


@both_architectures
def test_a_query_label_reaches_the_loss_but_never_the_forward_pass(
    clusters, architecture, monkeypatch
):
    from graphshot.trainer.papers.episodic.episodes import Episodes

    def first_step():
        seen = []

        def objective(*arguments):
            loss = Objective.of("distance", DISTANCES)(*arguments)
            seen.extend([*arguments[:2], loss])
            return loss

        trained(clusters(), architecture, objective=objective, budget=replace(BUDGET, steps=1))
        return seen

    logits, adjacency, loss = first_step()
    thinned = Episodes.thinned
    monkeypatch.setattr(
        Episodes, "thinned", lambda e, n: thinned(replace(e, answers=(e.answers + 1) % 3), n)
    )
    other_logits, other_adjacency, other_loss = first_step()
    assert torch.equal(logits, other_logits) and torch.equal(adjacency, other_adjacency)
    assert loss != other_loss


@both_architectures
def test_the_test_classes_do_not_shape_the_network(clusters, architecture):
    features, budget = clusters(), replace(BUDGET, steps=3)
    gnn, benchmark = trained(features, architecture, budget=budget)
    features.vectors[benchmark.test.rows] = 7
    other, _ = trained(features, architecture, budget=budget)
    torch.testing.assert_close(other.network.state_dict(), gnn.network.state_dict(), rtol=0, atol=0)
    np.testing.assert_equal(vars(other.space), vars(gnn.space))


@both_architectures
def test_a_saved_gnn_takes_any_supports_in_any_order(clusters, architecture, tmp_path):
    features = clusters(noise=0.3)
    gnn, benchmark = trained(features, architecture)
    inputs = gnn.space(unit_length(features.vectors))
    assert benchmark.accuracies(scorer(gnn.network, inputs))["test"].mean() > 0.9
    gnn_classifier(gnn, features, benchmark).with_supports(features.vectors, features.labels).save(
        tmp_path
    )
    saved = load_classifier(tmp_path)
    assert saved.classes == tuple(features.classes)
    for count in (2, 3, 7):
        rows = np.concatenate([8 * number + np.arange(1 + number % 5) for number in range(count)])
        queries = 8 * np.arange(count) + 7
        answers = [
            saved.with_supports(features.vectors[order], features.labels[order]).probabilities(
                features.vectors[queries]
            )
            for order in (rows, np.random.default_rng(0).permutation(rows))
        ]
        np.testing.assert_array_equal(*answers)
        assert answers[0].argmax(1).tolist() == list(range(count))
        assert answers[0].sum(1) == pytest.approx(1, abs=1e-5)
    with pytest.raises(GraphshotError, match="two classes"):
        saved.with_supports(features.vectors[:2], ["a", "a"])
    with pytest.raises(GraphshotError, match="12 numbers"):
        saved.probabilities(np.zeros((1, 5), dtype=np.float32))


def test_a_graph_too_large_for_the_paper_network_is_refused():
    with pytest.raises(GraphshotError, match="125 at most, not 200"):
        budget_for("shen", 20, 10)
