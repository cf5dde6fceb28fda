"""How often a habit makes an equal learner "significantly better", without its remedy and with it.

Each study has 30 datasets, a champion and one rival, since further rivals can only raise p.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmap.compare.families import with_families
from benchmap.compare.results import Results, champion_leads
from benchmap.config.settings import SealSettings
from benchmap.ledger.file import Entry, Seen
from benchmap.ledger.history import History
from benchmap.ledger.seal import drawn, seal
from benchmap.select.audit import largest_wilcoxon
from benchmap.workers.pool import ordered_map

STUDIES, DATASETS, ALPHA, SD = 5000, 30, 0.05, 0.02
NAMES = [f"d{number:02}" for number in range(DATASETS)]

Habit = Callable[[np.random.Generator], tuple[float, float]]
"""A habit returns the p-value that it gives by itself, and the one with the remedy."""


def plain(champion: np.ndarray, rival: np.ndarray) -> float:
    return largest_wilcoxon(champion_leads(champion[:, None], rival[:, None]))


def equal_scores(rng: np.random.Generator, datasets: int = DATASETS) -> np.ndarray:
    return rng.normal(0.8, SD, (2, datasets))


def look(variant: object, champion: np.ndarray, rival: np.ndarray, rows: object = range(DATASETS)) -> Entry:
    datasets = {NAMES[row]: Seen(data=NAMES[row], scores=[champion[row], rival[row]]) for row in rows}
    return Entry(event="look", champion="mine", variant=str(variant), rivals={"rival": ""}, datasets=datasets)


def p_ledger(earlier: list[Entry], current: Entry) -> float:
    return History(earlier, current).test_on(NAMES)[0]


def own_failures(rng: np.random.Generator) -> tuple[float, float]:
    """A failure that ties with the worst learner is, beside one rival, a lead of 0."""
    champion, rival = equal_scores(rng)
    fails = champion < 0.8 - SD
    return plain(np.where(fails, rival, champion), rival), plain(np.where(fails, np.nan, champion), rival)


def rivals_failures(share: float, rng: np.random.Generator) -> tuple[float, float]:
    """The worst score is that of a poor third learner."""
    champion, rival = equal_scores(rng)
    fails = rng.random(DATASETS) < share
    return plain(champion, np.where(fails, 0.7, rival)), plain(champion, np.where(fails, np.nan, rival))


def best_variant(variants: int, ahead: float, rng: np.random.Generator) -> tuple[float, float]:
    """The variants' leads share the rival's scores, and so correlate at 0.5. `ahead` is in their sd."""
    rival, *own = rng.normal(0.8, SD, (1 + variants, DATASETS))
    own = np.array(own) + ahead * SD * np.sqrt(2)
    p = [plain(each, rival) for each in own]
    looks = [look(number, each, rival) for number, each in enumerate(own)]
    return min(p), p_ledger(looks, looks[np.argmin(p)])


def deleted(count: int, rng: np.random.Generator) -> tuple[float, float]:
    champion, rival = equal_scores(rng)
    kept = np.sort(np.argsort(champion - rival)[count:])
    return plain(champion[kept], rival[kept]), p_ledger(
        [look(0, champion, rival)], look(0, champion, rival, kept)
    )


def redrawn(rng: np.random.Generator) -> tuple[float, float]:
    """The author tries 20 seeds, and keeps the one whose 10 sealed datasets give the least p."""
    scores = pd.DataFrame(equal_scores(rng).T, NAMES)
    index = pd.DataFrame({"dataset": NAMES, "sha256": NAMES, "copy_of": None})
    with tempfile.TemporaryDirectory() as folder:
        settings = partial(
            SealSettings, code="", outdir=Path(folder), path=Path(folder, "ledger.csv"), holdout=10
        )
        fixed = {tuple(seal(index, settings(seed=seed))["dataset"]) for seed in range(20)}
    free = [drawn(NAMES, 10, seed) for seed in range(20)]
    return tuple(
        min(plain(*scores.loc[list(names)].to_numpy().T) for names in draws) for draws in (free, fixed)
    )


def near_copies(rng: np.random.Generator) -> tuple[float, float]:
    """The 30 datasets are 10 families of three."""
    table = pd.DataFrame(
        equal_scores(rng, 10).repeat(3, axis=1).T + rng.normal(0, SD / 10, (DATASETS, 2)), NAMES
    )
    cells = table.reset_index(names="dataset").melt("dataset", var_name="learner", value_name="score")
    cells = cells.assign(status="ok", pool="real", metric="accuracy")
    families = {first: NAMES[row : row + 3] for row, first in enumerate(NAMES) if row % 3 == 0}
    merged = Results.from_cells(with_families(cells, families), None, "all").scores
    return plain(*table.to_numpy().T), plain(*merged.to_numpy().T)


HABITS: dict[str, Habit] = {
    "the champion fails on its hard datasets": own_failures,
    "a rival times out on 10% of the datasets": partial(rivals_failures, 0.1),
    "a rival times out on 30%": partial(rivals_failures, 0.3),
    "the best of 20 variants": partial(best_variant, 20, 0),
    "the best of 100 variants": partial(best_variant, 100, 0),
    "the 2 worst datasets are deleted": partial(deleted, 2),
    "the 4 worst datasets are deleted": partial(deleted, 4),
    "the sealed set is redrawn under 20 seeds": redrawn,
    "near-copies count as independent": near_copies,
    "power: the best of 20, all 0.5 sd of a lead ahead": partial(best_variant, 20, 0.5),
    "power: the best of 20, all 0.5 sd of a score ahead": partial(best_variant, 20, 0.5 / np.sqrt(2)),
}


def simulated(task: tuple[str, int]) -> tuple[float, float]:
    habit, number = task
    return HABITS[habit](np.random.default_rng([list(HABITS).index(habit), number]))


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else STUDIES
    print(f"{f'Share of {studies:,} studies with p ≤ {ALPHA}':<52}   alone  remedy")
    for habit in HABITS:
        p = np.array(list(ordered_map(simulated, [(habit, number) for number in range(studies)], workers=2)))
        print(f"{habit:<52}", *(f"{share:7.1%}" for share in (p <= ALPHA).mean(axis=0)), flush=True)
