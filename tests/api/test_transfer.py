"""Graphs and transfer on real features, text encoders and pretraining classifiers."""

import json
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import graphshot
from benchmarks import class_graphs
from graphshot import GraphshotError
from graphshot.api.graphs import build_graph
from graphshot.api.training import transfer
from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.commands.kg import kg as kg_command
from graphshot.kg import build, words
from graphshot.pipeline.backbones import text_vectors
from graphshot.pipeline.collection import numbered
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store import Store
from graphshot.trainer.metrics import calibration_error
from graphshot.trainer.papers.transfer import kernel_gcn, recipes, training
from graphshot.trainer.papers.transfer.methods import PROPAGATED, TransferLearner
from graphshot.trainer.papers.transfer.recipes import DEFAULT, PAPER
from tests.support import CHECKOUT

FUSED = "a-kg+vn-kg+v-kg"


def imported(folder, arrays, dataset="ucf101", backbone="i3d"):
    np.savez(folder / "in.npz", **arrays)
    store = str(folder / "store")
    graphshot.import_features(folder / "in.npz", store=store, dataset=dataset, backbone=backbone)
    return store


@pytest.fixture(scope="module")
def clips(sample_data):
    with np.load(sample_data / "reference/ucf101-i3d.npz") as file:
        return {key: file[key] for key in ("paths", "labels", "features")}


@pytest.fixture(scope="module")
def images(sample_data):
    with np.load(sample_data / "reference/mini-imagenet-dinov2.npz") as file:
        return {key: file[key][::3] for key in ("paths", "labels", "features")}


@pytest.fixture(scope="module")
def options(clips, sample_data, tmp_path_factory):
    store = imported(tmp_path_factory.mktemp("ucf"), clips)
    return TrainOptions(
        store=store, split=str(sample_data / "splits/ucf101-sample-1.json"), seeds=1
    )


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(training, "draw_updates", lambda *_: {})
    monkeypatch.setattr(training, "draw_class_accuracy", lambda *_: b"")


def accuracies(options, *methods):
    run = Experiment.open(options).run(0)
    return np.array([100 * run.tally(run.learner.fit(method)).accuracy for method in methods])


def test_the_main_command_saves_a_classifier_that_gives_its_score(options, tmp_path):
    result = graphshot.train(store=options.store, kg="v-kg", few_shot=True, seeds=1, out=tmp_path)
    assert [s.method for s in result.results] == ["adaptive-gcn", "gcn", "class-mean", "ridge"]
    assert (result.protocol["shots"], result.protocol["test_items"]) == (5, 84)
    run = Experiment.open(replace(options, kg="v-kg", split=None)).run(0)
    features = graphshot.load_features(store=options.store).select(run.rows)
    saved = graphshot.load_classifier(tmp_path)
    assert saved.classes == run.split.train + run.split.test
    answers = np.array(run.split.test)[saved.logits(features.vectors)[:, -12:].argmax(axis=1)]
    assert 100 * np.mean(answers == features.labels) == pytest.approx(result.results[0].mean)
    assert len(list(tmp_path.glob("*.png"))) == len(list(tmp_path.glob("accuracy.*"))) == 3


