"""What a transfer run was asked to do."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.kg.build import KINDS
from graphshot.kg.files import GRAPH_SUFFIXES

SHOTS = 5
GENERALISED, BASE_TO_NOVEL = "generalised", "base-to-novel"
PROTOCOLS = {GENERALISED: "random", BASE_TO_NOVEL: "rare"}
"""These test the training classes too. Each has the split of classes that it is published with."""


@dataclass(frozen=True, kw_only=True)
class TransferOptions:
    """These are named as the arguments of ``train`` are."""

    kg: str | None = None
    few_shot: bool | None = None
    shots: int | None = None
    method: str | None = None
    recipe: str = "default"
    split: str | None = None
    seeds: int | None = None
    classes: Path | None = None
    text_vectors: Path | None = None
    senses: Path | None = None
    unlabelled: bool = False
    device: str = "auto"

    def __post_init__(self) -> None:
        for flag, path, kind in (
            ("--text-vectors", self.text_vectors, "a-kg"),
            ("--senses", self.senses, "wordnet"),
        ):
            if path and kind not in self.graphs:
                raise GraphshotError(f"{flag} applies to {kind} only. Add it to --kg.")
        if not self.graphs:
            raise GraphshotError(
                "V-KG is made from examples of the test classes, and --zero-shot allows none. "
                "Pass --few-shot, or --kg a-kg."
            )

    @cached_property
    def asked(self) -> list[str]:
        """The parts of ``a-kg+v-kg``, in an order that does not depend on the user's."""
        if not self.kg:
            return []
        parts = [self.kg] if Path(self.kg).is_file() else map(str.strip, self.kg.split("+"))
        named = {part.lower() if part.lower() in KINDS else part for part in parts}
        for part in (files := sorted(named - KINDS.keys())):
            if Path(part).suffix.lower() not in GRAPH_SUFFIXES:
                raise GraphshotError(
                    f"Unknown graph {part!r}. Pass {', '.join(KINDS)} or a file "
                    f"({', '.join(GRAPH_SUFFIXES)}), or several joined by +."
                )
        return [kind for kind in KINDS if kind in named] + files

    @property
    def protocol(self) -> str:
        """Of ``--split generalised:truze``, the first part. Empty for a plain split."""
        prefix = (self.split or "").partition(":")[0]
        return prefix if prefix in PROTOCOLS else ""

    @property
    def class_split(self) -> str | None:
        if not self.protocol:
            return self.split
        return str(self.split).partition(":")[2] or PROTOCOLS[self.protocol]

    @property
    def redraws_classes(self) -> bool:
        return self.class_split == "random"

    @property
    def supports(self) -> int:
        """How many examples each test class has."""
        implied = self.few_shot is None and (self.shots or "v-kg" in self.asked)
        return (self.shots or SHOTS) if self.few_shot or implied else 0

    @property
    def graphs(self) -> list[str]:
        """V-KG is made of the examples, so it comes and goes with them. It is always last."""
        graphs = [kind for kind in self.asked if kind != "v-kg"]
        if not self.kg and (not self.supports or self.text_vectors or self.classes):
            graphs = ["a-kg"]
        return [*graphs, "v-kg"] if self.supports else graphs
