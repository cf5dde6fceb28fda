"""Small random changes to a candidate. Each returns the new candidate and the rows that it changed."""

from collections.abc import Callable

import numpy as np

from benchmap.generate.candidate import JITTER, Candidate

Change = tuple[Candidate, np.ndarray]
Move = Callable[[Candidate, int, np.random.Generator], Change]
"""A move's second argument is the number of classes."""


def relabel(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Give a row and its neighbours another class."""
    rows = _neighbourhood(candidate, rng)
    return candidate.relabelled(rows, _other_class(candidate.labels[rows[0]], classes, rng)), rows


def exchange(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Swap the labels of two rows, which keeps the classes' sizes."""
    rows = np.unique([_random_row(candidate, rng), _random_row(candidate, rng)])
    return candidate.relabelled(rows, candidate.labels[rows[::-1]]), rows


def select(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Replace a row by a spare one of the start, labelled with its own class or by its neighbour's."""
    row, spare = np.array([_random_row(candidate, rng)]), int(rng.random() * len(candidate.start.points))
    if spare in candidate.chosen:
        return relabel(candidate, classes, rng)
    if candidate.start.labels is not None and rng.random() < 0.5:
        label = candidate.start.labels[spare]
    else:
        nearest = _distances(candidate, candidate.start.points[spare]).argmin()
        label = _same_or_other_class(candidate.labels[nearest], classes, rng)
    return candidate.replaced(row, spare).relabelled(row, label), row


def approach(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Move a row most of the way to its nearest friend or its nearest enemy."""
    row = _random_row(candidate, rng)
    distances = _distances(candidate, candidate.points[row])
    distances[row] = np.inf
    distances[(candidate.labels == candidate.labels[row]) == (rng.random() < 0.5)] = np.inf
    rows = np.array([row])
    return candidate.moved(
        rows, _towards(candidate.points[rows], candidate.points[distances.argmin()], rng)
    ), rows


def join(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Move a row and its neighbours next to a random row, with its class or another."""
    rows, host = _neighbourhood(candidate, rng), _random_row(candidate, rng)
    if host in rows:
        return nudge(candidate, classes, rng)
    label = _same_or_other_class(candidate.labels[host], classes, rng)
    places = _towards(candidate.points[rows], candidate.points[host], rng)
    return candidate.moved(rows, places).relabelled(rows, label), rows


def nudge(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Move a row and its neighbours by one step of any size, without leaving the unit cube."""
    rows = _neighbourhood(candidate, rng)
    places = candidate.points[rows] + rng.normal(0, 10 ** rng.uniform(-3.5, -0.7), candidate.points.shape[1])
    inside = (places >= np.minimum(candidate.points[rows], 0)) & (
        places <= np.maximum(candidate.points[rows], 1)
    )
    return candidate.moved(rows, np.where(inside, places, candidate.points[rows])), rows


def move_back(candidate: Candidate, classes: int, rng: np.random.Generator) -> Change:
    """Move a row and its neighbours back to their origins, or part of the way."""
    rows = _neighbourhood(candidate, rng)
    origins, kept = candidate.start.points[candidate.chosen[rows]], max(0.0, rng.uniform(-1, 1))
    return candidate.moved(rows, origins + kept * (candidate.points[rows] - origins)), rows


IN_PLACE: tuple[Move, ...] = (relabel, exchange, select)
ALL: tuple[Move, ...] = (*IN_PLACE, approach, join, nudge, move_back)


def _random_row(candidate: Candidate, rng: np.random.Generator) -> int:
    return int(rng.random() * len(candidate.labels))


def _neighbourhood(candidate: Candidate, rng: np.random.Generator) -> np.ndarray:
    """Choose a row, alone or with a few of its nearest."""
    row, size = _random_row(candidate, rng), min(int(rng.random() ** -0.9), len(candidate.labels) // 10)
    return np.array([row]) if size <= 1 else _distances(candidate, candidate.points[row]).argsort()[:size]


def _distances(candidate: Candidate, point: np.ndarray) -> np.ndarray:
    return np.abs(candidate.points - point) @ np.ones(len(point))


def _towards(places: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move up to 300 times nearer to `target`, but off the straight line, where distances would tie."""
    shares = 10 ** rng.uniform(-2.5, 0) * rng.uniform(0.8, 1, places.shape)
    return target + (places - target) * shares + rng.normal(0, JITTER, places.shape)


def _other_class(label: int, classes: int, rng: np.random.Generator) -> int:
    return (label + 1 + int(rng.random() * (classes - 1))) % classes


def _same_or_other_class(label: int, classes: int, rng: np.random.Generator) -> int:
    return label if rng.random() < 0.5 else _other_class(label, classes, rng)