@pytest.mark.parametrize(
    ("kg", "shots", "baseline", "floor", "lead"),
    [
        ("a-kg", 0, "ridge", 70, -3),
        (FUSED, 1, "class-mean", 85, 1),
        ("v-kg", 5, "class-mean", 95, -1),
    ],
)
def test_the_default_on_the_folds(options, sample_data, kg, shots, baseline, floor, lead):
    options = replace(options, kg=kg, shots=shots or None)
    folds = [replace(options, split=str(path)) for path in sample_data.glob("splits/*.json")]
    ours, simple = np.mean([accuracies(fold, DEFAULT, baseline) for fold in folds], axis=0)
    assert ours > max(floor, simple + lead)


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    ("recipe", "few_shot"), [("default", False), ("default", True), ("paper", True)]
)
def test_test_items_never_reach_the_classifier(
    options, clips, tmp_path, monkeypatch, recipe, few_shot
):
    monkeypatch.setattr(recipes, "PAPER", replace(PAPER, epochs=2, update_every=1))
    kg = FUSED if recipe == "default" else "v-kg"
    options = replace(options, kg=kg, few_shot=few_shot, recipe=recipe)
    (tmp_path / "honest").mkdir()  # A graph from another test's store differs in its last bits.
    honest = transfer.run(replace(options, store=imported(tmp_path / "honest", clips)))
    is_query = np.isin(clips["paths"], honest.predictions.items.paths)
    random, scrambled = np.random.default_rng(0), {key: own.copy() for key, own in clips.items()}
    scrambled["features"][is_query] = random.random((is_query.sum(), 1024))
    if not few_shot:  # With shots, the labels decide which items become supports.
        scrambled["labels"][is_query] = random.permutation(clips["labels"][is_query])
    other = transfer.run(replace(options, store=imported(tmp_path, scrambled)))
    assert other.results[0].mean < 25
    assert_array_equal(other.classifier.weights, honest.classifier.weights)
    assert_array_equal(other.classifier.bias, honest.classifier.bias)


def test_a_learner_reads_neither_the_queries_nor_their_labels(options):
    experiment = Experiment.open(replace(options, kg=FUSED))
    run, groups = experiment.run(0), experiment.source.features.groups
    assert not {*groups[run.rows]} & {*groups[run.learner.labels >= 0]}
    vectors = run.learner.vectors.copy()
    vectors[run.rows] = np.nan
    blind = replace(run.learner, vectors=vectors)
    for method in (DEFAULT, "class-mean", "ridge"):
        assert_array_equal(blind.fit(method).weights, run.learner.fit(method).weights)


@pytest.mark.parametrize(
    ("asked", "graphs", "shots"),
    [
        ({"kg": "v-kg+A-KG"}, ["a-kg", "v-kg"], 5),
        ({"kg": FUSED, "few_shot": False}, ["a-kg", "vn-kg"], 0),
        ({"kg": "a-kg", "shots": 2}, ["a-kg", "v-kg"], 2),
        ({"few_shot": True}, ["v-kg"], 5),
        ({}, ["a-kg"], 0),
    ],
)
def test_graphs_and_shots_agree(options, asked, graphs, shots):
    experiment = Experiment.open(replace(options, **asked))
    assert (experiment.options.graphs, experiment.options.supports) == (graphs, shots)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"kg": "v-kg", "few_shot": False}, "--zero-shot allows none"),
        ({"kg": "b-kg"}, "Unknown graph 'b-kg'"),
        ({"kg": "v-kg", "shots": 12}, "Basketball has too few items for 12 shots"),
        ({"split": "gosh"}, "Unknown split gosh"),
    ],
)
def test_mistakes_are_named(options, asked, message):
    with pytest.raises(GraphshotError, match=message):
        transfer.run(replace(options, **asked))


@pytest.mark.parametrize("asked", [{"method": "svm"}, {"recipe": "papers"}, {"recipe": None}])
def test_an_unknown_method_or_recipe_is_refused(tmp_path, asked):
    with pytest.raises(GraphshotError, match=f"Unknown {next(iter(asked))} .* Choose from"):
        graphshot.train(store=tmp_path, **asked)


@pytest.mark.usefixtures("no_pictures")
def test_a_described_class_without_items_joins_the_classifier(options, tmp_path):
    (tmp_path / "classes.txt").write_text("PlayingCello\n")
    (tmp_path / "split.json").write_text('{"test": ["PlayingCello", "Diving"]}')
    outcome = transfer.run(
        replace(options, classes=tmp_path / "classes.txt", split=str(tmp_path / "split.json"))
    )
    features = graphshot.load_features(store=options.store)
    violins = features.vectors[features.labels == "PlayingViolin"]
    assert outcome.classifier.classes[-2:] == ("Diving", "PlayingCello")
    assert outcome.classifier.logits(violins)[:, -2:].argmax(axis=1).all()


