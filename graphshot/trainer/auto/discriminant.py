"""What the examples say: linear discriminants that are fair to classes with few examples.

A mean of n examples lies W/n further from everything than its class does, where W is the spread
within a class. Uncorrected, that hands a rare class's items to the common classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from graphshot.trainer.auto.evidence import Evidence, on_block
from graphshot.trainer.auto.examples import Examples

RIDGE = 0.5
"""Added to the scatter matrix, so it fades as examples accumulate."""
MOST_SCATTER_ROWS = 20_000
USUAL_SPREAD = 0.5
USUAL_SHARE_BETWEEN = 0.3
"""How much of an item's squared distance from the centre is due to its class."""
USUAL_VOTES = 12
LEAST_SHARE_BETWEEN = 0.05
DIRECTIONS = 24
"""Scores become logits as if the items varied along this many independent directions."""
MEANS, ANGLES, DISTANCES, ALONE = 0.2, 0.15, 0.35, 0.3
"""The views' shares before cross-validation."""
TINY = 1e-6


@dataclass(frozen=True)
class Geometry:
    """The class means about their centre, and the examples about their means."""

    counts: np.ndarray
    centre: np.ndarray
    offsets: np.ndarray
    residuals: np.ndarray

    @classmethod
    def of(cls, examples: Examples) -> "Geometry":
        sample = examples.sample(MOST_SCATTER_ROWS)
        sample = sample.select(examples.counts[sample.labels] > 1)
        offsets = (examples.means - examples.centre) * examples.seen[:, None]
        residuals = sample.vectors - examples.means[sample.labels]
        return cls(examples.counts, examples.centre, offsets, residuals)

    def part(self, block: slice) -> "Geometry":
        offsets, residuals = self.offsets[:, block], self.residuals[:, block]
        return Geometry(self.counts, self.centre[block], offsets, residuals)

    @property
    def freedom(self) -> float:
        """The degrees of freedom in the residuals."""
        counts = self.counts[self.counts > 1]
        return len(self.residuals) * (1 - len(counts) / max(1, counts.sum()))

    def spreads(self, lengths: np.ndarray, scatter: float) -> tuple[float, float]:
        """The variance within and between classes, from the offsets' squared ``lengths``.

        ``scatter`` is the residuals' sum of squares. The usual shares count as a few more.
        """
        seen = self.counts[self.counts > 0]
        rarity, usual = float(np.mean(1 / seen)), USUAL_SHARE_BETWEEN
        observed = float(lengths.sum()) / max(1, len(seen) - 1)
        if len(seen) == 1 or observed < TINY:
            within = (scatter + (1 - usual) * USUAL_SPREAD) / (self.freedom + 1)
            return within, within * usual / (1 - usual)
        guess = (1 - usual) * observed / (usual + (1 - usual) * rarity)
        within = (scatter + USUAL_VOTES * guess) / (self.freedom + USUAL_VOTES)
        return within, max(observed - within * rarity, LEAST_SHARE_BETWEEN * observed)

    def plain_spreads(self) -> tuple[float, float]:
        return self.spreads(_dots(self.offsets), float(_dots(self.residuals).sum()))


def _dots(left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
    return np.einsum("ij,ij->i", left, left if right is None else right)


def example_evidence(examples: Examples, blocks: Mapping[str, slice]) -> list[Evidence]:
    """Three views of all backbones together, and one of each alone. Their sum is a logit."""
    geometry = Geometry.of(examples)
    # Every backbone gets the same total variance, whatever the range of its cosines.
    scale = np.ones_like(geometry.centre)
    for block in blocks.values():
        scale[block] = (len(blocks) * sum(geometry.part(block).plain_spreads())) ** -0.5
    geometry = replace(
        geometry, offsets=geometry.offsets * scale, residuals=geometry.residuals * scale
    )
    within, between = geometry.plain_spreads()
    means, _ = _views("class means", geometry, geometry.offsets, within, between)
    angles, distances = _discriminant("discriminant", geometry, RIDGE)
    views = [(means, MEANS), (angles, ANGLES), (distances, DISTANCES)]
    for name, block in blocks.items() if len(blocks) > 1 else ():
        alone, _ = _discriminant(f"{name} examples", geometry.part(block), RIDGE / len(blocks))
        wide = on_block(alone.source, alone.weights, block, len(scale)).plus(alone.bias)
        views.append((wide, ALONE / len(blocks)))
    signal = float(np.mean(between / (between + within / examples.counts[examples.seen])))
    sharpness = DIRECTIONS * signal * between / within / sum(share for _, share in views)
    return [
        replace(view, weights=view.weights * scale)
        .around(examples.centre)
        .plus(view.bias)
        .times(share * sharpness)
        for view, share in views
    ]


def _discriminant(source: str, geometry: Geometry, ridge: float) -> tuple[Evidence, Evidence]:
    directions, fitted = _whiten(geometry.offsets, geometry.residuals, ridge)
    # Generalised cross-validation: a new item lies further out than those that were fitted.
    scatter = fitted / max(1 - fitted / max(geometry.freedom, TINY), TINY)
    spreads = geometry.spreads(_dots(directions, geometry.offsets), scatter)
    return _views(source, geometry, directions, *spreads)


def _whiten(offsets: np.ndarray, residuals: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    """``offsets @ inverse(S + ridge)`` for the scatter S, and the trace of S in that metric."""
    if not len(residuals):
        return offsets, 0.0
    few = len(residuals) < residuals.shape[1]
    gram = residuals @ residuals.T if few else residuals.T @ residuals
    gram[np.diag_indices_from(gram)] += ridge
    lower = scipy.linalg.cholesky(gram, lower=True, overwrite_a=True)
    root, _ = scipy.linalg.get_lapack_funcs("trtri", [lower])(lower, lower=True)
    fitted = len(gram) - ridge * float(_dots(root).sum())
    if few:
        return (offsets - offsets @ residuals.T @ root.T @ root @ residuals) / ridge, fitted
    return offsets @ root.T @ root, fitted


def _views(
    source: str, geometry: Geometry, directions: np.ndarray, within: float, between: float
) -> tuple[Evidence, Evidence]:
    """Scores by angle and by distance. In both, an item's own class leads by about one.

    Angles suit a few examples. Only distances can find a class that lies between others.
    """
    lengths = np.maximum(_dots(directions, geometry.offsets), TINY * between)
    seen = geometry.counts > 0
    errors, classes = within * seen / np.maximum(geometry.counts, 1), max(2, int(seen.sum()))
    # The centre is made of the means, so it shares in each one's error.
    shift = seen * (errors - errors[seen].mean()) / classes
    signal = between / (between + errors - shift * classes / (classes - 1))
    products = Evidence(source, directions, shift.astype(directions.dtype))
    distances = products.plus(-signal * lengths / 2).times(1 / between)
    angles = products.times((lengths * signal * between) ** -0.5)
    return angles, replace(distances, source=f"{source} by distance")


def nearness(examples: Examples, blocks: Mapping[str, slice]) -> Evidence:
    """About one for an item of the class, and about zero for an item of another class."""
    geometry = Geometry.of(examples)
    weights, bias = examples.means.copy(), np.ones(len(examples.means), examples.means.dtype)
    for block in blocks.values():
        within, between = geometry.part(block).plain_spreads()
        # Items have unit length, which makes their squared distance from a mean linear.
        usual = within * (1 + 1 / np.maximum(examples.counts, 1))
        bias += (usual - 1 - _dots(weights[:, block])) / (2 * between * len(blocks))
        weights[:, block] /= between * len(blocks)
    return Evidence("nearness", weights, bias)
