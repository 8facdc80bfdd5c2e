import gc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import graphshot
from graphshot.errors import GraphshotError
from graphshot.pipeline import encoder as module
from graphshot.pipeline.backbones import Runner
from graphshot.pipeline.encoder import Encoder
from graphshot.pipeline.sampling import choose_settings, parse_backbones
from tests.support import media, wait_until


def test_every_kind_of_input_gives_what_extract_stores(workdir):
    picture = media.write_image(workdir / "root/a.png", media.quadrants())
    video = media.write_counting(workdir / "root/b.mp4", 100)
    graphshot.extract("root", backbone="pixels+brightness")
    first, second = graphshot.load_features().vectors
    encoder, frames = Encoder("pixels+brightness"), np.stack([media.quadrants()] * 3)
    same = [picture, str(picture), picture.read_bytes(), Image.open(picture), frames[0], frames]
    for source in same:
        np.testing.assert_allclose(encoder.encode(source), [first], rtol=1e-6)
    vectors = encoder.encode(iter([video, same[2], video.read_bytes(), list(frames)]))
    np.testing.assert_allclose(vectors, [second, first, second, first], rtol=1e-6)
    assert encoder.encode([]).shape == (0, len(first))


def test_threads_share_an_encoder_whose_own_threads_end_with_it():
    before, encoder = set(threading.enumerate()), Encoder("pixels")
    with ThreadPoolExecutor(8) as pool:
        batches = ([media.flat(n), media.flat(255 - n)][: 1 + n % 2] for n in range(100))
        found = [vectors[:, 0].tolist() for vectors in pool.map(encoder.encode, batches)]
    assert found == [[n, 255 - n][: 1 + n % 2] for n in range(100)]
    del encoder
    gc.collect()
    wait_until(lambda: set(threading.enumerate()) <= before)


@pytest.mark.parametrize(
    "wrong",
    [
        *(None, 7, b"", b"text", "absent.jpg", ".", "a\0b", "x" * 5000, [[1, 2]], [{}]),
        *(np.zeros((8, 8, 3)), np.zeros((0, 8, 3), np.uint8), np.zeros((3, 8, 8), np.uint8)),
    ],
    ids=lambda wrong: repr(wrong)[:12],
)
def test_wrong_input_is_named(wrong):
    with pytest.raises(GraphshotError, match=r"input 0: |no such file"):
        Encoder("pixels").encode(wrong)


def test_an_input_that_repeats_is_computed_once(monkeypatch):
    seen = []

    def run(batch):
        seen.extend(int(pixels[0, 0, 0]) for pixels in batch)
        return np.stack([pixels.ravel() for pixels in batch])

    monkeypatch.setattr(module, "start_runner", lambda *_: Runner(run))
    encoder = Encoder(choose_settings(parse_backbones("pixels"), stride=1, clip_frames=1))
    assert encoder.encode(np.stack([media.flat(n) for n in (1, 1, 1, 9, 1, 5)]))[0, 0] == 3
    assert seen == [1, 9, 5]


@pytest.mark.parametrize("rows", [0, 5])
def test_a_runner_with_the_wrong_number_of_rows_hangs_nothing(monkeypatch, rows):
    runner = Runner(lambda batch: np.ones((rows, 2)), batch_size=2)
    monkeypatch.setattr(module, "start_runner", lambda *_: runner)
    with pytest.raises(GraphshotError, match="one row for each input"):
        Encoder("pixels").encode([media.flat(n) for n in range(9)])


def test_a_bug_fails_one_file_and_is_not_stored(workdir, monkeypatch):
    media.write_shades(workdir / "shades", 4)
    media.write_image(workdir / "shades/dark/odd.png", media.flat(1))
    monkeypatch.setenv("STAND_IN_BUG", "odd.png")
    result = graphshot.extract("shades", backbone="pixels")
    assert result.items == 4
    assert [(f.path, "KeyError" in f.reason) for f in result.failed] == [("dark/odd.png", True)]
    monkeypatch.delenv("STAND_IN_BUG")
    assert graphshot.extract("shades", backbone="pixels").items == 5


def test_a_signal_after_an_encoder_is_freed_crashes_nothing():
    script = """
import signal, threading, numpy, graphshot
kept = [graphshot.Encoder("small") for _ in range(3)]
for encoder in kept:
    encoder.encode([numpy.zeros((9, 9, 3), "uint8")] * 2)
del encoder
freeing = threading.Thread(target=kept.clear)
freeing.start(), freeing.join()
signal.signal(signal.SIGTERM, lambda *_: print("handled"))
signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "handled\n"


def test_text_is_refused_where_no_backbone_reads_it():
    with pytest.raises(GraphshotError, match="cannot read text"):
        Encoder("pixels").encode_text("a cat")