@pytest.mark.parametrize(("recipe", "plain"), [(DEFAULT, "plain_default"), (PAPER, "plain_paper")])
def test_networks_equal_their_plain_forms(options, recipe, plain):
    problem = Experiment.open(replace(options, kg="a-kg")).run(0).learner.problem.sample(60, 0)
    recipe = replace(recipe, epochs=5, update_every=2)
    ours = getattr(class_graphs, plain.replace("plain", "our"))(problem, recipe, 0)
    assert ours == pytest.approx(getattr(class_graphs, plain)(problem, recipe, 0), rel=0.02)


def test_the_papers_recipe_learns_and_updates_its_graph(options):
    run = Experiment.open(replace(options, kg="a-kg", recipe="paper")).run(0)
    fit = run.learner.fit(replace(PAPER, epochs=40))
    given, updated = (graphs[0] for graphs in fit.network.history)
    assert ((updated > 0) != (given > 0)).any()
    assert run.tally(fit).accuracy > 2 / 12


def test_unlabelled_items_update_every_graph_and_their_labels_are_not_read(options):
    experiment = Experiment.open(replace(options, kg="a-kg+vn-kg", unlabelled=True))
    run = experiment.run(0)
    assert (run.learner.labels[run.learner.unlabelled] == -1).all()
    alone = replace(run.learner, unlabelled=run.rows[:0])
    head, before = run.learner.fit(DEFAULT), alone.fit(DEFAULT)
    assert run.tally(head).accuracy > run.tally(before).accuracy + 0.05
    assert run.tally(run.learner.fit(PROPAGATED)).accuracy > run.tally(alone.fit("ridge")).accuracy
    given, learned, from_clips = (
        head.network.given,
        before.network.history[-1],
        head.network.history[-1],
    )
    for graphs in zip(given, learned, from_clips, strict=True):
        assert len({graph.tobytes() for graph in graphs}) == 3


def test_updates_beat_one_pass_on_a_pile_with_rare_classes(sample_data, tmp_path):
    with np.load(sample_data / "reference/mini-imagenet-dinov2.npz") as file:
        store = imported(tmp_path, dict(file), "mini-imagenet", "dinov2")
    options = TrainOptions(store=store, kg="a-kg", split="validation", unlabelled=True)
    run = Experiment.open(options).run(0)
    leads = []
    for random in map(np.random.default_rng, range(8)):
        kept = random.random(len(run.rows)) < 0.1 ** (random.permutation(16)[run.labels] / 15)
        fit = replace(run.learner, unlabelled=run.rows[kept]).fit
        leads.append(run.tally(fit(DEFAULT)).accuracy - run.tally(fit(DEFAULT.fixed())).accuracy)
    assert np.mean(leads) > 0.01


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize("unlabelled", [False, True])
def test_the_classifier_of_all_classes_is_calibrated(images, tmp_path, unlabelled):
    store = imported(tmp_path, images, "mini-imagenet", "dinov2")
    options = TrainOptions(store=store, kg="wordnet", method="adaptive-gcn", seeds=1)
    outcome = transfer.run(replace(options, split="generalised:official", unlabelled=unlabelled))
    items, scores = outcome.predictions.items, outcome.predictions.probabilities
    stored = graphshot.load_features(store=store)
    vectors = stored.vectors[numbered(items.paths, stored.paths)]
    assert_allclose(outcome.classifier.probabilities(vectors), scores, atol=1e-3)
    correct = np.array(outcome.classifier.classes)[scores.argmax(axis=1)] == items.labels
    assert min(correct[items.splits == part].mean() for part in ("train", "test")) > 0.15
    assert calibration_error(scores.max(axis=1), correct) < 0.2
    assert calibration_error(scores.max(axis=1), correct, items.labels) < 0.15


