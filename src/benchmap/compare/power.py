"""What the tests could have shown, and what it would take."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

from benchmap.compare.pairwise import Pairs, range_tail

POWER = 0.8
COLUMNS = [
    "family", "headline", "datasets", "learners", "pairs", "smallest_p_adjusted", "fewest_datasets",
    "nemenyi_cd", "bonferroni_dunn_cd",
]  # fmt: skip


def limits(pairs: Pairs, alpha: float) -> pd.DataFrame:
    """Say for each family what Wilcoxon–Holm would give if one learner won on every dataset."""
    q = optimize.brentq(lambda q: range_tail(np.array([q]), pairs.learners).item() - alpha, 0, 50, xtol=1e-12)
    rivals = pairs.families["control"].sum() if "control" in pairs.families else pairs.learners - 1
    critical = [q / np.sqrt(2), stats.norm.isf(alpha / 2 / rivals)]
    # Mean ranks count a failure as last, so then no distance between them shows a difference.
    error = np.nan if pairs.results.scores.isna().any(axis=None) else float(pairs.rank_error(pairs.datasets))
    rows = [
        [
            family,
            family == pairs.headline,
            pairs.datasets,
            pairs.learners,
            members.sum(),
            min(1.0, members.sum() * 2.0 ** (1 - pairs.datasets)),
            _fewest(alpha / members.sum()),
            *(value * error for value in critical),
        ]
        for family, members in pairs.families.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def datasets_needed(pairs: Pairs, alpha: float) -> pd.Series:
    """Return the datasets needed for 80% power at each observed effect and Holm's strictest level.

    The count is Noether's approximation.
    """
    control = pairs.families.get("control", np.zeros(len(pairs.names), bool))
    level = alpha / np.where(control, control.sum(), len(control))
    ranked = pairs.signed_ranks
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = ranked.positive / (ranked.positive + ranked.negative) - 0.5
        untied = (stats.norm.isf(level / 2) + stats.norm.ppf(POWER)) ** 2 / (3 * excess**2)
        needed = np.ceil(np.maximum(untied, _fewest(level)) * pairs.datasets / ranked.count)
    # More datasets would bring more failures, so a lead that the champion's failures weaken has no estimate.
    known = np.isfinite(needed) & (pairs.tested.p == ranked.p)
    return pd.Series(np.where(known, needed, np.nan)).astype("Int64")


def _fewest(level: np.ndarray) -> np.ndarray:
    return np.ceil(1 - np.log2(level)).astype(int)
