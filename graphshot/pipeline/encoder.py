"""Backbones that stay loaded: files, pictures, frames or text in, vectors out."""

import hashlib
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from xxhash import xxh3_128_digest

from graphshot.errors import BadFileError, GraphshotError
from graphshot.pipeline.backbones import get_backbone, reads_text, text_vectors
from graphshot.pipeline.backbones.registry import default_backbones
from graphshot.pipeline.devices import allows_half, count_cores, resolve_devices
from graphshot.pipeline.items import content_hash
from graphshot.pipeline.runtime.runner import Batcher
from graphshot.pipeline.runtime.start import accelerator_for, start_runner
from graphshot.pipeline.samples import ClipInputs, Samples, Source, open_samples, unread_file
from graphshot.pipeline.sampling import choose_settings, parse_backbones
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.rows import Vectors
from graphshot.pipeline.video.hardware import CPU_ONLY
from graphshot.pipeline.watchdog import Watchdog

MAX_DECODERS = 16
FEW_CLIPS = 4  # More than this keep every core busy with an input of its own.
REMEMBERED_INPUTS = 1024
HASH_LENGTH = 32  # As ``content_hash`` cuts it.

Inputs = Source | Iterable[Source]


class Encoded(NamedTuple):
    """One input's clips: their vectors, and their start and end in seconds."""

    clips: np.ndarray
    times: np.ndarray


class PendingClip(NamedTuple):
    """A clip on its way through the networks: for each backbone, an output for each input."""

    outputs: list[list[Future[np.ndarray]]]

    def done(self) -> bool:
        return all(future.done() for futures in self.outputs for future in futures)

    def widths(self) -> tuple[int, ...]:
        return tuple(len(futures[0].result()) for futures in self.outputs)

    def vector(self) -> np.ndarray:
        """Each backbone's mean output, concatenated."""
        means = [np.mean([f.result() for f in futures], axis=0) for futures in self.outputs]
        if not np.isfinite(vector := np.concatenate(means)).all():
            raise BadFileError(
                "the network's output is not finite; check the weights, or use precision float32"
            )
        return vector


