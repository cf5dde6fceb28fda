"""The Pareto-front strategy: NSGA-II (Deb et al. 2002) over the labels of fixed points."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize

from benchmap.generate import start_points
from benchmap.generate.candidate import Candidate
from benchmap.generate.grid import Bin, Grid
from benchmap.generate.labellings import SCORES, Scorer
from benchmap.generate.start_points import StartPoints
from benchmap.generate.targets import OUTLYING_WEIGHT, Spec
from benchmap.progress import OnProgress
from benchmap.seeds import derive
from benchmap.workers.pool import ordered_map

POPULATION, GENERATIONS = 60, 80
STARTS = (("uniform", 2), ("uniform", 8), ("clumps of four", 4), ("pairs", 4))
"""One set of points confines N1 and N2 to a narrow band, which depends on its dimension and clumping."""
# The search sums in another order than the ordinary measures do, so the last digit of N2 may differ.
_NOISE = 1e-12

Direction = tuple[int, ...]
"""For each axis, +1 to minimise it or -1 to maximise it."""
OnFeasible = Callable[[np.ndarray, np.ndarray], None]
"""Called in each generation with the labellings that keep the rules, and their coordinates."""


def explore(grid: Grid, spec: Spec, seed: int, workers: int, on_progress: OnProgress) -> dict[Bin, Candidate]:
    """Search toward every front, and return the labelling nearest the centre of each bin reached."""
    fixed = [start_points.draw(kind, features, spec.rows, seed) for kind, features in STARTS]
    runs = list(product(fixed, product((1, -1), repeat=len(grid.axes))))
    best: dict[Bin, tuple[float, Candidate]] = {}
    on_progress(0, len(runs))
    for done, reached in enumerate(ordered_map(partial(_run, grid, spec, seed), runs, workers), start=1):
        best |= {place: found for place, found in reached.items() if found[0] < best.get(place, (np.inf,))[0]}
        on_progress(done, len(runs))
    return {place: candidate for place, (_, candidate) in best.items()}


def _run(
    grid: Grid, spec: Spec, seed: int, run: tuple[StartPoints, Direction]
) -> dict[Bin, tuple[float, Candidate]]:
    start, direction = run
    reached: dict[Bin, tuple[float, Candidate]] = {}

    def keep(labellings: np.ndarray, coordinates: np.ndarray) -> None:
        places = grid.locate(coordinates)
        offsets = np.linalg.norm(coordinates - (places + 0.5) / grid.bins, axis=1)
        clear = (grid.locate(coordinates - _NOISE) == grid.locate(coordinates + _NOISE)).all(axis=1)
        for place, offset, labels in zip(
            map(tuple, places[clear].tolist()), offsets[clear], labellings[clear], strict=True
        ):
            if place not in reached or offset < reached[place][0]:
                reached[place] = offset, Candidate.of(start, labels.astype(int))

    search(Scorer(start.points), spec, direction, derive(seed, "labels", start.name, direction), keep)
    return reached


def search(scorer: Scorer, spec: Spec, direction: Direction, seed: int, on_feasible: OnFeasible) -> None:
    """Evolve two-class labellings toward one Pareto front."""

    class Labels(Problem):
        def _evaluate(self, labellings: np.ndarray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
            labellings = np.ascontiguousarray(labellings, dtype=bool)
            scores, positives = scorer.score(labellings), labellings.sum(axis=1)
            coordinates = scores[:, [SCORES.index(axis) for axis in spec.axes]]
            imbalance = (spec.smallest_class - np.minimum(positives, spec.rows - positives)) / spec.rows
            outliers = scores[:, SCORES.index("outliers")] - OUTLYING_WEIGHT
            out["F"] = coordinates * direction
            out["G"] = np.column_stack([imbalance, outliers][: self.n_ieq_constr])
            feasible = (out["G"] <= 0).all(axis=1)
            on_feasible(labellings[feasible], coordinates[feasible])

    rules = 1 + ("N2" in spec.axes)
    problem = Labels(n_var=spec.rows, n_obj=len(spec.axes), n_ieq_constr=rules, xl=0, xu=1, vtype=bool)
    algorithm = NSGA2(
        pop_size=POPULATION,
        sampling=_first_population(scorer.distances, np.random.default_rng(seed)),
        crossover=UniformCrossover(),
        mutation=BitflipMutation(prob_var=2 / spec.rows),
        eliminate_duplicates=False,
    )
    minimize(problem, algorithm, ("n_gen", GENERATIONS), seed=seed, copy_algorithm=False)


def _first_population(distances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Label the rows by 2 to n prototypes. Random labellings would all start near one point."""
    rows = len(distances)
    labellings = []
    for count in np.geomspace(2, rows, POPULATION).round().astype(int):
        prototypes = rng.choice(rows, count, replace=False)
        labellings.append(distances[:, prototypes].argmin(axis=1) % 2 == 1)
    return np.array(labellings)
