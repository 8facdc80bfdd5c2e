"""Decoding files in processes of their own, so that a file that crashes or hangs fails alone."""

import os
import queue
import signal
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection, Pipe
from typing import Any, BinaryIO, TypeVar

from graphshot.errors import BadFileError
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.encoder import MAX_DECODERS, describe_error
from graphshot.pipeline.samples import Samples, open_samples
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.watchdog import stall_seconds
from graphshot.workers.local import start_module

SPARE_DECODERS = 2  # So that a file that hangs one holds nobody up.

Result = TypeVar("Result")
Pulse = Callable[..., None]
"""Says that a job is making progress. ``pulse(0)`` lifts its time limit."""
Job = Callable[..., Iterator[Any]]
"""A module's generator function, which also takes ``threads`` and ``pulse``, and yields no str."""


class _Decoder:
    def __init__(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            number = theirs.fileno()
            self.process = start_module(__name__, str(number), pass_fds=[number], stdout=2)

    def stop(self) -> int:
        self.process.kill()
        self.pipe.close()
        return self.process.wait()


class Decoders:
    """A pool that threads may share. It holds no network, so a decoder is quick to replace."""

    def __init__(self, count: int = 0) -> None:
        self.count = count or min(count_cores(), MAX_DECODERS) + SPARE_DECODERS
        self._all = {_Decoder() for _ in range(self.count)}
        self._idle: queue.SimpleQueue[_Decoder] = queue.SimpleQueue()
        self._closed = False
        for decoder in self._all:
            self._idle.put(decoder)

    @contextmanager
    def open(self, file: BinaryIO, settings: tuple[Settings, ...]) -> Iterator[Samples]:
        """As ``open_samples``."""

        def arguments() -> tuple[Any, ...]:
            file.seek(0)
            return file.read(), settings

        with closing(self._run_twice(_read_samples, arguments)) as messages:
            yield Samples(next(messages), lambda first: islice(messages, first, None))

    def call(self, job: Callable[..., Iterator[Result]], *arguments: Any) -> Result:
        """The last thing that a ``Job`` yields. Whatever goes wrong is a ``BadFileError``."""
        return [*self._run_twice(job, lambda: arguments)][-1]

    def close(self) -> None:
        """Jobs that are still running fail."""
        self._closed = True
        for decoder in [*self._all]:
            decoder.process.kill()
            decoder.process.wait()

    def _replace(self, decoder: _Decoder) -> _Decoder:
        decoder.stop()
        if not self._closed:
            self._all.remove(decoder)
            self._all.add(decoder := _Decoder())
        return decoder

    def _run_twice(self, job: Job, arguments: Callable[[], Any]) -> Generator[Any, None, None]:
        """A first death may not be the file's doing, so another decoder takes over from there."""
        given = 0
        for _ in range(2):
            with suppress(ChildProcessError), closing(self._run(job, arguments)) as messages:
                for message in islice(messages, given, None):
                    given += 1
                    yield message
                return
        raise BadFileError("decoding it crashed twice; re-encode it")

    def _run(self, job: Job, arguments: Callable[[], Any]) -> Generator[Any, None, None]:
        """``arguments`` is called only once a decoder is free, since an upload may be large."""
        decoder, finished = self._idle.get(), False
        try:
            if decoder.process.poll() is not None:
                decoder = self._replace(decoder)
            alone = self._idle.qsize() == self.count - 1
            threads = max(1, self.count - SPARE_DECODERS) if alone else 1
            decoder.pipe.send((job, arguments(), threads))
            while not isinstance(message := decoder.pipe.recv(), str):
                yield message
            finished = True
        except (EOFError, OSError):
            if decoder.stop() == -signal.SIGALRM:
                raise BadFileError("decoding it hung; re-encode it") from None
            raise ChildProcessError from None
        finally:
            self._idle.put(decoder if finished else self._replace(decoder))
        if message:
            raise BadFileError(message)


def _read_samples(
    data: bytes, settings: tuple[Settings, ...], *, threads: int, pulse: Pulse
) -> Iterator[Any]:
    """The clips' times, then each clip."""
    pulse(0)
    backbones = [get_backbone(one.backbone) for one in settings]
    pulse()
    with open_samples(data, backbones, settings[0], threads, pulse) as samples:
        yield samples.times
        yield from samples.read(0)


def _serve(pipe: Connection) -> None:
    """The decoder's process. Its last word on a file is the reason that it failed, or ""."""

    def pulse(patience: float = stall_seconds()) -> None:
        signal.setitimer(signal.ITIMER_REAL, patience)  # Unhandled, its signal ends the process.

    def send(message: object) -> None:
        pulse(0)  # Waiting for the networks is not a hang.
        pipe.send(message)
        pulse()

    while True:
        pulse(0)
        job, arguments, threads = pipe.recv()
        try:
            pulse()
            for message in job(*arguments, threads=threads, pulse=pulse):
                send(message)
        except Exception as error:
            send(describe_error(error))
        else:
            send("")
        del arguments


if __name__ == "__main__":
    with suppress(EOFError, OSError):  # The server is gone.
        _serve(Connection(int(sys.argv[1])))
    os._exit(0)