class Encoder:
    """Turns videos, pictures and text into the vectors that ``extract`` stores.

    ``backbone`` is a name such as ``siglip2+dinov2``, or the ``settings`` of a feature set or a
    model. ``precision`` is ``auto`` or ``float32``. Threads may share an encoder, and its networks
    are freed with it.
    """

    def __init__(
        self,
        backbone: str | Sequence[Settings] = default_backbones(video=False),
        *,
        weights: str | Path | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        half = allows_half(precision)
        if isinstance(backbone, str):
            given = Path(weights) if weights else None
            self.settings = choose_settings(parse_backbones(backbone), weights=given)
        elif weights or not _are_settings(backbone):
            raise GraphshotError('Name the backbone, as in Encoder("siglip2+dinov2").')
        else:
            self.settings = tuple(backbone)
        self.precision = precision
        self.backbones = [get_backbone(one.backbone) for one in self.settings]
        self.watchdog = Watchdog()
        device = resolve_devices(device)[0]
        self.runners = [start_runner(one, device, half) for one in self.settings]
        self.device = device if any(r.device != "cpu" for r in self.runners) else "cpu"
        self.accelerator = accelerator_for(self.runners, half)
        self._batchers = [Batcher(runner, self.watchdog) for runner in self.runners]
        for batcher in self._batchers:
            weakref.finalize(self, batcher.close)

    def encode(self, inputs: Inputs) -> np.ndarray:
        """A row for each path, bytes, PIL image or uint8 array ([frames,] height, width, 3)."""
        if not (encoded := self.read_all(named(inputs))):
            return np.empty((0, sum(self.blank().widths())), np.float32)
        return Vectors.pool(*zip(*encoded, strict=True)).by_file(self.settings, self._widths)

    @cached_property
    def _widths(self) -> tuple[int, ...]:
        return tuple(b.width or self.blank().widths()[n] for n, b in enumerate(self.backbones))

    def encode_text(self, phrases: str | Iterable[str]) -> np.ndarray:
        """A row for each phrase, in the columns of ``encode``.

        A backbone that reads text fills its columns with a unit vector, and any other with zeros.
        """
        single = isinstance(phrases, str) or not isinstance(phrases, Iterable)
        texts: list[Any] = [phrases] if single else [*phrases]
        if not texts or not all(isinstance(text, str) for text in texts):
            raise GraphshotError("encode_text takes a phrase, or a list of phrases.")
        if not any(map(reads_text, self.settings)):
            raise GraphshotError("These backbones cannot read text. Use siglip2 or xclip.")
        blocks = [
            text_vectors(one, texts) if reads_text(one) else np.zeros((len(texts), width))
            for one, width in zip(self.settings, self._widths, strict=True)
        ]
        return np.hstack(blocks, dtype=np.float32)

    def read_all(self, inputs: Sequence[tuple[str, Source]]) -> list[Encoded]:
        """Decode named inputs side by side. An error names its input."""
        decoders = min(count_cores(), MAX_DECODERS, len(inputs))

        def start(name: str, source: Source) -> Callable[[], Encoded]:
            with _naming(name):
                return self.start(self.open(source, decoders), hurry=len(inputs) == 1)

        if len(inputs) < 2:
            started = [start(*pair) for pair in inputs]
        else:
            with ThreadPoolExecutor(decoders) as pool:
                started = list(pool.map(lambda pair: start(*pair), inputs))
        encoded = []
        for (name, _), finish in zip(inputs, started, strict=True):
            with _naming(name):
                encoded.append(finish())
        return encoded

    def open(
        self,
        source: Source,
        decoders: int = 1,
        pulse: Callable[[], None] = lambda: None,
        on_cpu: bool = False,
    ) -> AbstractContextManager[Samples]:
        """Start decoding, on the share of the cores that each of ``decoders`` gets."""
        threads = min(max(1, count_cores() // decoders), MAX_DECODERS)
        accelerator = CPU_ONLY if on_cpu else self.accelerator
        return open_samples(source, self.backbones, self.settings[0], threads, pulse, accelerator)

    def start(self, opening: AbstractContextManager[Samples], hurry: bool) -> Callable[[], Encoded]:
        """Decode an input into the networks, and return the function that waits for its vectors.

        With ``hurry``, a short input that has the networks to itself gets all the cores.
        """
        with opening as samples:
            idle = not any(batcher.busy for batcher in self._batchers)
            alone = hurry and idle and len(samples.times) <= FEW_CLIPS
            pending, times = list(self.submit(samples.read(0), alone)), samples.times
        return lambda: Encoded(np.stack([clip.vector() for clip in pending]), times)

    def submit(self, clips: Iterable[ClipInputs], alone: bool = False) -> Iterator[PendingClip]:
        """Feed one video's clips to the networks. An input that comes again is computed once."""
        recent: dict[tuple[Batcher, bytes], Future[np.ndarray]] = {}

        def output(batcher: Batcher, pixels: np.ndarray) -> Future[np.ndarray]:
            key = batcher, xxh3_128_digest(np.ascontiguousarray(pixels).data)
            recent[key] = recent.pop(key) if key in recent else batcher.submit(pixels, alone)
            if len(recent) > REMEMBERED_INPUTS:
                del recent[next(iter(recent))]
            return recent[key]

        for clip in clips:
            pairs = zip(self._batchers, clip, strict=True)
            yield PendingClip([[output(b, pixels) for pixels in inputs] for b, inputs in pairs])

    def blank(self, alone: bool = False) -> PendingClip:
        """A black clip, which shows that the networks run and how wide they are."""
        pairs = zip(self.backbones, self.settings, strict=True)
        clip = [np.zeros((1, *b.input_shape(one)), np.uint8) for b, one in pairs]
        return next(self.submit([clip], alone))


def _are_settings(value: object) -> bool:
    return isinstance(value, Sequence) and {*map(type, value)} == {Settings}


def named(inputs: Inputs) -> list[tuple[str, Source]]:
    """One input or many, each with its path or, if it is in memory, its place in the list."""
    one = isinstance(inputs, str | bytes | bytearray | memoryview | np.ndarray)
    many: Any = [inputs] if one or not isinstance(inputs, Iterable) else inputs
    pairs: list[tuple[str, Source]] = []
    for number, source in enumerate(many):
        if not isinstance(source, str | os.PathLike):
            pairs.append((f"input {number}", source))
        elif os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises on a long name)
            pairs.append((os.fspath(source), Path(source)))
        else:
            raise BadFileError(f"{str(source)[:200]}: there is no such file. Check the path.")
    return pairs


def hash_input(source: Source) -> str:
    """The content hash by which a store or a model knows this file. Empty for bare pixels."""
    if isinstance(source, Path):
        return content_hash(source)
    if isinstance(source, Image.Image) and (data := unread_file(source)):
        source = data
    if isinstance(source, bytes | bytearray | memoryview):
        return hashlib.sha256(source).hexdigest()[:HASH_LENGTH]
    return ""


def describe_error(error: Exception) -> str:
    """Why a file gave no vectors."""
    if isinstance(error, GraphshotError):
        return str(error)
    if isinstance(error, OSError | MemoryError):
        return f"cannot be read ({getattr(error, 'strerror', None) or str(error) or 'no memory'})"
    return f"graphshot failed on it ({error!r}); please report this"


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (BadFileError, OSError) as error:
        raise BadFileError(f"{name}: {describe_error(error)}") from None
