"""``serve`` under 16 clients: its rate against ``extract``'s, reloads, and its memory."""

import http.client
import json
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from benchmarks.commands import copy_images, graphshot, scratch
from benchmarks.latency import random_model
from benchmarks.measure import require, timed
from tests.support.models import colour_model
from tests.support.plugin import install_stand_ins
from tests.support.server import serving

CLIENTS = 16
BACKBONE, FILES = "siglip2+dinov2", 240
PART = b'--part\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


def main() -> None:
    for part in (rate, memory):
        with scratch() as folder:
            part(folder)


def rate(folder: Path) -> None:
    """``extract``'s rate leaves out its start: the time for 16 files is taken off."""
    files = [path.read_bytes() for path in copy_images(folder / "many", FILES + 16)]
    copy_images(folder / "few", 16)
    extract = ["extract", "--backbone", BACKBONE, "--root"]
    *_, few, many = (
        graphshot(*extract, folder / root, "--store", folder / f"store{number}").seconds
        for number, root in enumerate(["few", "few", "many"])
    )
    (model := random_model(BACKBONE)).save(folder / "model")
    with serving(folder / "model") as (client, _):
        port = client.base_url.port
        _ask(port, files[:32])
        seconds, _ = timed(partial(_ask, port, files))
        served, extracted = len(files) / seconds, FILES / (many - few)
        print(f"{BACKBONE}: {served:.1f} requests a second, {served / extracted:.0%} of extract's")
        other = replace(random_model("dinov2"), classes=tuple("ABCDEFGHIJ"))
        threading.Timer(0.5, other.save, [folder / "model"]).start()
        answers: Counter[bool] = Counter()
        while not answers[False]:
            answers.update(answer in model.classes for answer in _ask(port, files[:128]))
        print(f"A reload to another backbone: all {answers.total()} requests were answered")


def memory(folder: Path) -> None:
    """With a stand-in for the network, so that the requests take seconds."""
    install_stand_ins(folder)
    files = [path.read_bytes() for path in copy_images(folder / "pictures", 200)]
    with serving(colour_model(folder / "model")) as (client, server):
        for done in range(2000, 10_001, 2000):
            seconds, _ = timed(partial(_ask, client.base_url.port, files * 10))
            processes = [psutil.Process(server.popen.pid), *server.children()]
            megabytes = sum(process.memory_info().rss for process in processes) / 2**20
            print(f"{done:,} requests: {megabytes:.0f} MB in all, {2000 / seconds:.0f} a second")


def _ask(port: int, files: Sequence[bytes]) -> list[str]:
    """A request for each file. The clients share the server's cores, so they are kept light."""
    waiting = iter(files)

    def client(_: int) -> list[str]:
        connection, answers = http.client.HTTPConnection("127.0.0.1", port), []
        for file in waiting:
            headers = {"Content-Type": "multipart/form-data; boundary=part"}
            connection.request("POST", "/predict", PART + file + b"\r\n--part--\r\n", headers)
            response = connection.getresponse()
            require(response.status == 200, f"a request got status {response.status}")
            answers.append(json.load(response)["predictions"][0]["labels"][0]["label"])
        connection.close()
        return answers

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [answer for answers in pool.map(client, range(CLIENTS)) for answer in answers]
