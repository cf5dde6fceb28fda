"""L1 to L3: how well a linear SVM separates each pair of classes."""

from dataclasses import dataclass

import numpy as np

from benchmap.complexity import svm
from benchmap.complexity.context import Context, Undefined
from benchmap.complexity.encoding import NUMERIC, Encoded, interpolate
from benchmap.notes import Kind

MOST_ROWS = 10_000
_ON_THE_PLANE = 1e-6


@dataclass(frozen=True)
class _Pair:
    classes: tuple[np.ndarray, np.ndarray]
    """The row numbers of the two classes."""
    plane: svm.Hyperplane
    centre: np.ndarray
    margins: np.ndarray
    """Each row's decision value, positive on the side of its own class."""
    standardised: bool


def l1(context: Context) -> float:
    slack = np.mean([np.maximum(0, -pair.margins).mean() for pair in _pairs(context)])
    return float(slack / (1 + slack))


def l2(context: Context) -> float:
    return float(np.mean([_error(pair.margins) for pair in _pairs(context)]))


def l3(context: Context) -> float:
    encoded, errors = context.encoded(), []
    for number, pair in enumerate(_pairs(context)):
        rows, sizes = encoded.matrix[np.concatenate(pair.classes)], np.array(list(map(len, pair.classes)))
        points, labels = interpolate(rows, encoded.origin, sizes, context.rng("L3", number))
        errors.append(_error(pair.plane(points - pair.centre) * (1 - 2 * labels)))
    context.remark_on_lone_rows("interpolate to that row")
    return float(np.mean(errors))


def _error(margins: np.ndarray) -> float:
    """Return the error rate, in which a point on the hyperplane counts as half an error."""
    return float(np.where(np.abs(margins) < _ON_THE_PLANE, 0.5, margins < 0).mean())


def _pairs(context: Context) -> list[_Pair]:
    context.encoded()
    pairs, rows = context.shared(_fit_all)
    context.remark_on_subsample(rows)
    if not all(pair.standardised for pair in pairs):
        text = "depends on units: like ECoL, it standardises no pair of classes that has a constant column"
        context.remark(Kind.DEPENDS_ON_UNITS, text)
    return pairs


def _fit_all(context: Context) -> tuple[list[_Pair], int]:
    examples, encoded = context.examples, context.encoded()
    if context.rows > MOST_ROWS:
        classes = examples.subsample(MOST_ROWS, context.rng("linearity"))
    else:
        classes = [np.arange(rows.start, rows.stop) for rows in examples.classes()]
    return [_fit(encoded, a, b) for a, b in context.pairs(classes)], sum(map(len, classes))


def _fit(encoded: Encoded, a: np.ndarray, b: np.ndarray) -> _Pair:
    points, signs = encoded.matrix[np.concatenate([a, b])], np.repeat([1.0, -1.0], [len(a), len(b)])
    numeric, centre = encoded.origin == NUMERIC, points.mean(axis=0)
    standardised = bool((points != points[0]).any(axis=0)[numeric].all())
    points = points - centre
    scale = np.where(numeric & standardised, points.std(axis=0, ddof=1), 1.0)
    fitted = svm.fit(points / scale, signs)
    if fitted is None:
        raise Undefined("the SVM did not converge; columns of very different sizes are the usual cause")
    plane = svm.Hyperplane(fitted.weights / scale, fitted.intercept)
    return _Pair((a, b), plane, centre, plane(points) * signs, standardised)
