"""The search: least ‖w‖² + C Σ ξ, where ξ is what the champion's lead over a rival lacks of ε."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from benchmap.compare.intervals import mean_limits
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.config.settings import OrderingSettings
from benchmap.datasets.dataset import TARGET, categories
from benchmap.errors import UserError
from benchmap.evaluate.examples import Examples, Fold
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.methods import candidates, import_learner
from benchmap.evaluate.reads import ReadLog, recording
from benchmap.evaluate.trials import Candidate, predict_labels
from benchmap.ordering.parameters import LIMITS, Parameters
from benchmap.progress import OnProgress, no_progress
from benchmap.seeds import derive
from benchmap.workers.clock import Clock, LearnerError
from benchmap.workers.worker import WorkerFailure

POPULATION, FINALISTS, TEST_ROWS = 28, 5, 1000
DRAWS = {"search": 2, "final": 8, "fresh": 30}
_CLASSES = ["c1", "c2"]
_Trial = tuple[Parameters, int, str]
"""A world, the seed of a draw from it, and a learner."""


@dataclass(frozen=True)
class Ordered:
    """The stage's tables, under the names of their files."""

    result: pd.DataFrame
    world: pd.DataFrame
    errors: pd.DataFrame
    dataset: pd.DataFrame


def order(settings: OrderingSettings, workers: int = 1, on_progress: OnProgress = no_progress) -> Ordered:
    """Find the simplest world in which the first of `settings.learners` wins, and measure its lead."""
    with recording(settings, "ordering") as reads, ExitStack() as pools:
        machine = _Machine(settings, workers, reads, pools)
        world = machine.search(on_progress)
        errors = machine.errors([world], "fresh")[0]
    features, labels = world.draw(settings.ordering.rows, derive(settings.seed, "ordering", "dataset"))
    table, norm = _error_table(errors, settings), float(world.w @ world.w)
    result = {
        "champion": settings.learners[0].name,
        "wins": bool((table["p"][1:] <= settings.alpha).all()),
        "norm": norm,
        "objective": norm + settings.ordering.C * table["slack"].sum(),
        "capacity": min(np.abs(features.to_numpy()).max() ** 2 * norm, len(world)),
        "bayes_error": world.world().bayes_error,
        "rows": settings.ordering.rows,
        "draws": len(errors),
    }
    return Ordered(
        pd.DataFrame([result]),
        pd.DataFrame({"parameter": world._fields, "value": pd.Series(world, dtype=float), "w": world.w}),
        table,
        features.assign(**{TARGET: categories(pd.Series(np.array(_CLASSES)[labels]))}),
    )


