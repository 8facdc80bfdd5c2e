"""What the class names alone say about a file."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.names import as_spelled, class_phrase
from graphshot.kg.text import sentence_vectors
from graphshot.pipeline.backbones import Head, pretraining_head, reads_text, text_vectors
from graphshot.pipeline.collection import block_slices, unit_length
from graphshot.pipeline.settings import Settings
from graphshot.trainer.learner.scorer import LinearScorer
from graphshot.trainer.linear import softmax

IMAGE_PROMPT, VIDEO_PROMPT = "a photo of a {}.", "a video of {}."
ANY_IMAGE = ("something else", "a photo of something.")
ANY_VIDEO = ("something else", "a video of something.")
PLACEHOLDER = re.compile(r"(class|label|category|cluster|group|type|action|id) ?(\d+| [a-z])")
TEXT_LOGIT_SCALE = 100.0
"""About what CLIP and SigLIP learned."""
HEAD_LOGIT_SCALE, HEAD_FLOOR, LINK_LOGIT_SCALE = 35.0, 0.08, 10.0
"""These put the cosine to a borrowed classifier row on the same scale as a text encoder's."""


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


def name_scorers(
    classes: Mapping[str, str], settings: tuple[Settings, ...], widths: tuple[int, ...], video: bool
) -> list[LinearScorer]:
    """One for each backbone that can use names. ``classes`` maps a name to a description, or "".

    Their sum is a logit, which is zero where a name fits no better than a vague phrase.
    """
    texts = [class_texts(name, description, video) for name, description in classes.items()]
    named = np.array([bool(ways) for ways in texts])
    scorers = []
    for one, block in zip(settings, block_slices(widths), strict=True) if named.any() else ():
        if reads_text(one):
            rows = _read(texts, ANY_VIDEO if video else ANY_IMAGE, one)
            scorers.append(LinearScorer.on_block(TEXT_LOGIT_SCALE * rows, block, sum(widths)))
        elif head := pretraining_head(one):
            borrowed = LinearScorer.on_block(_borrow(texts, head), block, sum(widths))
            scorers.append(borrowed.plus(-HEAD_FLOOR).times(HEAD_LOGIT_SCALE))
    # The backbones repeat each other in part, so their sum is damped.
    return [scorer.times(named * len(scorers) ** -0.7) for scorer in scorers]


def add_classes(labels: Iterable[str], listed: Mapping[str, str]) -> dict[str, str]:
    """The labels and the listed classes, with descriptions. ``Brush hair`` means ``brush_hair``."""
    classes = dict.fromkeys(labels, "")
    return dict(sorted((classes | as_spelled(listed, classes)).items()))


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
    links = softmax(LINK_LOGIT_SCALE * vectors[known:] @ vectors[:known].T)
    theirs = unit_length(head.rows)
    rows = np.zeros((len(texts), theirs.shape[1]), dtype=np.float32)
    rows[[bool(ways) for ways in texts]] = unit_length(links @ (theirs - theirs.mean(axis=0)))
    return rows
