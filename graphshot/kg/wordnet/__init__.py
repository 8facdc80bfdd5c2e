"""WordNet 3.0: the sense of a class name, and the distances between classes."""

from graphshot.kg.synsets import gloss, lemma, lineage, noun_graph
from graphshot.kg.wordnet.distances import affinity, class_distances
from graphshot.kg.wordnet.picture import draw_distances
from graphshot.kg.wordnet.senses import Sense, choose_senses, read_senses, senses_table

__all__ = [
    "Sense",
    "affinity",
    "choose_senses",
    "class_distances",
    "draw_distances",
    "gloss",
    "lemma",
    "lineage",
    "noun_graph",
    "read_senses",
    "senses_table",
]
