import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphshot.errors import GraphshotError
from graphshot.pipeline.labels import NO, Journal, Label, journal
from graphshot.pipeline.store import Store


@pytest.fixture
def reopen(tmp_path):
    store = Store.create(tmp_path / "store")
    return lambda: Journal.open(store, "set")


def said(opened):
    return {label.hash: label.name for label in opened.labels()}


def test_two_writers_lose_nothing_across_segments(reopen, monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_BYTES", 300)

    def label(name):
        own = reopen()
        for number in range(15):
            own.assign({f"{name}{number}": name})
            own.edit([Label("video", name, start=number, end=number + 1)])

    with ThreadPoolExecutor() as pool:
        list(pool.map(label, "ab"))
    assert len(said(reopen())) == 31 and len(reopen().of("video")) == 30


def test_a_returned_write_survives_a_kill(reopen, tmp_path):
    program = (
        "import itertools, sys\n"
        "from graphshot.pipeline.labels import Journal\n"
        "from graphshot.pipeline.store import Store\n"
        "journal = Journal.open(Store.open(sys.argv[1]), 'set')\n"
        "for n in itertools.count():\n"
        "    journal.assign({str(n): 'cat'}); print(n, flush=True)"
    )
    command = [sys.executable, "-c", program, tmp_path / "store"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        written = {writer.stdout.readline().strip() for _ in range(20)}
        writer.kill()
    reopen().assign({"after": "dog"})
    assert written | {"after"} <= said(reopen()).keys()


def test_undo_goes_back_step_by_step_after_a_restart(reopen):
    first = reopen()
    first.assign({"x": "cat", "y": "dog"})
    first.describe("cat", "a pet")
    first.rename("cat", "dog")
    first.assign({"y": ""})
    assert (said(first), first.classes) == ({"x": "dog"}, {"dog": "a pet"})
    for expected in ("dog dog", "cat dog", "cat dog", ""):
        reopen().undo()
        assert sorted(said(reopen()).values()) == expected.split()
    assert reopen().classes == reopen().renamed == {}
    with pytest.raises(GraphshotError, match="nothing to undo"):
        first.undo()


def test_undo_keeps_what_another_tab_did_since(reopen):
    one, other = reopen(), reopen()
    grid = one.assign({"x": "cat", "y": "cat"})
    other.assign({"y": "dog", "z": "cat"})
    one.undo(grid)
    assert other.refresh() and said(other) == {"y": "dog", "z": "cat"}
    assert list(other.classes) == ["cat", "dog"]


def test_a_range_can_be_moved_and_an_answer_changed(reopen):
    opened, drawn = reopen(), Label("v", "sit", start=1, end=2)
    opened.edit([drawn, Label("v", "run")])
    opened.edit([drawn._replace(end=3), Label("v", "run", NO)], remove=[drawn])
    assert reopen().of("v") == [drawn._replace(end=3), Label("v", "run", NO)]
    with pytest.raises(GraphshotError, match="not after its end"):
        opened.edit([drawn._replace(start=5)])


def test_damage_is_reported(reopen, tmp_path):
    reopen().assign({"x": "cat"})
    segment = tmp_path / "store/labels/set/000000.jsonl"
    segment.write_bytes(segment.read_bytes()[:-9])
    with pytest.raises(GraphshotError, match=r"000000\.jsonl are damaged"):
        reopen()
