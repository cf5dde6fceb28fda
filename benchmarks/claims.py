"""How often equal learners are told apart, despite failures or copies, and how often intervals cover."""

import numpy as np
import pandas as pd
from scipy import stats

from benchmap.compare import intervals
from benchmap.compare.corrections import holm
from benchmap.compare.pairwise import judged, signed_rank_test
from benchmap.compare.results import Results
from benchmap.compare.table.copies import with_copies

STUDIES, DATASETS, ALPHA = 5000, 20, 0.05
LEARNERS = ["mine", "rival", "other"]
NAMES = pd.Index([f"d{number:02}" for number in range(DATASETS)], name="dataset")
# Each has who fails, on which datasets, and the champion.
FAILURES = [
    ("mine", "its worst", "mine"),
    ("mine", "the hardest", "mine"),
    ("rival", "random", "mine"),
    ("rival", "the hardest", "mine"),
    ("mine rival", "random", "mine"),
    ("mine", "the hardest", None),
    ("rival", "random", None),
    ("mine rival", "random", None),
    # No test on the datasets that remain can allow for these two.
    ("rival", "its worst", "mine"),
    ("mine", "its worst", None),
]
# Each has a way to draw differences, and their true mean.
DIFFERENCES = {
    "normal": (lambda rng, size: rng.normal(1, 1, size), 1),
    "skewed: exponential": (lambda rng, size: rng.exponential(size=size) - 0.5, 0.5),
    "skewed: lognormal, sigma 0.5": (lambda rng, size: rng.lognormal(0, 0.5, size), np.exp(0.125)),
    "skewed: lognormal, sigma 1": (lambda rng, size: rng.lognormal(0, 1, size), np.exp(0.5)),
    "heavy tails: t, 3 degrees": (lambda rng, size: rng.standard_t(3, size), 0),
    "tied: -1, 0 or 1": (lambda rng, size: rng.choice([-1.0, 0, 1], size, p=[0.1, 0.6, 0.3]), 0.2),
    "tied: 0 on four in five": (lambda rng, size: (rng.random(size) < 0.2) * rng.normal(1, 1, size), 0.2),
}
# The chances of ranks 1 to 5.
RANKS = {
    "any rank": [0.2] * 5,
    "nearly always first, else second": [0.9, 0.1, 0, 0, 0],
    "nearly always first, else last": [0.85, 0, 0, 0, 0.15],
    "mostly third": [0.05, 0.1, 0.7, 0.1, 0.05],
}


def equal_learners(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Their scores by study, learner and dataset, and each dataset's level."""
    levels = rng.uniform(0.6, 0.9, (STUDIES, DATASETS))
    return levels[:, None] + rng.normal(0, 0.02, (STUDIES, 3, DATASETS)), levels


def claims(scores: np.ndarray, champion: str | None) -> list[float]:
    """How often mine and rival differ before any correction, and how often any pair of the headline does."""
    forfeits = -1.0 * np.isnan(scores[:, 0]) * (champion is not None)
    pairs = [(0, 1), (0, 2)] + [(1, 2)] * (champion is None)
    p = np.array([judged(signed_rank_test, scores[:, a] - scores[:, b], forfeits).p for a, b in pairs])
    return [(p[0] <= ALPHA).mean(), np.mean([holm(study).min() <= ALPHA for study in p.T])]


def with_failures(rng: np.random.Generator, who: str, where: str, champion: str | None) -> list[float]:
    """Each that fails does so on 2 to 8 datasets."""
    scores, levels = equal_learners(rng)
    for name in who.split():
        own = scores[:, LEARNERS.index(name)]
        order = {"its worst": own - levels, "the hardest": levels, "random": rng.random(levels.shape)}[where]
        own[stats.rankdata(order, axis=1) <= rng.integers(2, 9, (STUDIES, 1))] = np.nan
    return claims(scores, champion)


def with_five_copies(rng: np.random.Generator) -> list[float]:
    """As results tables of four digits, in which the copies have to be found; then with each counted."""
    scores = equal_learners(rng)[0].round(4)
    scores[..., 1:5] = scores[..., :1]
    cells = pd.MultiIndex.from_product([LEARNERS, NAMES], names=["learner", "dataset"]).to_frame(index=False)
    cells, counted = cells.assign(pool="real", repeat=0, fold=0, status="ok", origin="table"), []
    for study in scores:
        results = Results.from_cells(with_copies(cells.assign(score=study.ravel()), None, []), None, "real")
        counted.append(results.scores.reindex(index=NAMES, columns=LEARNERS).to_numpy().T)
    return claims(np.array(counted), None) + claims(scores, None)


def covered(limits: np.ndarray, truth: float) -> float:
    return float(((limits[0] <= truth) & (truth <= limits[1])).mean())


def width(limits: np.ndarray, rows: np.ndarray) -> float:
    """As a multiple of Student's."""
    return np.ptp(limits, axis=0).mean() / (
        2 * stats.t.isf(ALPHA / 2, rows.shape[1] - 1) * stats.sem(rows, 1).mean()
    )


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(f"Coverage in {STUDIES:,} studies, and width over Student's, at 5, 10 and 30 datasets")
    for name, (draw, truth) in DIFFERENCES.items():
        drawn = [0.02 * draw(rng, (STUDIES, count)) for count in (5, 10, 30)]
        found = [(intervals.mean_limits(rows, ALPHA, 0.1), rows) for rows in drawn]
        print(
            f"{name:<40}",
            *(f"{covered(each, 0.02 * truth):8.1%} {width(each, rows):.2f}" for each, rows in found),
        )
    for name, chances in RANKS.items():
        drawn = [rng.choice(np.arange(1.0, 6), (STUDIES, count), p=chances) for count in (5, 10, 30)]
        found, truth = (
            [(intervals.rank_limits(rows, 5, ALPHA, 0), rows) for rows in drawn],
            np.arange(1, 6) @ chances,
        )
        print(
            f"{name:<40}", *(f"{covered(each, truth):8.1%} {width(each, rows):.2f}" for each, rows in found)
        )
    for name, law in {"normal": stats.norm, "t, 3 degrees": stats.t(3), "exponential": stats.expon}.items():
        # The typical lead is the median of the mean of two draws. Five datasets give it no interval.
        truth = stats.gamma(2).median() / 2 if law is stats.expon else 0
        drawn = [law.rvs(size=(STUDIES, count), random_state=rng) for count in (10, 30)]
        shares = [
            covered(np.array([intervals.shift(row, ALPHA)[1:] for row in rows]).T, truth) for rows in drawn
        ]
        print(f"{'typical lead: ' + name:<54}", *(f"{share:8.1%}     " for share in shares))

    print(f"\nFalse positives in {STUDIES:,} studies: one pair, and any of the headline", flush=True)
    for who, where, champion in FAILURES:
        shares = with_failures(rng, who, where, champion)
        name = f"{' and '.join(who.split())} failing on {where}, {'with' if champion else 'no'} champion"
        print(f"{name:<54}", *(f"{share:8.1%}" for share in shares), flush=True)
    shares = with_five_copies(rng)
    for name, own in {"five copies among 20": shares[:2], "the same, if each counted": shares[2:]}.items():
        print(f"{name:<54}", *(f"{share:8.1%}" for share in own))
