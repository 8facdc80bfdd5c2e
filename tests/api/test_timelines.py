import csv
import json
from pathlib import Path

import av
import numpy as np
import pytest
from click.testing import CliRunner

import graphshot
from graphshot.commands.main import main
from graphshot.errors import GraphshotError
from graphshot.pipeline.spreadsheet import to_csv
from tests.support import media

ODD = "<b>$x$ --> y"
COLOURS = {"red": media.RED, ODD: media.BLUE}
EVENTS = [(1, 2, "red"), (3, 4, ODD), (5.4, 6, "red")]


def record(path, events, seed):
    frames = np.full((175, 8, 8, 3), 128)
    for start, end, name in events:
        frames[round(25 * start) : round(25 * end)] = COLOURS[name]
    frames += np.random.default_rng(seed).integers(-15, 15, frames.shape)
    return media.write_video(path, frames.astype(np.uint8).repeat(4, 1).repeat(4, 2))


@pytest.fixture
def training(workdir):
    for seed in range(3):
        record(workdir / f"videos/{seed}.mp4", EVENTS, seed)
    media.write_image(workdir / "videos/cover.png", np.zeros((32, 32, 3), np.uint8))
    rows = [(f"{seed}.mp4", *event) for seed in range(3) for event in EVENTS]
    Path("ranges.csv").write_bytes(to_csv([("path", "start", "end", "label"), *rows]))
    graphshot.extract("videos", backbone="pixels", clip_frames=5)
    return graphshot.train(labels="ranges.csv", out="model")


def test_training_on_ranges_tests_events_and_draws_them(training):
    assert "9 of 9 events were found" in training.verdict and training.results[0].mean == 100
    assert {(one.label, one.files) for one in training.per_class} == {("red", 6), (ODD, 3)}
    assert "data:image/png" in (page := training.report.read_text()) and ODD not in page
    with pytest.raises(GraphshotError, match="no effect on time ranges"):
        graphshot.train(labels="ranges.csv", shots=2)


def test_ranges_that_mark_nothing_are_called_guessing(training):
    starts = {0: 0.1, 1: 2.3, 2: 6.3}
    rows = [(f"{seed}.mp4", start, start + 0.4, "x") for seed, start in starts.items()]
    Path("ranges.csv").write_bytes(to_csv([("path", "start", "end", "label"), *rows]))
    result = graphshot.train(labels="ranges.csv")
    assert result.verdict.startswith("This timeline is little better than guessing")


def test_events_come_out_as_a_table_subtitles_scores_and_clips(training, workdir):
    record(workdir / "new/a.mp4", [(2, 3, ODD), (5, 6, "red")], 8)
    record(workdir / "new/quiet.mp4", [], 9)
    flags = "--subtitles subs --scores scores.csv --sort-into cut --csv events.csv --json"
    for _ in range(2):
        result = CliRunner().invoke(main, f"predict --model model new {flags}")
        assert result.exit_code == 0, result.output
    busy, quiet = json.loads(result.stdout)["predictions"]
    assert [s["label"] for s in busy["segments"]] == [ODD, "red"] and not quiet["segments"]
    times = [(s["start"], s["end"]) for s in busy["segments"]]
    np.testing.assert_allclose(times, [(2, 3), (5, 6)], atol=0.11)
    events, scores = (
        [*csv.DictReader(Path(name).read_text("utf-8-sig").splitlines())]
        for name in ("events.csv", "scores.csv")
    )
    assert [row["answer"] for row in events] == [ODD, "red", "background"]
    assert len(scores) == 2 * 140 and float(scores[110]["red"]) > 0.9 > 0.1 > float(
        scores[0]["red"]
    )
    with av.open("subs/a.vtt") as subtitles:
        assert sum(packet.size > 0 for packet in subtitles.demux()) == 2
    assert "&lt;b&gt;$x$ --&gt; y" in Path("subs/a.vtt").read_text()
    (clip,) = Path("cut/red").iterdir()
    with av.open(clip) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert abs(len(frames) - 25) <= 4
    np.testing.assert_allclose(np.median(frames, (0, 1, 2)), media.RED, atol=10)
    quiet = graphshot.predict("new/quiet.mp4", model="model").to_csv()
    assert quiet.splitlines()[0] == Path("events.csv").read_bytes().splitlines()[0]
    (held,) = graphshot.Predictor("model").predict(["new/a.mp4"])
    assert [(s.start, s.end) for s in held.segments] == times


def test_a_users_own_files_are_not_overwritten(training):
    Path("videos/0.vtt").write_text("WEBVTT\n")
    for options in ({"subtitles": "videos"}, {"scores": "ranges.csv"}):
        with pytest.raises(GraphshotError, match="did not write it"):
            graphshot.predict("videos/0.mp4", model="model", **options)
    with pytest.raises(GraphshotError, match="from 0 to 1"):
        graphshot.predict("videos/0.mp4", model="model", threshold=50)
