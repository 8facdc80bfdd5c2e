from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GCNConv

from graphshot.trainer.papers.citation import gcn
from graphshot.trainer.papers.citation.lasso import smoothed_features, train_lasso
from graphshot.trainer.papers.citation.methods import NodeTrainer, weighted_average
from graphshot.trainer.papers.citation.network import EpochLogits, best_probabilities
from graphshot.trainer.papers.citation.task import read_task


@pytest.fixture
def club():
    data = KarateClub()[0]
    data.val_mask = torch.isin(torch.arange(34), torch.tensor([5, 16, 26]))
    return data


def test_the_plain_gcn_takes_the_same_steps_as_gcnconv(club):
    graph, recipe = read_task(club).graph, gcn.GcnRecipe(width=8, dropout=0, epochs=5)
    start = gcn.initial_weights(graph, 8, torch.Generator().manual_seed(0))
    layers = torch.nn.ModuleList([GCNConv(34, 8), GCNConv(8, graph.class_count)])
    for layer, weight, bias in zip(layers, start[::2], start[1::2], strict=True):
        layer.load_state_dict({"lin.weight": weight.T, "bias": bias})
    optimiser = torch.optim.Adam(layers.parameters(), 0.005, weight_decay=5e-4)

    def logits():
        return layers[1](layers[0](club.x, club.edge_index).relu(), club.edge_index)

    for checkpoint in gcn.train_plain(graph, recipe, seed=0):
        optimiser.zero_grad()
        cross_entropy(logits()[club.train_mask], club.y[club.train_mask]).backward()
        optimiser.step()
        assert_close(checkpoint.all_logits(), logits())
        assert_close(checkpoint.validation_logits, logits()[club.val_mask])


def test_the_plain_gcn_also_tries_rows_that_sum_to_one(club):
    graph, recipe = read_task(club).graph, gcn.GcnRecipe(width=8, epochs=20)
    faint = replace(graph, features=1e-6 * graph.features)
    answers = [NodeTrainer(one, recipe).answer("gcn", 0).probabilities for one in (graph, faint)]
    assert np.allclose(*answers, atol=1e-4)


def test_the_lasso_finds_the_few_words_that_decide():
    random = torch.Generator().manual_seed(0)
    y, nodes = torch.arange(900) % 3, torch.arange(900)
    x = torch.cat([torch.eye(3)[y], torch.rand(900, 400, generator=random) < 0.2], dim=1)
    masks = {"train_mask": nodes < 30, "val_mask": nodes >= 30}
    graph = read_task(Data(x=x, y=y, edge_index=nodes.expand(2, -1), **masks)).graph
    assert train_lasso(graph, smoothed_features(graph), 0).argmax(1).eq(y).float().mean() > 0.95


def test_an_adaptive_checkpoint_keeps_the_weights_and_graph_of_its_epoch(club):
    recipe = gcn.GcnRecipe(width=8, epochs=10, update_every=3)
    checkpoints = list(gcn.train_adaptive(read_task(club).graph, recipe, seed=0))
    assert len(checkpoints) == 7
    for checkpoint in checkpoints:
        assert_close(checkpoint.all_logits()[club.val_mask], checkpoint.validation_logits)


def test_the_second_layer_reads_the_updated_graph(club, monkeypatch):
    monkeypatch.setattr(gcn, "cosine_factor", lambda hidden: torch.ones(len(hidden), 1))
    recipe = gcn.GcnRecipe(width=8, epochs=2, update_every=1, update_weight=1)
    (checkpoint,) = gcn.train_adaptive(read_task(club).graph, recipe, seed=0)
    logits = checkpoint.all_logits()
    assert_close(logits, logits[:1].expand_as(logits))


def test_validation_nodes_choose_the_epoch_and_the_candidates(club):
    graph = read_task(club).graph
    right = torch.eye(4)[club.y]
    wrong = right.roll(1, dims=1)
    epochs = [EpochLogits(logits[club.val_mask], logits.clone) for logits in (wrong, right, wrong)]
    assert best_probabilities(epochs, graph).argmax(1).equal(club.y)

    candidates = {"bad": 9 * wrong, "fair": right / 2, "good": right}
    answer = weighted_average({k: v.softmax(1) for k, v in candidates.items()}, graph)
    assert answer.shares == pytest.approx({"bad": 0, "fair": 0.5, "good": 0.5}, abs=1e-4)
    assert np.allclose(
        answer.probabilities, (right.softmax(1) + (right / 2).softmax(1)) / 2, atol=1e-4
    )