class _Machine:
    def __init__(self, settings: OrderingSettings, workers: int, reads: ReadLog, stack: ExitStack) -> None:
        by_name = candidates(settings)
        self.settings, self.names = settings, [learner.name for learner in settings.learners]
        self.keys = {name: by_name[name].method.recipe.foreign_code for name in self.names}
        work = partial(_error, settings, by_name)
        # Each isolation key keeps its own pool, or every generation would import each user's code again.
        self.pools = {
            key: stack.enter_context(learner_pool(work, workers, settings.evaluate, self._key_of, reads))
            for key in dict.fromkeys(self.keys.values())
        }

    def search(self, on_progress: OnProgress) -> Parameters:
        """Evolve worlds on a few draws. Choose and shrink the best on others, since the first flatter it."""
        options, rng = self.settings.ordering, np.random.default_rng(derive(self.settings.seed, "ordering"))
        steps, done = options.generations + 1 + len(LIMITS) + 1, 0

        def costs(worlds: Sequence[Parameters], phase: str) -> np.ndarray:
            nonlocal done
            errors, norms = self.errors(worlds, phase).mean(axis=1), [world.w @ world.w for world in worlds]
            on_progress(done := done + 1, steps)
            return norms + options.C * (errors[:, :1] + options.epsilon - errors[:, 1:]).clip(0).sum(axis=1)

        # Simple worlds leave most entries at zero.
        shape = (POPULATION, len(LIMITS))
        start = (
            rng.uniform(LIMITS[:, 0], LIMITS[:, 1], shape)
            * rng.uniform(0.3, 1, shape)
            * (rng.random(shape) < 0.6)
        )
        evolved = differential_evolution(
            lambda ws: costs([Parameters.of(w) for w in ws.T], "search"),
            LIMITS,
            maxiter=options.generations,
            init=start,
            rng=rng,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
        )
        ranked = evolved.population[np.argsort(evolved.population_energies, kind="stable")]
        worlds = list(dict.fromkeys(map(Parameters.of, ranked)))[:FINALISTS]
        found = costs(worlds, "final")
        best, least = worlds[found.argmin()], found.min()
        for entry in np.argsort(-np.abs(best.w), kind="stable"):
            worlds = [
                Parameters.of(np.where(np.arange(len(LIMITS)) == entry, kept, 1) * best.w)
                for kept in (0, 0.6)
            ]
            if best.w[entry] and (found := costs(worlds, "final")).min() < least:
                best, least = worlds[found.argmin()], found.min()
        on_progress(steps, steps)
        return best

    def errors(self, worlds: Sequence[Parameters], phase: str) -> np.ndarray:
        """Return the test errors by world, draw and learner. No two phases share a draw."""
        seeds = [derive(self.settings.seed, "ordering", phase, draw) for draw in range(DRAWS[phase])]
        trials = [[(world, seed, name) for name in self.names] for world in worlds for seed in seeds]
        found = {}
        for key, pool in self.pools.items():
            batches = ([trial for trial in batch if self._key_of(trial) == key] for batch in trials)
            for trial, error in pool.run(batches):
                if not isinstance(error, float):
                    reason = error.message if isinstance(error, WorkerFailure) else error
                    raise UserError(
                        f"ordering: `{trial[2]}` failed in the world of {trial[0]}: {reason}. "
                        "Mend it, or name the others in `ordering.rivals`."
                    )
                found[trial] = error
        return np.reshape(
            [found[trial] for batch in trials for trial in batch], (len(worlds), len(seeds), -1)
        )

    def _key_of(self, trial: _Trial) -> tuple[str, ...]:
        return self.keys[trial[2]]


@lru_cache(maxsize=1)
def _drawn(world: Parameters, rows: int, seed: int) -> Fold:
    training, tested = world.draw(rows, seed), world.draw(TEST_ROWS, derive(seed, "test"))
    return Fold(*(Examples(*rows, _CLASSES, positive=1) for rows in (training, tested)))


def _error(
    settings: OrderingSettings, by_name: dict[str, Candidate], trial: _Trial, clock: Clock
) -> float | str:
    """Return the trial's test error, or the learner's error message."""
    world, seed, name = trial
    drawn = _drawn(world, settings.ordering.rows, seed)
    import_learner(by_name[name].method, settings.folder)
    try:
        with clock.running():
            predicted = predict_labels(by_name[name], drawn)
    except LearnerError as error:
        return str(error)
    return float((predicted != drawn.tested.labels).mean())


def _error_table(errors: np.ndarray, settings: OrderingSettings) -> pd.DataFrame:
    """Tabulate errors and leads. The draws are independent, so the tests for datasets hold for them."""
    leads = errors[:, 1:] - errors[:, :1]
    lead, (low, high) = leads.mean(axis=0), mean_limits(leads.T, settings.alpha, 1 / TEST_ROWS)
    rivals = {
        "lead": lead,
        "lead_low": low,
        "lead_high": high,
        "p": wilcoxon(leads.T).p_greater,
        "slack": (settings.ordering.epsilon - lead).clip(0),
    }
    table = pd.DataFrame(
        {"learner": [learner.name for learner in settings.learners], "error": errors.mean(axis=0)}
    )
    return table.join(pd.DataFrame(rivals, index=table.index[1:]))
