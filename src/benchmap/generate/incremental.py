"""Measures a candidate after each change, recomputing only what the change affects."""

from dataclasses import dataclass

import numpy as np

from benchmap.complexity import shape
from benchmap.complexity.context import Context
from benchmap.complexity.examples import Examples
from benchmap.complexity.measures import RANDOM, evaluate
from benchmap.complexity.space import distances, scaled, spanning_tree
from benchmap.generate import _kernels
from benchmap.generate.candidate import Candidate
from benchmap.generate.targets import Measurement, Spec, outlying_rows

_BY_NEIGHBOURS = {"N1", "N2", "N3", "LSC"}
_BY_SIZES = {"C1": shape.c1, "C2": shape.c2}
INCREMENTAL = _BY_NEIGHBOURS | _BY_SIZES.keys() | {"F1"}
_DRAWS = 6


@dataclass
class _State:
    candidate: Candidate
    span: np.ndarray
    nearest: _kernels.Nearest
    parent: np.ndarray | None
    moments: np.ndarray
    values: dict[str, float]


class IncrementalMeasures:
    """`measure` tries a candidate, and `accept` makes it the one that later changes start from."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._tracked = set() if spec.projection else INCREMENTAL & set(spec.measures)
        self._ordinary = [name for name in spec.measures if name not in self._tracked]
        self._draws = range(1, 2 if spec.projection else 1 + _DRAWS)
        self._top_count = outlying_rows(spec.rows)
        self._all_rows = np.arange(spec.rows)
        self._stale = self._all_rows
        """The rows in which the matrix of distances differs from that of the accepted candidate."""

    def redraw(self) -> None:
        """Draw new points for L3 and N4, which the search would otherwise overfit. It never uses seed 0."""
        self._draws = range(self._draws.stop, self._draws.stop + len(self._draws))

    def measure(self, candidate: Candidate, changed: np.ndarray | None = None) -> Measurement:
        """Measure a candidate. `changed` lists the rows that differ from the accepted one, or else all do."""
        self.estimate(candidate, changed)
        return self.finish()

    def estimate(self, candidate: Candidate, changed: np.ndarray | None) -> Measurement:
        """Do the cheap part of `measure`. The other measures keep the accepted candidate's values."""
        self._trial = state = self._fresh(candidate) if changed is None else self._copy(candidate)
        self._sizes = np.bincount(candidate.labels, minlength=self.spec.classes).tolist()
        if min(self._sizes) == 0:
            return self._measurement()
        for name in self._tracked & _BY_SIZES.keys():
            state.values[name] = _BY_SIZES[name](np.array(self._sizes))
        if "F1" in self._tracked:
            state.values["F1"] = self._f1(changed)
        if self._tracked & _BY_NEIGHBOURS:
            self._update_neighbourhood(changed)
        return self._measurement()

    def finish(self) -> Measurement:
        """Do the rest of `measure`: the spanning tree if points moved, and the non-incremental measures."""
        state, candidate = self._trial, self._trial.candidate
        if min(self._sizes) == 0:
            return self._measurement()
        if "N1" in self._tracked and state.parent is None:
            state.parent = spanning_tree(self._matrix)
            state.values["N1"] = _kernels.borderline_share(state.parent, candidate.labels)
        if self._ordinary:
            examples = Examples.sorted(
                candidate.points * candidate.units, np.zeros(len(candidate.units), bool), candidate.labels
            )
            context = Context(examples)
            state.values |= evaluate(context, (name for name in self._ordinary if name not in RANDOM))[0]
            for name in RANDOM.intersection(self._ordinary):
                drawn = [evaluate(context.with_seed(seed), [name])[0][name] for seed in self._draws]
                state.values[name] = float(np.mean(drawn))
        return self._measurement()

    def _measurement(self) -> Measurement:
        values = self._trial.values if min(self._sizes) else dict.fromkeys(self.spec.measures, np.nan)
        return Measurement(
            self.spec.coordinates(values), self.spec.violation(self._sizes, values.get("outliers", 0))
        )

    def uncertainty(self, changed: np.ndarray) -> list[float]:
        """Return about how far `finish` could move each coordinate from that of `estimate`."""
        new_tree = 2 * len(changed) / self.spec.rows if self._trial.parent is None else 0.0
        return [
            new_tree if axis == "N1" else 0.0 if axis in self._tracked else np.inf for axis in self.spec.axes
        ]

    def accept(self) -> None:
        self._accepted, self._stale = self._trial, self._all_rows[:0]

    def _fresh(self, candidate: Candidate) -> _State:
        rows, features = candidate.points.shape
        nearest = _kernels.Nearest(np.zeros((2, rows), int), np.zeros((2, rows)))
        moments = np.zeros((3, self.spec.classes, features))
        values = dict.fromkeys(self.spec.measures, np.nan)
        return _State(candidate, np.zeros(features), nearest, None, moments, values)

    def _copy(self, candidate: Candidate) -> _State:
        old = self._accepted
        nearest = _kernels.Nearest(old.nearest.rows.copy(), old.nearest.distances.copy())
        return _State(candidate, old.span, nearest, old.parent, old.moments.copy(), old.values.copy())

    def _f1(self, changed: np.ndarray | None) -> float:
        candidate, moments = self._trial.candidate, self._trial.moments
        if changed is None:
            changed = self._all_rows
        else:
            _kernels.add_moments(
                moments, self._accepted.candidate.points, self._accepted.candidate.labels, changed, -1.0
            )
        _kernels.add_moments(moments, candidate.points, candidate.labels, changed, 1.0)
        counts, sums, squares = moments
        within = (squares - sums**2 / counts).sum(axis=0)
        return float((within / (squares.sum(axis=0) - sums.sum(axis=0) ** 2 / self.spec.rows)).min())

    def _update_neighbourhood(self, changed: np.ndarray | None) -> None:
        state, rows = self._trial, self.spec.rows
        points, labels = state.candidate.points, state.candidate.labels
        moved = changed is None or points is not self._accepted.candidate.points
        if moved:
            span = _kernels.spans(points)
            # Distances are in units of the columns' ranges, so a new range changes them all.
            if span.tobytes() != state.span.tobytes():
                changed = None
            state.span, state.parent = span, None
        if changed is None or self._stale is self._all_rows:
            self._matrix = distances(scaled(points))
        else:
            outdated = np.concatenate([self._stale, changed]) if moved else self._stale
            _kernels.refresh(self._matrix, points, state.span, outdated)
        changed = self._all_rows if changed is None else changed
        self._stale = changed if moved else self._all_rows[:0]

        _kernels.update_nearest(self._matrix, labels, changed, state.nearest)
        friend, enemy = state.nearest.distances
        values = state.values
        if "N1" in self._tracked and state.parent is not None:
            values["N1"] = _kernels.borderline_share(state.parent, labels)
        if "N2" in self._tracked:
            friends, top_friends = _kernels.sum_and_top(friend, self._top_count)
            enemies, top_enemies = _kernels.sum_and_top(enemy, self._top_count)
            values["N2"] = friends / (friends + enemies)
            values["outliers"] = max(top_friends / friends, top_enemies / enemies)
        if "N3" in self._tracked:
            values["N3"] = np.count_nonzero(enemy < friend) / rows
        if "LSC" in self._tracked:
            # A refreshed distance may differ in its last bit from the one that was kept for the enemy.
            values["LSC"] = 1 - np.count_nonzero(self._matrix < enemy[:, None] * (1 - 1e-10)) / rows**2
