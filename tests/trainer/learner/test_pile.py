"""Learning from unlabelled rows, and advice on them."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from graphshot.kg import adjacency
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.learner import Config
from graphshot.trainer.learner.advice import choose_to_label, expected_errors, propose_groups
from graphshot.trainer.learner.file_graph import neighbour_graph
from graphshot.trainer.model import load_classifier
from graphshot.trainer.splits import rank_within
from tests.support.blobs import CENTRES, blob_vectors, blobs, right


@pytest.mark.parametrize(
    "counts", [[60] * 5, [150, 70, 40, 20, 15], [100, 100, 1, 1, 1], [20] * 30]
)
def test_the_pile_helps_its_own_files_and_new_ones_whatever_its_proportions(fit, counts):
    rows, new = blobs(counts, noise=1.5), blobs(counts, seed=1, noise=1.5)
    alone, helped = fit(rows.select(rank_within(rows.labels) == 0)), fit(rows, shots=1)
    for asked in (rows, new):
        assert right(helped, asked).mean() > right(alone, asked).mean() + 0.05


def test_named_classes_that_do_not_occur_take_no_files(fit):
    rows = blobs([100, 100], noise=2)
    assert right(fit(rows, shots=0, names=np.arange(8)), rows).mean() > 0.95


def test_classes_with_an_example_that_do_not_occur_take_no_files(fit):
    rows = blobs([100, 100, 1, 1, 1, 1], noise=0.8)
    # Each class has two kinds, which an absent class could take over.
    kinds = 0.6 * CENTRES[10 + np.arange(len(rows)) % 2] * (rank_within(rows.labels) > 0)[:, None]
    rows = replace(rows, vectors=(rows.vectors + kinds).astype("f4"))
    assert right(fit(rows, shots=1), rows).mean() > 0.98


@pytest.mark.parametrize("counts", [[1] * 8, [2, 2, 1], [3, 1, 1, 1]])
def test_a_tiny_pile_is_labelled_as_well_as_by_the_names_alone(fit, counts):
    rows = blobs(counts, noise=1.5)
    assert right(fit(rows, shots=0, names=np.arange(8)), rows).all()


def test_new_files_of_labelled_classes_are_found_though_the_pile_has_none(fit):
    rows, new = blobs([10] * 8, noise=1.5), blobs([50] * 8, seed=1, noise=1.5)
    model = fit(rows, shots=np.r_[0, 0, [10] * 38], names=np.arange(8))
    assert right(model, new).mean() > 0.97


def test_a_saved_model_keeps_the_piles_answers_and_knows_them_by_hash(fit, tmp_path):
    rows = blobs([30] * 3)
    fit(rows, shots=1).save(tmp_path)
    model, pile = load_classifier(tmp_path), rows.select(rank_within(rows.labels) > 0)
    assert right(model, replace(pile, vectors=np.roll(pile.vectors, 30, axis=0))).all()
    unknown = model.answer(pile.vectors, np.full(len(pile), ""))[0]
    assert (unknown == model.probabilities(pile.vectors)).all()


def test_strangers_in_the_pile_stay_unsure(fit):
    rows = blobs([60] * 5, noise=0.8)
    model = fit(rows, shots=np.r_[5, 5, 5, [0] * 37])
    unsure, known = model.answer(rows.vectors, rows.hashes)[1], rows.labels < "03"
    assert unsure[~known].mean() > 0.8 and unsure[known].mean() < 0.05


def test_scores_follow_the_piles_proportions_and_not_the_labels(fit):
    rows = blobs([3100, 130], noise=3)
    pile = rows.select(rank_within(rows.labels) >= 100)
    scores = fit(rows, shots=100).answer(pile.vectors, pile.hashes)[0]
    assert scores[:, 1].sum() == pytest.approx(30, abs=25)


def test_the_expected_errors_are_near_the_real_ones(fit):
    rows = blobs([150] * 5, noise=3)
    model, pile = fit(rows, shots=15), rows.select(rank_within(rows.labels) >= 15)
    assert expected_errors(model, pile) == pytest.approx((~right(model, pile)).sum(), rel=0.35)


def test_copies_leave_the_graph_sparse():
    graph = neighbour_graph(np.repeat(blob_vectors([0, 1]), 500, axis=0), Config())
    assert graph.nnz <= 2 * Config().neighbours * 1000
    assert graph.sum(axis=1) == pytest.approx(1, abs=1e-4) and not graph.diagonal().any()


@pytest.mark.parametrize("queries", [None, 500])
def test_the_approximate_search_finds_most_true_neighbours(monkeypatch, queries):
    points = unit_length(blob_vectors(np.arange(2500) % 40) - 1)
    search = partial(adjacency.nearest_neighbours, points[500:], 5, queries and points[:queries])
    exact = search()[1]
    monkeypatch.setattr(adjacency, "EXACT_PAIRS", 0)
    assert (search()[1] == exact).mean() > 0.95


def test_the_approximate_search_needs_little_memory_for_a_crowd_of_copies():
    points = np.repeat(unit_length(blob_vectors([0, 1])), 8000, axis=0)
    tracemalloc.start()
    cosines, rows = adjacency.nearest_neighbours(points, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # The products within one crowd take 256 MB.
    assert cosines.min() > 0.999 and (rows != np.arange(len(rows))[:, None]).all()


def test_the_first_files_to_label_cover_the_pile(fit):
    rows = blobs([120, 60, 30, 15], noise=0.7)
    picks = choose_to_label(rows, np.full(len(rows), ""), None, 4)
    assert sorted(rows.labels[picks]) == rows.classes
    labels = np.where((rows.labels < "02") & (rank_within(rows.labels) < 10), rows.labels, "")
    picks = choose_to_label(rows, labels, fit(rows, np.r_[10, 10, [0] * 38]), 2)
    assert sorted(rows.labels[picks]) == ["02", "03"]


def test_proposed_groups_are_the_clusters():
    rows = blobs([50, 40, 30], noise=0.7)
    assert [set(rows.labels[group]) for group in propose_groups(rows)] == [{"00"}, {"01"}, {"02"}]
