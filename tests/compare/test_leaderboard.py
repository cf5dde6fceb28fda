import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from benchmap.compare import compare
from benchmap.compare.leaderboard import leaderboard
from benchmap.compare.results import Results
from benchmap.errors import UserError


def board(table, **options):
    return compare(table, **options).leaderboard.set_index("learner")


def random_table(seed, datasets=12, learners=5):
    rng = np.random.default_rng(seed)
    scores = (rng.normal(0.7, 0.05, (datasets, learners)) + np.linspace(0, 0.08, learners)).round(2)
    return pd.DataFrame(scores, [f"d{n}" for n in range(datasets)], [f"l{n}" for n in range(learners)])


def test_it_gives_the_values_of_bencheval(reference):
    table = pd.read_csv(reference / "published/talent_classification.csv", index_col=0)
    expected = pd.read_csv(reference / "published/reference.csv", index_col=0)
    found = board(table, anchor="RandomForest").loc[expected.index]
    for ours, theirs, tolerance in [
        ("elo", "elo", 0.5),
        ("elo", "elo_converged", 0.01),
        *((name, name, 1e-6) for name in ("improvability", "win_rate", "mean_rank")),
    ]:
        np.testing.assert_allclose(found[ours], expected[theirs], atol=tolerance, rtol=0)
    assert ((found["elo_low"] < found["elo"]) & (found["elo"] < found["elo_high"])).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_ratings_maximise_the_likelihood_of_all_meetings_with_gaps_as_losses(seed):
    table = random_table(seed).mask(np.random.default_rng(seed).random((12, 5)) < 0.1)
    scores = table.fillna(-1).to_numpy()
    won = ((np.sign(scores[:, :, None] - scores[:, None, :]) + 1) / 2).sum(axis=0)
    fit = optimize.minimize(
        lambda r: -(won * special.log_expit(r[:, None] - r)).sum(), np.zeros(5), tol=1e-10
    ).x
    found = leaderboard(Results(table, best=1.0), None, 0.05, 0).set_index("learner").loc[table.columns]
    np.testing.assert_allclose(found["elo"], 1000 + (fit - fit.mean()) * 400 / np.log(10), atol=0.01)
    np.testing.assert_allclose(found["win_rate"], (won.sum(axis=1) - 6) / 48)
    assert list(found["failed"]) == list(table.isna().sum())


def test_a_learner_that_always_wins_has_a_finite_rating_and_the_table_says_so():
    table = random_table(0).assign(strong=0.99, weak=0.1)
    found = board(table, anchor="l0")
    assert found["separated"].all() and not board(random_table(0))["separated"].any()
    assert (
        found.index[0] == "strong" and found["elo"].is_monotonic_decreasing and found.at["l0", "elo"] == 1000
    )
    assert found[["elo_low", "elo_high"]].abs().max(axis=None) < 3000


def test_any_table_converges():
    rng = np.random.default_rng(0)
    for _ in range(60):
        datasets, learners = rng.choice([1, 2, 5, 300]), rng.choice([2, 3, 40])
        scores = rng.normal(size=(datasets, learners)) + np.arange(learners) * rng.choice([0, 0.3, 50])
        found = leaderboard(Results(pd.DataFrame(scores)), None, 0.05, 0)
        assert found["elo"].is_monotonic_decreasing and found["elo"].mean() == pytest.approx(1000)
        assert found["elo_low"].isna().all() == (datasets == 1)


def test_improvability_counts_from_each_datasets_own_best_value():
    rows = [("u", "rmse", 10, 40), ("v", "auc", 0.6, 0.9), ("w", "accuracy", 1.0, None)]
    table = pd.DataFrame(rows, columns=["dataset", "metric", "a", "b"])
    long = table.melt(["dataset", "metric"], var_name="learner", value_name="score")
    with pytest.warns(UserWarning):
        found = board(long)
    assert found["improvability"].to_dict() == pytest.approx({"a": 0.75 / 3, "b": (0.75 + 1) / 3})


def test_a_metric_with_no_best_value_has_no_improvability():
    found = board(random_table(0) * 7, percent=False)
    assert found["improvability"].isna().all() and found["elo"].notna().all()


def test_an_unknown_anchor_is_refused():
    with pytest.raises(UserError, match="anchor: `l9` is not a learner"):
        board(random_table(0), anchor="l9")
