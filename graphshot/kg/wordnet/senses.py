"""Choosing which sense of its name a class means."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.kg.names import WORDNET_ID, class_phrase
from graphshot.kg.synsets import gloss, is_named, lemma, lineage, noun_senses
from graphshot.pipeline.lists import read_table

RANK_PENALTY = 0.06
_FUNCTION_WORDS = frozenset({"are", "has", "his", "its", "out", "was", "who"})


@dataclass(frozen=True)
class Sense:
    """The sense chosen for the class ``name``."""

    name: str
    wnid: str
    lemma: str
    gloss: str
    alternatives: tuple[str, ...]
    """The ids of the name's other senses."""


def choose_senses(
    classes: Sequence[str], overrides: Mapping[str, str] | None = None
) -> list[Sense]:
    """One sense for each class: a frequent one that is of a kind with the other classes.

    So "crane" is a bird among birds and a machine among machines.
    """
    overrides = overrides or {}
    options = {name: _candidates(overrides.get(name, name)) for name in classes}
    if missing := [name for name, found in options.items() if not found]:
        raise GraphshotError(
            f"WordNet has no noun for {', '.join(repr(overrides.get(n, n)) for n in missing)}. "
            "Pass --senses FILE, a CSV with the columns class and sense, giving an id such as "
            f"n02084071 or another noun for: {', '.join(missing)}."
        )
    votes = {name: _ancestor_votes(found) for name, found in options.items()}
    total: Counter[str] = Counter()
    for own in votes.values():
        total.update(own)

    def fit(name: str, wnid: str) -> float:
        shared = [min(total[above] - votes[name][above], 1) for above in lineage(wnid)]
        kinship = sum(shared) / (len(shared) + 1)
        return kinship - RANK_PENALTY * options[name].index(wnid)

    chosen = {name: max(options[name], key=lambda wnid: fit(name, wnid)) for name in classes}
    return [
        Sense(name, wnid, lemma(wnid), gloss(wnid), tuple(s for s in options[name] if s != wnid))
        for name in classes
        for wnid in [chosen[name]]
    ]


def _candidates(name: str) -> list[str]:
    """The senses of the whole name, or else of its longest and last part that is a noun.

    Failing both, "biking" is read as "bike".
    """
    if WORDNET_ID.fullmatch(first := name.replace("-", " ").replace("_", " ").partition(" ")[0]):
        return [first]
    try:
        words = class_phrase(name).split()
    except GraphshotError:
        return []
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length, -1, -1):
            part = " ".join(words[start : start + length])
            # WordNet lists letters, numbers and symbols such as "in" (inch) as nouns.
            fragment = len(part) < 3 or part.isdigit() or part in _FUNCTION_WORDS
            if (length == len(words) or not fragment) and (found := noun_senses(part)):
                return sorted(found, key=is_named)
    stems = [word.removesuffix("ing") for word in words if word.endswith("ing") and len(word) > 5]
    return [wnid for stem in stems for wnid in noun_senses(f"{stem}e") or noun_senses(stem)]


def _ancestor_votes(candidates: list[str]) -> Counter[str]:
    """One vote, shared among a name's senses by rank and passed to their ancestors."""
    votes: Counter[str] = Counter()
    weights = [rank**-2 for rank in range(1, len(candidates) + 1)]
    for wnid, weight in zip(candidates, weights, strict=True):
        votes.update(dict.fromkeys(lineage(wnid), weight / sum(weights)))
    return votes


def read_senses(path: Path | None, classes: Sequence[str]) -> dict[str, str]:
    """Overrides from a CSV with the columns ``class`` and ``sense`` (an id, or another noun)."""
    senses: dict[str, str] = {}
    for row in read_table(path, ["class", "sense"], ["meaning", "alternatives"]) if path else []:
        if (name := row["class"]) not in classes:
            raise GraphshotError(
                f"{path} gives a sense for {name!r}, which is not a class. "
                f"Spell it as in the feature set, for example {classes[0]!r}."
            )
        if row["sense"] and senses.setdefault(name, row["sense"]) != row["sense"]:
            raise GraphshotError(f"{path} gives {name!r} two senses. Keep one row.")
    return senses


def senses_table(senses: Sequence[Sense]) -> list[tuple[str, str, str, str]]:
    """The chosen senses and their alternatives, as rows to edit and pass to ``--senses``."""
    rows = [("class", "sense", "meaning", "alternatives")]
    for sense in senses:
        others = " | ".join(f"{wnid}: {gloss(wnid)}" for wnid in sense.alternatives)
        rows.append((sense.name, sense.wnid, f"{sense.lemma}: {sense.gloss}", others))
    return rows