@pytest.mark.usefixtures("no_pictures")
def test_base_to_novel_tests_both_halves_on_the_official_test_items(options):
    experiment = Experiment.open(replace(options, split="base-to-novel"))
    for seed, groups in enumerate(["0[1-7]", "(0[89]|1[0-4])"]):
        run = experiment.run(seed)
        assert all(re.search(f"_g{groups}_", path) for path in experiment.features.paths[run.rows])
        assert (run.learner.labels[run.rows] == -1).all()
        base, novel = run.tally(run.learner.fit("ridge")).parts
        assert base.accuracy > novel.accuracy > 0.4


def test_all_way_takes_its_shots_from_the_official_training_items(options):
    outcome = transfer.run(replace(options, split="official", shots=2))
    assert set(outcome.predictions.items.splits) == {"test"}
    assert len(outcome.classifier.classes) == 25
    assert min(score.mean for score in outcome.results) > 70
    with pytest.raises(GraphshotError, match="--kg would have no effect"):
        transfer.run(replace(options, split="official", kg="v-kg"))


def test_flags_that_no_graph_reads_are_refused(options, tmp_path):
    (tmp_path / "c.csv").write_text("class,description\nDiving,into a pool\n")
    with pytest.raises(GraphshotError, match="No graph would read the descriptions"):
        transfer.run(replace(options, kg="v-kg", classes=tmp_path / "c.csv"))
    for flag, value in {"shots": 2, "recipe": "paper"}.items():
        with pytest.raises(GraphshotError, match=f"--{flag} would have no effect"):
            build_graph("vn-kg", store=options.store, **{flag: value})


def test_a_large_graph_trains_on_a_part_of_itself(options, monkeypatch):
    monkeypatch.setattr(kernel_gcn, "MAX_TRAINING_NODES", 150)
    ours, ridge = accuracies(replace(options, kg="a-kg"), DEFAULT, "ridge")
    assert ours > max(65, ridge - 5)


def test_images_without_a_pretraining_classifier(images, tmp_path):
    store = imported(tmp_path, images, "mini-imagenet", "dinov2")
    options = TrainOptions(store=store, kg="wordnet")
    run = Experiment.open(options).run(0)
    assert (run.learner.problem.known, len(run.split.test)) == (64, 20)
    assert accuracies(options, DEFAULT) > 20


def test_meaningless_names_do_not_spoil_the_examples(images, tmp_path):
    names = np.unique(images["labels"])
    np.savez(
        tmp_path / "t.npz", names=names, vectors=np.random.default_rng(0).normal(size=(100, 64))
    )
    store = imported(tmp_path, images, "folder", None)
    options = TrainOptions(store=store, kg="a-kg", shots=1, text_vectors=tmp_path / "t.npz")
    ours, means = accuracies(options, DEFAULT, "class-mean")
    assert ours > means - 1.5


def test_concatenated_backbones_keep_the_pretraining_classes(options, clips, tmp_path):
    noise = np.random.default_rng(0).normal(size=(300, 384))
    both = clips | {"features": np.hstack([noise, clips["features"]])}
    store = imported(tmp_path, both, backbone="dinov2+i3d")
    assert accuracies(replace(options, store=store, kg="a-kg"), DEFAULT) > 55


def test_a_backbone_that_reads_text_uses_its_own_text_vectors(options, clips, tmp_path):
    phrases = [words.node_words(name)[0] for name in clips["labels"].tolist()]
    noise = np.random.default_rng(0).normal(scale=0.02, size=(300, 512))
    like_text = clips | {"features": text_vectors(Settings("xclip"), phrases) + noise}
    options = replace(options, store=imported(tmp_path, like_text, backbone="xclip"), kg="a-kg")
    ours, names, ridge = accuracies(options, DEFAULT, "names", "ridge")
    assert min(ours, names, ridge) > 90


