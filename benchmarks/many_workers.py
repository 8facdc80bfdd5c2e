"""Simulated: real Redis and workers, with a stand-in backbone that only sleeps."""

from contextlib import ExitStack

from benchmarks.commands import graphshot, scratch
from benchmarks.measure import require
from tests.support import media, wait_until
from tests.support.plugin import install_stand_ins
from tests.support.processes import Redis, start

SECONDS_A_FILE, FILES_A_WORKER = 0.25, 160


def files_a_second(workers: int) -> float:
    with scratch() as folder, Redis() as redis, ExitStack() as running:
        install_stand_ins(folder)
        for number in range(count := workers * FILES_A_WORKER):
            media.write_image(folder / f"root/{number}.png", media.flat(number % 256, side=8))
        shared = ["--root", folder / "root", "--store", folder / "store", "--broker", redis.url]
        for _ in range(workers):
            running.enter_context(start("worker", *shared, STAND_IN_SECONDS=SECONDS_A_FILE))
        wait_until(lambda: len(redis.workers()) == workers, seconds=120)
        run = graphshot("extract", *shared, "--backbone", "pixels", "--json")
        require(run.json["extracted"] == count, run.output)
        return count / run.seconds


def main() -> None:
    one, many = files_a_second(1), files_a_second(16)
    print(f"Simulated: 16 workers, {many / (16 * one):.1%} of 16 times {one:.2f} files a second")
