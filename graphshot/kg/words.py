"""The graphs made of words: A-KG from whole phrases, VN-KG from their verbs and nouns."""

import re
from collections.abc import Sequence

from graphshot.errors import GraphshotError
from graphshot.kg.graph import Branch
from graphshot.kg.names import WORDNET_ID, class_phrase
from graphshot.kg.synsets import gloss
from graphshot.kg.text import sentence_vectors
from graphshot.pipeline.backbones import text_vectors
from graphshot.pipeline.collection import unit_length
from graphshot.pipeline.settings import Settings

ACTION = "a video of a person doing {}."
VISUAL_TEXT = (("xclip", "{}"), ("xclip", ACTION), ("siglip", ACTION))
"""Text towers that were trained against pictures, and so know which names look alike.

Every name is read as a thing and as an action. Training finds how much each reading tells.
"""
NEUTRAL_VERB, NEUTRAL_NOUN = "do", "something"
FUNCTION_WORDS = frozenset(
    {"a", "an", "and", "at", "down", "in", "into", "not", "of", "on", "or", "out", "the", "to"}
    | {"through", "up", "ups", "with"}
)


def node_words(name: str, description: str = "") -> tuple[str, str]:
    """A class's short phrase, and its sentence, which adds any description."""
    if not description and WORDNET_ID.fullmatch(name):
        description = gloss(name)
    try:
        phrase = class_phrase(name)
    except GraphshotError:
        if description:
            return description, description
        raise
    return phrase, f"{phrase}: {description}" if description else phrase


def action_branch(phrases: Sequence[str], sentences: Sequence[str], visual_text: bool) -> Branch:
    views = [sentence_vectors(sentences)]
    for backbone, prompt in VISUAL_TEXT if visual_text else ():
        # All of a tower's vectors share one strong direction, which says nothing.
        vectors = text_vectors(Settings(backbone), [*map(prompt.format, phrases)])
        views.append(unit_length(vectors - vectors.mean(axis=0)))
    return Branch.from_views("a-kg", *views)


def verb_and_noun_branches(phrases: Sequence[str]) -> tuple[Branch, ...]:
    verbs, nouns = zip(*map(verb_and_noun, phrases), strict=True)
    vectors = sentence_vectors(verbs + nouns)
    return (
        Branch.from_views("verbs", vectors[: len(verbs)]),
        Branch.from_views("nouns", vectors[len(verbs) :]),
    )


def verb_and_noun(phrase: str) -> tuple[str, str]:
    """The lemmas of a phrase's verb and of its other words, or a neutral word for either."""
    from lemminflect import getAllLemmas

    words = [word for word in re.findall(r"[\w']+", phrase) if word not in FUNCTION_WORDS]
    tags = {word: getAllLemmas(word) for word in words}
    # Labels put the verb first ("ride bike"), unless an -ing form marks it ("rock climbing").
    verbs = [word for word in words if "VERB" in tags[word]]
    verb = next((word for word in verbs if word.endswith("ing")), verbs[0] if verbs else None)
    nouns = [tags[word].get("NOUN", [word])[0] for word in words if word != verb]
    return tags[verb]["VERB"][0] if verb else NEUTRAL_VERB, " ".join(nouns) or NEUTRAL_NOUN
