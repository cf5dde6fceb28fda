import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmap import tables
from benchmap.config.load import checked
from benchmap.config.online import Online
from benchmap.errors import UserError
from benchmap.online.stage import COLUMNS, POLICIES, online_from_cells
from benchmap.report.sections.online import answers

IN_METRIC_UNITS = ["loss_per_dataset", "regret_best", "bound_best", "regret_average", "bound_average"]
BY_HAND = pd.DataFrame({"a": [0.9, 0.5, 0.7], "b": [0.7, 0.6, 0.6], "c": [0.5, 0.4, 0.5]}, ["u", "v", "w"])


def as_cells(table, pool="real"):
    cells = table.rename_axis("dataset").reset_index().melt("dataset", var_name="learner", value_name="score")
    return cells.assign(pool=pool, status=np.where(cells["score"].isna(), "error", "ok"))


def run(cells, baselines=None, places=None, pool="real", seed=0, orders=6):
    cells = cells if "status" in cells else as_cells(cells)
    places = pd.DataFrame() if places is None else places
    options = Online(orders=orders, mixtures=20)
    return online_from_cells(
        cells, baselines, places, options, pool=pool, axes=["N1", "N2"], bins=2, seed=seed
    )


def rows(*arguments, **options):
    return run(*arguments, **options).regret.set_index("policy")


def random_table(datasets=12, learners=5):
    scores = np.random.default_rng(0).uniform(0.4, 1, (datasets, learners))
    return pd.DataFrame(scores).add_prefix("learner").add_prefix("set", axis="index")


def said(table, tmp_path):
    tables.write(run(table).regret, tmp_path / "regret.csv")
    return " ".join(" ".join(answers(tables.read(tmp_path / "regret.csv"))).split())


def test_a_table_worked_by_hand():
    result = run(BY_HAND, orders=600)
    found = result.regret.set_index("policy")
    blind, leader, hedge = (found.loc[name] for name in ("uniform", "follow_the_leader", "hedge"))
    assert (blind.learner, blind.datasets, blind.learners, blind.failed) == ("a", 3, 3, 0)
    assert_allclose([blind.regret_best, blind.regret_average, blind.regret_worst], [0.3, 0, -0.4])
    assert (blind.loss_per_dataset, blind.loss_per_dataset_se, blind.switches) == (pytest.approx(0.1), 0, 0)
    # In the orders uvw, uwv, vuw, vwu, wuv and wvu. After v and w, a and b are tied.
    costs = np.array([0.2, 0.2, 0.2, 0.2, 0.1, 0.2])
    assert leader.regret_best_max == pytest.approx(0.2)
    assert leader.regret_best == pytest.approx(costs.mean(), abs=0.005)
    assert leader.loss_per_dataset_se == pytest.approx(costs.std() / 3 / 600**0.5, rel=0.15)
    assert_allclose([hedge.gain_unit, found.loc["exp3"].gain_unit], [0.4, 0.5])
    assert hedge.bound_best == pytest.approx(0.4 * math.sqrt(1.5 * math.log(3)))
    assert found.loc["exp3"].bound_best == pytest.approx(0.5 * math.sqrt(18 * math.log(3)))
    # Always picking the worst would lose 0.7 to the best learner, and 0.4 to the average one.
    assert (hedge.vacuous_best, found.loc["gradient_descent"].vacuous_best) == (False, False)
    assert (found.loc["exp3"].vacuous_best, found.loc["best_average"].vacuous_average) == (True, True)
    assert found.loc["ucb"].switches == 2
    held = found.loc["buy_and_hold"]
    assert held.regret_log_held == pytest.approx(1.75 - math.log(np.exp([1.75, 1.25, 0]).mean()))
    assert held.regret_log_mixture == pytest.approx(held.regret_log_held)
    curves = result.curves.set_index(["round", "policy"])
    assert_allclose(curves.loc[3, "regret_best"], found["regret_best"], atol=1e-12)
    assert_allclose(curves.loc[(1, "uniform"), ["regret_best_low", "regret_best_high"]], [0, 0.2])


def test_bounds_stand_only_beside_what_they_bound():
    found = rows(random_table())
    printed = {
        name.removeprefix("bound_"): set(found[name].dropna().index) for name in found.filter(like="bound")
    }
    to_average = {"hedge", "best_average", "phased_aggression"}
    assert printed == {
        "best": to_average | {"multiplicative", "minimax", "sleeping_experts", "gradient_descent", "exp3"},
        "average": to_average,
        "log_mixture": {"newton_step"},
        "log_held": {"buy_and_hold", "universal", "universal_with_cost"},
    }
    for rival in printed:
        assert not (found[f"regret_{rival}_max"] > found[f"bound_{rival}"]).any()
        assert found[f"vacuous_{rival}"].notna().equals(found[f"bound_{rival}"].notna())
    unbounded = found.drop(list(set.union(*printed.values())))
    assert unbounded["note"].str.startswith("No bound").all()
    assert found["holds"].isna().sum() == unbounded["holds"].isna().sum() == len(unbounded)