def test_the_example_in_the_docs(options, workdir):
    (workdir / "features.zarr").symlink_to(options.store)
    page = (CHECKOUT / "docs/adaptive-gcn.md").read_text()
    exec(page.split("```python")[1].split("```")[0], example := {})
    edges = example["run"].learner.fit(example["dense"]).network.history[-1][0] > 0
    assert edges.sum(axis=1).min() > 20


def test_numeric_names_are_refused_by_name(clips, tmp_path):
    numbered = clips | {"labels": (np.arange(300) // 12).astype(str)}
    with pytest.raises(GraphshotError, match="Class '0' has no usable word"):
        build_graph("a-kg", store=imported(tmp_path, numbered, "folder", None))


def test_graphs_are_cached_under_their_inputs(options, monkeypatch):
    store = Store.open(options.store)
    request = build.GraphRequest(kind="vn-kg", features="ucf101-i3d", classes=["Biking", "Diving"])
    first = build.build_graph(store, request)
    assert build.build_graph(store, replace(request, excluded=["archery"])).name != first.name
    monkeypatch.setattr(words, "sentence_vectors", None)
    again = build.build_graph(store, build.GraphRequest(**json.loads(json.dumps(asdict(request)))))
    assert (again.name, again.nodes) == (first.name, first.nodes)
    assert_array_equal(again.adjacency, first.adjacency)


def test_kinetics_features_replace_classifier_rows(clips, tmp_path):
    def vectors(graph):
        return dict(zip(graph.nodes, graph.branches[0].views[0], strict=True))

    before = vectors(build_graph("v-kg", store=imported(tmp_path, clips), shots=12))
    archery = {"paths": [f"archery/{n}.mp4" for n in range(12)], "labels": ["archery"] * 12}
    store = imported(tmp_path, archery | {"features": clips["features"][:12]}, "kinetics400")
    after = vectors(build_graph("v-kg", store=store, dataset="ucf101", shots=12))
    assert_allclose(after["pretraining:archery"], after["Archery"], atol=1e-6)
    assert_array_equal(after["pretraining:yoga"], before["pretraining:yoga"])


def test_kg_commands(options, tmp_path):
    def invoke(*arguments):
        result = CliRunner().invoke(kg_command, [*arguments, "--store", options.store, "--json"])
        return json.loads(result.stdout)

    built = invoke("build", "--kg", "a-kg", "--out", str(tmp_path / "g.npz"))
    adjacency = np.load(tmp_path / "g.npz")["adjacency"]
    assert (built["nodes"], 2 * built["edges"]) == (425, np.count_nonzero(adjacency) - 425)
    shown = invoke("show", "--node", "playingviolin", "--out", str(tmp_path / "g.png"))
    assert shown["neighbours"][0]["neighbour"] == "pretraining:playing violin"
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


def test_reproduction_marks_subsets_skips_missing_data_and_resumes(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(recipes, "PAPER", replace(PAPER, epochs=1))
    store = imported(tmp_path, {key: own[:96] for key, own in clips.items()}, backbone=None)
    arguments = {"store": store, "out": tmp_path / "out", "root": tmp_path, "seeds": 1}
    tables = graphshot.reproduce_ghosh(**arguments)
    assert [table.title[6] for table in tables[-7:]] == list("3456777")
    ucf, hmdb = tables[-8].rows, tables[-7].rows
    assert ucf[1].paper == 53.27
    assert all(row.ours and "not comparable: a subset" in row.note for row in ucf)
    assert all(row.ours is None and "no hmdb51 features" in row.note for row in hmdb)
    assert len(list((tmp_path / "out").glob("ucf101-a-kg-*.png"))) == 3
    assert all(row.ours for row in tables[-3].rows if row.label.startswith("ucf101"))
    assert "ESZSL" in (tmp_path / "out/ghosh.tex").read_text()
    monkeypatch.setattr(TransferLearner, "fit", None)
    assert graphshot.reproduce_ghosh(**arguments) == tables
