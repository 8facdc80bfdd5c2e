import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch_geometric.data import Data

from graphshot.api.train import train
from graphshot.errors import GraphshotError
from graphshot.trainer.papers.citation import methods
from graphshot.trainer.papers.citation.gcn import GcnRecipe
from graphshot.trainer.papers.citation.planetoid import read_planetoid
from graphshot.trainer.papers.citation.program import classify_nodes
from graphshot.trainer.papers.citation.tables import citation_tables
from graphshot.trainer.papers.journal import Journal

QUICK = GcnRecipe(width=16, epochs=40, update_every=10, rate=0.05)
NODES = torch.arange(90)


@pytest.fixture
def quick_auto(monkeypatch):
    short = {name: replace(recipe, epochs=30) for name, recipe in methods.CANDIDATES.items()}
    monkeypatch.setattr(methods, "CANDIDATES", short)


def communities(**changes):
    """Three rings of nodes, with noisy features."""
    y = NODES % 3
    noise = torch.randn(90, 3, generator=torch.Generator().manual_seed(0))
    fields = {
        "x": torch.eye(3)[y] + 0.3 * noise,
        "edge_index": torch.stack([NODES, NODES.roll(3)]),
        "y": y,
        "train_mask": NODES < 15,
        "val_mask": (NODES >= 15) & (NODES < 45),
        "test_mask": NODES >= 45,
    }
    return Data(**fields | changes)


@pytest.mark.parametrize("method", ["gcn", "adaptive-gcn", "auto"])
def test_test_labels_change_nothing_but_the_score(method, quick_auto):
    scrambled = communities(y=torch.where(NODES >= 45, NODES % 7, NODES % 3))
    state = torch.get_rng_state()
    honest, other = (
        classify_nodes(data, method=method, seeds=2, gcn=QUICK)
        for data in (communities(), scrambled)
    )
    assert np.array_equal(honest.probabilities, other.probabilities)
    assert honest.results[0].mean > 90 > other.results[0].mean
    assert [score.method for score in honest.results] == list(dict.fromkeys([method, "gcn"]))
    assert torch.get_rng_state().equal(state)


def test_a_graph_with_no_masks_keeps_its_own_label_values(quick_auto):
    y = 10 * (NODES % 3) + 5
    partly = torch.where(NODES < 30, y, -1)[:, None]
    data = communities(y=partly, train_mask=None, val_mask=None, test_mask=None)
    result = classify_nodes(data, seeds=1, gcn=QUICK)
    assert result.classes.tolist() == [5, 15, 25]
    assert np.mean(result.predictions == y.numpy()) > 0.9
    assert (result.protocol["training_nodes"], result.protocol["validation_nodes"]) == (21, 9)
    assert "optimistic" in result.notes[0]


def test_equal_graphs_in_other_forms_give_equal_answers():
    plain = communities()
    both_ways = torch.cat([plain.edge_index, plain.edge_index.flip(0), plain.edge_index], dim=1)
    forms = [
        communities(edge_index=both_ways),
        communities(x=plain.x.double().to_sparse()),
        communities(edge_weight=torch.ones(90), train_mask=plain.train_mask.byte()),
    ]
    expected, *others = (
        classify_nodes(data, method="gcn", seeds=1, gcn=QUICK).probabilities
        for data in (plain, *forms)
    )
    assert all(np.allclose(other, expected, atol=1e-5) for other in others)


@pytest.mark.parametrize(
    "changes",
    [
        {"edge_index": torch.zeros(2, 0, dtype=torch.long)},
        {"x": torch.ones(90, 1)},
        {"x": torch.zeros(90, 4)},
    ],
)
def test_a_graph_with_no_edges_or_blank_features_gets_probabilities(changes, quick_auto):
    result = classify_nodes(communities(**changes), seeds=1, gcn=QUICK)
    assert np.allclose(result.probabilities.sum(1), 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": None}, "no `x`"),
        ({"x": torch.ones(90)}, r"shape \(90,\)"),
        ({"x": torch.where(NODES == 7, torch.nan, 1)[:, None]}, "infinite at node 7"),
        ({"y": torch.ones(90, 3)}, "one whole number"),
        ({"y": NODES / 7}, "one whole number"),
        ({"y": NODES * 0}, "fewer than two classes"),
        ({"y": NODES % 3 - 1}, "Node 0 of `train_mask` has no label"),
        ({"edge_index": torch.tensor([[0], [90]])}, "names node 90"),
        ({"edge_index": torch.zeros(5, 2)}, r"Pass \(2, edges\)"),
        ({"edge_weight": -torch.ones(90)}, "edge_weight"),
        ({"train_mask": NODES < 16}, "Node 15 is in both"),
        ({"train_mask": torch.ones(90, 10)}, "pass one column"),
        ({"train_mask": NODES < 3, "val_mask": None}, "none can be held out"),
    ],
)
def test_a_bad_graph_gets_its_cause(changes, message):
    with pytest.raises(GraphshotError, match=message):
        classify_nodes(communities(**changes))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no Cora under .*kimiyoung/planetoid"),
        ({"kg": "a-kg", "shots": 5}, "--kg, --shots would have no effect"),
        ({"features": "x", "senses": "y"}, "--features, --senses would"),
        ({"split": "half"}, "--split would"),
        ({"method": "auto", "recipe": "paper"}, "not the paper's"),
    ],
)
def test_train_explains_what_it_cannot_do(tmp_path, options, message):
    with pytest.raises(GraphshotError, match=message):
        train(dataset="cora", root=tmp_path, **options)


@pytest.fixture
def cora(sample_data, tmp_path):
    """A root that holds Cora alone."""
    raw = tmp_path / "root/Cora/raw"
    raw.mkdir(parents=True)
    for file in (sample_data / "planetoid/Cora/raw").iterdir():
        shutil.copyfile(file, raw / file.name)
    return tmp_path / "root"


def test_a_pickle_that_is_not_plain_data_is_refused(cora):
    (cora / "Cora/raw/ind.cora.y").write_bytes(pickle.dumps(print))
    with pytest.raises(GraphshotError, match=r"builtins\.print, which is not plain data"):
        read_planetoid("cora", cora)


def test_train_saves_predictions_and_leaves_the_root_alone(cora, tmp_path):
    before = sorted(cora.rglob("*"))
    result = train(dataset="cora", root=cora, recipe="paper", seeds=1, out=tmp_path / "out")
    assert [score.method for score in result.results] == ["adaptive-gcn", "gcn"]
    assert all(score.mean > 78 and score.ci95 > 0 for score in result.results)
    assert len((tmp_path / "out/predictions.csv").read_text().splitlines()) == 1 + 2708
    assert sorted(cora.rglob("*")) == before


def test_the_tables_resume_and_name_what_they_skip(cora, tmp_path, monkeypatch):
    first, rivals, second = citation_tables(cora, Journal(tmp_path / "journal.json"), 1, "cpu")
    scores = {row.label: row.ours.mean for row in first.rows if row.ours}
    assert list(scores) == ["Cora, gcn", "Cora, adaptive-gcn", "Cora, auto"]
    assert scores["Cora, auto"] > scores["Cora, gcn"] + 2
    assert all(row.ours is None and "ind.pubmed" in row.note for row in second.rows)

    monkeypatch.delattr(methods.NodeTrainer, "answer")
    assert citation_tables(cora, Journal(tmp_path / "journal.json"), 1, "cpu") == [
        first,
        rivals,
        second,
    ]