@pytest.mark.parametrize(("factor", "shift"), [(2, -1), (3000, -4000)])
def test_regret_follows_the_metrics_units(factor, shift):
    plain, scaled = rows(random_table()), rows(factor * random_table() + shift)
    assert_allclose(scaled[IN_METRIC_UNITS] / factor, plain[IN_METRIC_UNITS], atol=1e-9)
    assert_allclose(scaled["regret_log_mixture"], plain["regret_log_mixture"], atol=1e-7)


def test_only_bandits_are_misled_by_how_hard_the_datasets_are():
    plain, shifted = rows(random_table()), rows(random_table().add(np.arange(12) % 3, axis="index"))
    same = np.isclose(plain["regret_best"], shifted["regret_best"])
    assert same[plain["feedback"] == "full"].all()
    assert not same[plain.index.isin(["epsilon_greedy", "ucb"])].any()


def test_the_bytes_follow_the_seed_and_not_the_order_of_the_cells():
    cells = as_cells(random_table())
    cells = pd.concat(
        [cells.assign(score=cells["score"] ** power) for power in (1, 2, 3, 9)], ignore_index=True
    )
    first, again = run(cells), run(cells.sample(frac=1, random_state=0))
    assert (first.regret.to_csv(), first.curves.to_csv()) == (again.regret.to_csv(), again.curves.to_csv())
    assert run(cells, seed=1).regret.to_csv() != first.regret.to_csv()


def test_a_failure_gets_the_floor_and_only_sleeping_experts_avoid_it():
    table = pd.DataFrame({"a": [0.9, None, None], "b": [0.9, 0.8, None]}, ["u", "v", "w"])
    found = rows(table, pd.DataFrame({"dataset": ["u", "v", "w"], "majority": 0.5}))
    assert (found.loc["uniform"].learner, found.loc["uniform"].failed) == ("b", 3)
    assert_allclose(found.loc[["uniform", "hedge", "sleeping_experts"], "regret_best"], [0.15, 0.15, 0])


@pytest.mark.parametrize(
    "scores",
    [[[0.7]], [[0.7], [0.2]], [[0, 0], [0, 0]], [[0.3, 0.1 + 0.2]] * 3, [[0.5] * 4, [0.9] * 4], [[None] * 2]],
)
def test_there_is_no_regret_where_the_learners_are_equal(scores, tmp_path):
    table = pd.DataFrame(scores, dtype=float).rename(index=str, columns=str)
    found = rows(table)
    assert list(found.index) == list(POLICIES)
    assert (found[["regret_best", "regret_average", "regret_worst"]] == 0).all(axis=None)
    assert (found.filter(regex="^regret_log").fillna(0) == 0).all(axis=None)
    assert ("no choice" if table.shape[1] == 1 else "Nothing") in said(table, tmp_path)


def test_on_one_dataset_no_policy_beats_a_blind_pick():
    found = rows(pd.DataFrame({"a": [0.0], "b": [0.6]}, ["u"]), orders=400)
    assert_allclose(found.query("feedback == 'full'")["regret_best"], 0.3)
    assert_allclose(found["regret_best"], 0.3, atol=0.06)


def test_the_state_says_whether_it_has_complexity_bins():
    places = pd.DataFrame({"N1": [0.1, 0.4, 0.5, 0.5, 7], "N2": [0.9, 1, 0.9, None, 0]})
    planner = rows(random_table(), places=places.add_prefix("set", axis="index")).loc["planner"]
    assert (planner.bins, "one of 3 complexity bins" in planner.note) == (3, True)
    assert "the last choice alone" in rows(random_table()).loc["q_learning"].note


def test_the_pool_decides_the_datasets():
    real, generated = as_cells(BY_HAND), as_cells(BY_HAND[:2].add_prefix("made", axis="index"), "generated")
    both = pd.concat([real, generated], ignore_index=True)
    assert [rows(both, pool=pool)["datasets"].iloc[0] for pool in ("real", "generated", "all")] == [3, 2, 5]
    assert set(rows(generated)["pool"]) == {"generated"}
    empty = run(real, pool="generated").regret
    assert (list(empty), len(empty)) == (COLUMNS, 0)
    assert "no choice" in " ".join(answers(empty))


def test_the_summary_gives_losses_per_dataset_and_no_empty_guarantee(tmp_path):
    text = said(BY_HAND.rename(columns={"a": "007"}), tmp_path)
    assert "a better mean score than 007 on the 3 real datasets" in text
    assert "A blind pick among the 3 learners loses 0.1." in text
    assert "in no order more than 0.18." in text  # 0.1712, rounded up
    close = pd.DataFrame({"a": [0.9, 0.5, 0.5, 0.5], "b": 0.5}, list("uvwx"))
    assert "its guarantee says nothing" in said(close, tmp_path)


def test_a_cost_above_the_whole_wealth_is_refused():
    with pytest.raises(UserError, match="switching_cost"):
        checked(Online, switching_cost=2)
