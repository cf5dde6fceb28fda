"""How often the audit calls an equal learner the best, and how often it finds one that is.

`audit.py flaws` does the first with failures and copies.
"""

import sys

import numpy as np
import pandas as pd

from benchmap.compare.results import Results
from benchmap.select import audit
from benchmap.select.audit import Auditor
from benchmap.select.contest import Contest
from benchmap.select.search import largest_margin
from benchmap.workers.pool import ordered_map

TABLES, DATASETS, LEARNERS, SIZE, ALPHA = 1000, 40, 5, 10, 0.05


def scores(setting: str, rng: np.random.Generator) -> np.ndarray:
    """In standard deviations. The champion is the first column."""
    table = rng.normal(size=(DATASETS, LEARNERS))
    match setting:
        case "tied":
            table = table.round()
        case "rivals correlated at 0.9":
            table[:, 1:] = np.sqrt(0.9) * rng.normal(size=(DATASETS, 1)) + np.sqrt(0.1) * table[:, 1:]
        case "champion three times noisier":
            table[:, 0] *= 3
        case "one equal rival, three poor":
            table[:, 2:] -= 3
        case "champion better by 1 sd":
            table[:, 0] += 1
    return table


SETTINGS = (
    "independent",
    "tied",
    "rivals correlated at 0.9",
    "champion three times noisier",
    "one equal rival, three poor",
    "champion better by 1 sd",
)


def audited(trial: tuple[str, int]) -> list[float]:
    setting, number = trial
    table = scores(setting, np.random.default_rng([SETTINGS.index(setting), number]))
    leads = table[:, :1] - table[:, 1:]
    auditor, rows = Auditor(leads, seed=number), largest_margin(leads, SIZE, prove=False).rows
    return [auditor.naive(rows), auditor.selective(rows), auditor.naive(slice(None))]


STUDIES, FEWER_FLIPS = 5000, 999
FLAWS = (
    "the champion fails where it is worst",
    "the champion fails at random, on 5%",
    "the rival fails at random, on 30%",
    "both fail, and no champion is named",
    "five copies of one dataset",
)


def flawed(flaw: str, rng: np.random.Generator) -> Results:
    """Two equal learners, since any further rival can only raise the audit's p-values."""
    table = pd.DataFrame(rng.normal(0.8, 0.02, (DATASETS, 2)), columns=["mine", "rival"])
    luck = rng.random(table.shape)
    match flaw:
        case "the champion fails where it is worst":
            table["mine"] = table["mine"].mask(table["mine"] < 0.77)
        case "the champion fails at random, on 5%":
            table = table.mask(luck < [0.05, 0])
        case "the rival fails at random, on 30%":
            table = table.mask(luck < [0, 0.3])
        case "both fail, and no champion is named":
            table = table.mask(luck < [0.02, 0.1])
        case "five copies of one dataset":
            # Among fewer datasets the copies weigh more. Their scores differ a little, as their folds do.
            copies = table.loc[[0] * 5].set_axis(range(-5, 0)) + rng.normal(0, 0.002, (5, 2))
            cells = pd.concat([table[:15], copies]).reset_index(names="dataset")
            cells = cells.melt("dataset", var_name="learner", value_name="score")
            copy_of = np.where(cells["dataset"] < 0, 0, np.nan)
            return Results.from_cells(cells.assign(status="ok", copy_of=copy_of), None, "all")
    return Results(table)


def audited_with_flaw(trial: tuple[str, int]) -> list[float]:
    flaw, number = trial
    results = flawed(flaw, np.random.default_rng([len(SETTINGS) + FLAWS.index(flaw), number]))
    named = "no champion" not in flaw
    contest = Contest(results, results.scores.iloc[:, :0], "mine" if named else results.mean_ranks.index[0])
    auditor = Auditor(contest.score_leads, number, named, contest.failed)
    rows = np.argsort(contest.leads[:, 0])[-SIZE:]
    return [auditor.naive(rows), auditor.selective(rows), auditor.naive(slice(None))]


if __name__ == "__main__":
    settings, tables, work = SETTINGS, TABLES, audited
    if sys.argv[1:] == ["flaws"]:
        settings, tables, work, audit.FLIPS = FLAWS, STUDIES, audited_with_flaw, FEWER_FLIPS
    print(f"Share of {tables:,} tables with p ≤ {ALPHA}       p_naive  p_selective  p_full_pool")
    for setting in settings:
        p = np.array(list(ordered_map(work, [(setting, number) for number in range(tables)], workers=2)))
        print(f"{setting:<36}", *(f"{share:12.1%}" for share in (p <= ALPHA).mean(axis=0)), flush=True)
