"""SDSM's bound against the risk on rivals that it never saw. Give it a wide table of many learners."""

import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmap.compare.results import Results
from benchmap.select import nesting, sdsm
from benchmap.select.contest import margin_leads
from benchmap.select.search import largest_margin, least_risk, unbeaten
from benchmap.workers.pool import ordered_map

SPLITS, SIZE, ETA = 200, 10, 0.05
COLUMNS = ["exceeded", "bound", "sdsm risk", "edm risk", "split exceeded", "split bound", "split risk"]


def trial(leads: np.ndarray, split: int) -> list[float]:
    """Swaps stand in for the solver here. The bounds hold for any subset, the best or not.

    The rivals that are seen also serve as the named ones, which SDSM's subset must beat if any can.
    """
    seen, held = np.array_split(np.random.default_rng(split).permutation(leads, axis=1), 2, axis=1)
    pools, capacity = nesting.pool_sizes(SIZE, len(leads)), partial(sdsm.by_count, SIZE)
    level = sdsm.choose(sdsm.levels(seen, seen, pools, capacity, SIZE, 0.0, ETA, prove=False))
    choosing, certifying = np.array_split(seen, 2, axis=1)
    certified = least_risk(choosing, choosing, SIZE, 0.0, prove=False)
    certificate = sdsm.upper_limit(unbeaten(certifying, certified.rows, 0.0), certifying.shape[1], ETA)
    subsets = level.subset, largest_margin(seen, SIZE, prove=False), certified
    risk, edm_risk, split_risk = (unbeaten(held, subset.rows, 0.0) / held.shape[1] for subset in subsets)
    return [
        risk > level.bound,
        level.bound,
        risk,
        edm_risk,
        split_risk > certificate,
        certificate,
        split_risk,
    ]


if __name__ == "__main__":
    results = Results(pd.read_csv(sys.argv[1], index_col=0))
    scores = results.scores.loc[nesting.order(results.scores.index, pd.DataFrame(), seed=0)]
    rows = {}
    for quarter in range(4):
        place = (2 * quarter + 1) * scores.shape[1] // 8
        champion = results.mean_ranks.index[place]
        leads = margin_leads(scores[champion].to_numpy(), scores.drop(columns=champion).to_numpy())
        trials = list(ordered_map(partial(trial, leads), range(SPLITS), workers=2))
        rows[f"{place + 1}. {champion}"] = np.mean(trials, axis=0)
    print(pd.DataFrame(rows, COLUMNS).T.round(3).to_string())
