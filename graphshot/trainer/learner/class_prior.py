"""Which classes occur in a pile, how often, and how far their names can be believed.

A name's logits have a bias of their own, from its wording. Removing their mean over the pile cures
that when all classes are equally common, and invents classes when most are absent. The factors here
were fitted together on development piles of every shape.
"""

import numpy as np
from scipy.sparse import csr_array

from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.scatter import TINY
from graphshot.trainer.linear import softmax

MOST_STEP = 7
"""Of the push towards equal classes in one round. Longer steps overshoot and swing."""


def unevenness(shares: np.ndarray) -> float:
    """Zero for equal shares, and two thirds if a third of the classes have everything."""
    return float(1 - np.exp(-shares @ np.log(shares + TINY)) / len(shares))


class ClassPrior:
    """``names`` are centred logits, ``means`` what was removed, and ``seen`` marks the examples.

    ``guesses`` are probabilities from the examples for some of the pile, or None to go by names.
    """

    def __init__(
        self,
        names: np.ndarray,
        means: np.ndarray,
        seen: np.ndarray,
        guesses: np.ndarray | None,
        config: Config,
    ) -> None:
        self._names, self._means, self._seen, self._config = names, means, seen, config
        sample = names[:: 1 + len(names) // 5000].astype(np.float32)
        self._deviation = float(sample.std()) + TINY
        self._kept = (1 - config.name_centring) * means
        guesses = softmax(sample + self._kept) if guesses is None else guesses
        self._clarity = float(guesses.max(axis=1).mean())
        # How surely the first guesses say that classes are missing. The rounds cannot sway this.
        self._gaps = 3 * unevenness(guesses.mean(axis=0)) * self._clarity**0.5
        self._balance = np.zeros(len(means))

    def start(self, rows: slice) -> np.ndarray:
        """Faint logits. Without gaps they favour the names that score low: any class may occur."""
        lifted = self._names[rows] + (1.3 * self._gaps - 0.7) * self._means
        return 0.2 * (1 - 0.9 * self._seen) * lifted

    def update(self, beliefs: csr_array, in_pile: np.ndarray) -> tuple[float, np.ndarray]:
        """The weight of the names' logits, and a bias for each class."""
        config, classes, gaps = self._config, len(self._means), self._gaps
        shares = (in_pile @ beliefs + TINY) / (in_pile.sum() + classes * TINY)
        own, correlation = self._agreement(beliefs)
        # Where classes have examples, names count as far as they agree with the beliefs.
        weight = config.pile_name_weight * (3 * correlation**2) ** self._seen.mean()
        # A name is judged against what its own files score, and a common class lifts its own mean.
        lift = 0.6 * config.proportion_weight * self._deviation * shares
        by_name = weight * (self._kept - max(0, 1 - gaps) * own + lift)

        # Common classes draw further files, the more so in an uneven pile.
        uneven = unevenness(shares)
        by_size = 1.3 * shares + (0.1 + uneven + 0.45 * gaps) * np.log(classes * shares + 1)
        # A nearly even pile is pushed towards equal classes. That push confirms itself, so it is
        # strong only where clear first guesses find the pile even too, best over many classes.
        push = np.exp(-3 * gaps) + 16 * self._clarity**4 * np.exp(-((gaps / 0.3) ** 4))
        push *= config.balancing * (1.5 + min(classes, 100) / 25) * np.exp(-12 * uneven)
        target = -push * np.log(classes * shares + 0.2)
        self._balance += (target - self._balance) / (1 + push / MOST_STEP)
        bias = by_name + config.proportion_weight * by_size + self._balance
        return float(weight), bias.astype(np.float32)

    def _agreement(self, beliefs: csr_array) -> tuple[np.ndarray, float]:
        """What each class's files score for its name, and the correlation of names with beliefs."""
        names, entries, sizes = self._names, beliefs.tocoo(), beliefs.sum(axis=0)
        sums = np.bincount(entries.col, entries.data * names[entries.row, entries.col], len(sizes))
        variance = max(entries.data @ entries.data - sizes @ sizes / len(names), TINY)
        correlation = sums.sum() / np.sqrt(variance * names.size) / self._deviation
        return sums / (sizes + 2), max(0.02, correlation)
