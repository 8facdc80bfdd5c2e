"""What the class names alone say about an item."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.names import class_phrase
from graphshot.kg.text import sentence_vectors
from graphshot.pipeline.backbones import Head, pretraining_head, reads_text, text_vectors
from graphshot.pipeline.collection import block_slices, unit_length
from graphshot.pipeline.settings import Settings
from graphshot.trainer.auto.evidence import on_block
from graphshot.trainer.auto.task import Task, fit_names
from graphshot.trainer.linear import LinearModel, softmax

IMAGE_PROMPT, VIDEO_PROMPT = "a photo of a {}.", "a photo of a person {}."
ANY_IMAGE = ("something else", "a photo of something.")
ANY_VIDEO = ("something else", "a photo of a person doing something.")
PLACEHOLDER = re.compile(r"(class|label|category|cluster|group|type|action|id) ?(\d+| [a-z])")
TEXT_SHARPNESS, HEAD_SHARPNESS, LINK_SHARPNESS = 100.0, 35.0, 10.0
HEAD_FLOOR = 0.08
"""The cosine to a borrowed classifier row that means no more than a vague phrase does."""
OVERLAP = 0.7
"""Sources repeat each other in part, so each of n is weighted by n to minus this power."""


def classifier_from_names(
    classes: Sequence[str], settings: tuple[Settings, ...], widths: tuple[int, ...], video: bool
) -> LinearModel:
    """A classifier that has seen no example."""
    if nameless := [name for name in classes if not class_texts(name, "", video)]:
        raise GraphshotError(f"The label {nameless[0]!r} means nothing. Use names in words.")
    task = named_task(dict.fromkeys(classes, ""), settings, widths, video)
    if not task.names:
        raise GraphshotError("These backbones cannot use names. Use xclip or siglip.")
    return fit_names(task)


def class_texts(name: str, description: str, video: bool) -> list[str]:
    """Ways to put a class to a text encoder, plainest first. A name like ``class_7`` has none."""
    try:
        phrase = class_phrase(name)
    except GraphshotError:
        phrase = ""
    if not phrase or PLACEHOLDER.fullmatch(phrase):
        return [description] if description else []
    if description:
        return [description, f"{phrase}: {description}"]
    return [phrase, (VIDEO_PROMPT if video else IMAGE_PROMPT).format(phrase)]


def named_task(
    classes: Mapping[str, str], settings: tuple[Settings, ...], widths: tuple[int, ...], video: bool
) -> Task:
    """Ask every backbone that can use names. ``classes`` maps a name to its description, or ""."""
    texts = [class_texts(name, description, video) for name, description in classes.items()]
    named = np.array([bool(ways) for ways in texts])
    names = []
    for one, block in zip(settings, block_slices(widths), strict=True) if named.any() else ():
        if reads_text(one):
            rows = _read(texts, ANY_VIDEO if video else ANY_IMAGE, one)
            evidence = on_block(f"{one.backbone} names", rows, block, sum(widths))
            names.append(evidence.times(TEXT_SHARPNESS))
        elif head := pretraining_head(one):
            rows = _borrow(texts, head)
            evidence = on_block(f"{one.backbone} class graph", rows, block, sum(widths))
            names.append(evidence.plus(-HEAD_FLOOR).times(HEAD_SHARPNESS))
    names = [one.times(named * len(names) ** -OVERLAP) for one in names]
    return Task(tuple(classes), settings, widths, tuple(names))


def add_classes(labels: Iterable[str], listed: Mapping[str, str]) -> dict[str, str]:
    """The labels and the listed classes, with descriptions. ``Brush hair`` means ``brush_hair``."""
    classes = dict.fromkeys(labels, "")
    spellings = {_spelling(label): label for label in classes if label not in listed}
    for name, description in listed.items():
        classes[name if name in classes else spellings.pop(_spelling(name), name)] = description
    return dict(sorted(classes.items()))


def _spelling(name: str) -> str:
    try:
        return class_phrase(name).replace(" ", "")
    except GraphshotError:
        return name.casefold().lstrip("0")  # Spreadsheets drop the zeros of 007.


def _read(texts: Sequence[Sequence[str]], vague: Sequence[str], settings: Settings) -> np.ndarray:
    """Each class's text vector, less that of a vague phrase."""
    texts = [vague, *(ways or vague for ways in texts)]
    vectors = text_vectors(settings, [text for ways in texts for text in ways])
    starts = np.cumsum([0, *map(len, texts[:-1])])
    pooled = unit_length(np.add.reduceat(vectors, starts))
    return pooled[1:] - pooled[0]


def _borrow(texts: Sequence[Sequence[str]], head: Head) -> np.ndarray:
    """One step over a graph that links each class to the pretraining classes named like it."""
    vectors = sentence_vectors([*head.names, *(ways[0] for ways in texts if ways)])
    known = len(head.names)
    vectors = unit_length(vectors - vectors[:known].mean(axis=0))
    links = softmax(LINK_SHARPNESS * vectors[known:] @ vectors[:known].T)
    theirs = unit_length(head.rows)
    rows = np.zeros((len(texts), theirs.shape[1]), dtype=np.float32)
    rows[[bool(ways) for ways in texts]] = unit_length(links @ (theirs - theirs.mean(axis=0)))
    return rows
