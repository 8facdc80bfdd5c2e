"""Decoding uploads in processes of their own, so that a file that crashes or hangs fails alone."""

import os
import queue
import signal
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection, Pipe
from typing import Any, BinaryIO

from graphshot.errors import BadFileError
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.encoder import MAX_DECODERS, describe_error
from graphshot.pipeline.samples import Samples, open_samples
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.watchdog import stall_seconds
from graphshot.workers.local import start_module

SPARE_DECODERS = 2  # So that a file that hangs one holds nobody up.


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

    def __init__(self) -> None:
        self._count = min(count_cores(), MAX_DECODERS) + SPARE_DECODERS
        self._idle: queue.SimpleQueue[_Decoder] = queue.SimpleQueue()
        for _ in range(self._count):
            self._idle.put(_Decoder())

    @contextmanager
    def open(self, file: BinaryIO, settings: tuple[Settings, ...]) -> Iterator[Samples]:
        """As ``open_samples``."""
        with closing(self._decode_twice(file, settings)) as messages:
            yield Samples(next(messages), lambda first: islice(messages, first, None))

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().stop()

    def _decode_twice(
        self, file: BinaryIO, settings: tuple[Settings, ...]
    ) -> Generator[Any, None, None]:
        """A first death may not be the file's doing, so another decoder takes over from there."""
        given = 0
        for _ in range(2):
            with suppress(ChildProcessError), closing(self._decode(file, settings)) as messages:
                for message in islice(messages, given, None):
                    given += 1
                    yield message
                return
        raise BadFileError("decoding it crashed twice; re-encode it")

    def _decode(self, file: BinaryIO, settings: tuple[Settings, ...]) -> Generator[Any, None, None]:
        """The clips' times, then each clip."""
        decoder, finished = self._idle.get(), False
        try:
            if decoder.process.poll() is not None:
                decoder.stop()
                decoder = _Decoder()
            alone = self._idle.qsize() == self._count - 1
            file.seek(0)
            decoder.pipe.send((file.read(), settings, self._count - SPARE_DECODERS if alone else 1))
            while not isinstance(message := decoder.pipe.recv(), str):
                yield message
            finished = True
        except (EOFError, OSError):
            if decoder.stop() == -signal.SIGALRM:
                raise BadFileError("decoding it hung; re-encode it") from None
            raise ChildProcessError from None
        finally:
            if not finished:
                decoder.stop()
                decoder = _Decoder()
            self._idle.put(decoder)
        if message:
            raise BadFileError(message)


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
        data, settings, threads = pipe.recv()
        try:
            backbones = [get_backbone(one.backbone) for one in settings]
            pulse()
            with open_samples(data, backbones, settings[0], threads, pulse) as samples:
                send(samples.times)
                for clip in samples.read(0):
                    send(clip)
        except Exception as error:
            send(describe_error(error))
        else:
            send("")
        del data


if __name__ == "__main__":
    with suppress(EOFError, OSError):  # The server is gone.
        _serve(Connection(int(sys.argv[1])))
    os._exit(0)
