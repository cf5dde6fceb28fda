from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmap.compare.occam import COLUMNS, occam
from benchmap.report.sections.occam import answers


def models(seed, slope=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        product("ab", range(12), range(2), range(4)), columns=["family", "dataset", "fold", "learner"]
    )
    size = rng.choice([1, 2, 3, np.nan], len(table))
    return table.assign(
        pool="real",
        repeat=0,
        size=size,
        training_error=rng.choice([0, 0, 0.1], len(table)),
        test_error=rng.random(len(table)) + slope * np.nan_to_num(size),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_razor_equals_a_loop_over_all_pairs(seed):
    table = models(seed)
    found = occam(table, 0.05).query("pool == 'real'").set_index("family")
    for family, own in table.groupby("family"):
        gains = pd.DataFrame(
            (a.dataset, b.test_error - a.test_error)
            for a, b in permutations(own.itertuples(), 2)
            if (a.dataset, a.fold, a.training_error) == (b.dataset, b.fold, b.training_error)
            and a.size < b.size
        )
        means, row = gains.groupby(0)[1].mean(), found.loc[family]
        assert (row.datasets, row.pairs, row.smaller_better) == (len(means), len(gains), (gains[1] > 0).sum())
        assert [row.gain, row.p] == pytest.approx([means.mean(), stats.wilcoxon(means).pvalue])
    assert list(found["p_adjusted"]) == pytest.approx(multipletests(found["p"], method="holm")[1])


@pytest.mark.parametrize(
    ("slope", "verdict", "words"), [(1, "smaller", "Yes"), (-1, "larger", "the larger did")]
)
def test_the_verdict_has_the_right_direction(slope, verdict, words):
    found = occam(models(0, slope), 0.05)
    assert set(found["verdict"]) == {verdict} and words in " ".join(answers(found, 0.05))


def test_models_of_one_size_or_none_give_no_row():
    for table in (models(0).assign(size=5), models(0)[:0]):
        found = occam(table, 0.05)
        assert found.empty and list(found) == COLUMNS
