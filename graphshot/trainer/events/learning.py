"""Fitting an event model: linear discriminant analysis over the phases of each kind of event."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection, block_slices
from graphshot.pipeline.labels import Labels
from graphshot.pipeline.labels.labels import YES
from graphshot.pipeline.steps import resample
from graphshot.trainer.baselines import class_means
from graphshot.trainer.events.model import Block, EventModel, block_steps, calibrated, describe
from graphshot.trainer.events.recordings import Recording, gather_recordings, recording_folds
from graphshot.trainer.learner.names import name_scorers
from graphshot.trainer.linear import NEVER
from graphshot.trainer.splits import balanced_sample

PHASES = 3
COMPONENTS = 32
SHRINKAGE = 1.0
"""Added to the covariance's diagonal, in multiples of its mean."""
SCALE = 0.4
"""Of the log likelihoods, which neighbouring steps' shared context makes too sure."""
BACKGROUND_COST = 0.5
"""In nats a step. A new event lies further from its class's mean than the few examples do."""
MOST_STEPS = 20_000
CALIBRATION_FOLDS = 3

Classes = Sequence[str] | Mapping[str, str]
"""Names, or names with their descriptions."""


class States(NamedTuple):
    members: np.ndarray
    paths: list[np.ndarray]
    """Each recording's state at each step, or -1."""
    guessed_background: bool


def learn_events(clips: Collection, labels: Labels, classes: Classes) -> EventModel:
    """Learn from time ranges, given a collection with a row for each clip."""
    return fit(gather_recordings(clips, labels, [*classes]), clips, classes)


def fit(recordings: list[Recording], source: Collection, classes: Classes) -> EventModel:
    """``source`` is the collection that the recordings came from."""
    if not any(one.events for one in recordings):
        raise GraphshotError("No time range has a class. Mark at least one event in a video.")
    described = classes if isinstance(classes, Mapping) else dict.fromkeys(classes, "")
    scorers = name_scorers(described, source.settings, source.widths, video=True)
    names = sum((one.weights for one in scorers), np.zeros((len(classes), sum(source.widths))))
    learn = partial(_discriminant, source=source, classes=tuple(classes), names=names)
    model, states = learn(recordings)
    notes = ("Little is marked as background, so the unlabelled time stood in for it.",)
    calibration = _calibrate(recordings, lambda some: learn(some)[0])
    return replace(model, calibration=calibration, notes=notes * states.guessed_background)


def _discriminant(
    recordings: list[Recording], source: Collection, classes: tuple[str, ...], names: np.ndarray
) -> tuple[EventModel, States]:
    states = _states(recordings)
    everything, count = np.concatenate(states.paths), len(states.members)
    # Hours of background say little more than minutes, so the commonest states are thinned out.
    chosen, labelled = np.zeros(len(everything), bool), np.flatnonzero(everything >= 0)
    chosen[labelled[balanced_sample(everything[labelled], MOST_STEPS)]] = True
    picks = np.split(chosen, np.cumsum([len(path) for path in states.paths])[:-1])
    targets = everything[chosen]

    def blocks(one: Recording) -> Iterator[Block]:
        return block_steps(source.settings, source.widths, one.clips, one.times)

    samples: dict[str, list[np.ndarray]] = {}
    for one, pick in zip(recordings, picks, strict=True):
        for key, vectors, seconds in blocks(one):
            samples.setdefault(key, []).append(resample(vectors, seconds, one.edges)[pick])
    centres, projections = {}, {}
    for (key, parts), columns in zip(samples.items(), block_slices(source.widths), strict=True):
        centres[key] = (block := np.vstack(parts)).mean(axis=0)
        texts = names[:, columns][:, : block.shape[1]]
        projections[key] = _projection(block - centres[key], states.members[targets], texts)
    steps = np.vstack(
        [
            describe(blocks(one), one.edges, centres, projections)[pick]
            for one, pick in zip(recordings, picks, strict=True)
        ]
    )
    means = class_means(steps, targets, count)
    residuals = steps - means[targets]
    covariance = residuals.T @ residuals / len(steps)
    ridge = SHRINKAGE * max(covariance.trace(), 0.1 * steps.var(axis=0).sum(), 1e-6)
    weights = np.linalg.solve(
        covariance + ridge / len(covariance) * np.eye(len(covariance)), means.T
    )
    counts = np.bincount(everything[labelled], minlength=count)
    bias = -SCALE * (means * weights.T).sum(axis=1) / 2 - BACKGROUND_COST * (np.arange(count) == 0)
    model = EventModel(
        method="auto",
        classes=classes,
        settings=source.settings,
        widths=source.widths,
        centres=centres,
        projections=projections,
        weights=(SCALE * weights.T).astype(np.float32),
        bias=np.where(counts > 0, bias, NEVER),
        priors=np.log((counts + 1) / (counts + 1).sum()),
        transitions=_transitions(states.paths, count),
        members=states.members,
    )
    return model, states


def _states(recordings: list[Recording]) -> States:
    """Classes that occur together make a kind of event of their own."""
    present = np.vstack([one.answers == YES for one in recordings])
    kinds, kind = np.unique(np.vstack([present[:1] & False, present]), axis=0, return_inverse=True)
    kind, known = kind[1:], np.concatenate([one.known for one in recordings])
    guessed = bool(np.sum(known & (kind == 0)) < min(np.sum(kind > 0), np.sum(~known)))
    kind = kind if guessed else np.where(known, kind, -1)
    paths = np.split(kind, np.cumsum([len(one.answers) for one in recordings])[:-1])
    members = np.repeat(kinds, PHASES, axis=0)[PHASES - 1 :]
    return States(members, [*map(_phases, paths)], guessed)


def _phases(kinds: np.ndarray) -> np.ndarray:
    """Cut each run of one kind into equal phases."""
    starts = np.flatnonzero(np.diff(kinds, prepend=-2))
    lengths = np.diff(starts, append=len(kinds))
    share = (np.arange(len(kinds)) + 0.5 - starts.repeat(lengths)) / lengths.repeat(lengths)
    return np.where(kinds > 0, 1 + (kinds - 1) * PHASES + (share * PHASES).astype(int), kinds)


def _transitions(paths: list[np.ndarray], count: int) -> np.ndarray:
    """What followed what, with some room for orders that the examples lack."""
    moves = 0.001 + 0.1 * (np.eye(count) + np.eye(count, k=1))
    moves[np.ix_(np.arange(0, count, PHASES), np.r_[0, 1:count:PHASES])] = 0.1
    for path in paths:
        both = (path[:-1] >= 0) & (path[1:] >= 0)
        np.add.at(moves, (path[:-1][both], path[1:][both]), 1)
    return np.log(moves / moves.sum(axis=1, keepdims=True))


def _projection(steps: np.ndarray, present: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Principal components, each class's direction lest a rare one be lost, and the names'."""
    from sklearn.utils.extmath import randomized_svd

    components = randomized_svd(steps, min(COMPONENTS, *steps.shape), n_iter=2, random_state=0)[2]
    basis = np.linalg.qr(np.vstack([components, present.T[present.any(axis=0)] @ steps]).T)[0]
    parts = [part for part in (basis, names.T) if part.any()]
    lengths = [np.sqrt(np.square(steps @ part).sum(axis=1).mean()) for part in parts]
    return np.hstack([p / max(n, 1e-3) for p, n in zip(parts, lengths, strict=True)], dtype="f4")


def _calibrate(
    recordings: list[Recording], learn: Callable[[list[Recording]], EventModel]
) -> tuple[float, float]:
    """The scale of the scores, and the background's shift, that best fit held-out steps."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp

    folds = []
    for learned, tested in recording_folds(recordings, CALIBRATION_FOLDS):
        trial = learn(learned)
        emissions = np.vstack([trial.emissions(one.clips, one.times)[one.known] for one in tested])
        truth = np.vstack([one.answers[one.known] == YES for one in tested])
        every = slice(None, None, 1 + len(truth) // MOST_STEPS)
        right = (truth[every, None] == trial.members).all(axis=2) & (trial.bias > NEVER)
        seen = right.any(axis=1)
        folds.append((emissions[every][seen], trial.priors, right[seen]))

    def loss(values: np.ndarray) -> float:
        # The steps of an event are far from independent, hence so strong a pull to the usual.
        total = 20 * values[0] ** 2 + 2 * values[1] ** 2
        for emissions, priors, right in folds:
            logits = calibrated(emissions, priors, np.exp(values[0]), values[1])
            total += (logsumexp(logits, 1) - logsumexp(np.where(right, logits, -np.inf), 1)).sum()
        return total

    scale, shift = minimize(loss, np.zeros(2), method="Powell", tol=0.01).x
    return float(np.exp(scale)), float(shift)
