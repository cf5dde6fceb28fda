"""The online stage: every policy's regret over random orders of the datasets, beside its bounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap.compare.by import pool_in_use
from benchmap.compare.results import TIE, Results, denoised
from benchmap.config.analysis import Pool
from benchmap.config.online import Online
from benchmap.generate.grid import Grid
from benchmap.online import bandits, experts, minimax, portfolios, reinforcement
from benchmap.online.game import Game
from benchmap.online.policy import Policy, Rules, play
from benchmap.seeds import derive

POLICIES: dict[str, type[Policy]] = {
    "uniform": experts.Uniform,
    "follow_the_leader": experts.FollowTheLeader,
    "hedge": experts.Hedge,
    "multiplicative": experts.Multiplicative,
    "minimax": minimax.Minimax,
    "best_average": experts.BestAverage,
    "phased_aggression": experts.PhasedAggression,
    "sleeping_experts": experts.SleepingExperts,
    "gradient_descent": experts.GradientDescent,
    "newton_step": portfolios.NewtonStep,
    "buy_and_hold": portfolios.BuyAndHold,
    "universal": portfolios.Universal,
    "universal_with_cost": portfolios.UniversalWithCost,
    "epsilon_greedy": bandits.EpsilonGreedy,
    "ucb": bandits.UpperConfidence,
    "exp3": bandits.Exp3,
    "q_learning": reinforcement.QLearning,
    "planner": reinforcement.Planner,
}


def _beside_bound(rival: str) -> list[str]:
    return [f"regret_{rival}", f"regret_{rival}_max", f"bound_{rival}", f"vacuous_{rival}"]


COLUMNS = [
    *("policy", "feedback", "loss_per_dataset", "loss_per_dataset_se"),
    *(*_beside_bound("best"), *_beside_bound("average"), "regret_worst"),
    *(*_beside_bound("log_mixture"), *_beside_bound("log_held")),
    *("holds", "switches", "gain_unit", "pool", "datasets", "learners", "orders", "bins", "failed"),
    *("learner", "note"),
]
CURVE_COLUMNS = ["policy", "round", "regret_best", "regret_best_low", "regret_best_high"]
CURVE_COLUMNS += ["regret_average", "regret_worst"]


@dataclass(frozen=True)
class Regrets:
    """The stage's tables, under the names of their files."""

    regret: pd.DataFrame
    curves: pd.DataFrame


def online_from_cells(
    cells: pd.DataFrame,
    baselines: pd.DataFrame | None,
    coordinates: pd.DataFrame,
    options: Online,
    *,
    pool: Pool,
    axes: Sequence[str],
    bins: int,
    seed: int,
) -> Regrets:
    """`coordinates` is indexed by dataset. A study with no real dataset plays its generated ones."""
    played = pool_in_use(cells, pool)
    # The last digit of a mean depends on the order of its terms.
    results = Results.from_cells(cells.sort_values("score"), baselines, played)
    if results.scores.empty:
        return Regrets(pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=CURVE_COLUMNS))
    game = Game.of(results, coordinates, Grid(axes, bins))
    rounds, learners = game.leads.shape
    rules = Rules(rounds, learners, options, int(game.bins.max()) + 1)
    orders = np.random.default_rng(derive(seed, "online", "orders")).permuted(
        np.tile(np.arange(rounds), (options.orders, 1)), axis=1
    )
    rows, curves = [], []
    with threadpool_limits(1):
        for name, kind in POLICIES.items():
            policy = kind(rules, np.random.default_rng(derive(seed, "online", name)))
            regrets, switches = _replay(policy, game, orders)
            rows.append({"policy": name, "switches": switches, **_judged(policy, game, regrets)})
            curves.append(_curve(regrets).assign(policy=name))
    setting = {
        **{"pool": played, "datasets": rounds, "learners": learners, "orders": options.orders},
        **{"bins": rules.bins, "failed": (~game.awake).sum(), "learner": game.learners[game.best]},
    }
    return Regrets(
        pd.DataFrame(rows).assign(**setting).reindex(columns=COLUMNS),
        pd.concat(curves, ignore_index=True)[CURVE_COLUMNS],
    )


def _replay(policy: Policy, game: Game, orders: np.ndarray) -> tuple[dict[str, np.ndarray], float]:
    """By rival, the regret so far in each order and round; and the mean total of weight that was moved."""
    earned, moved, before = np.empty(orders.shape), 0.0, None
    gains = game.gains[policy.feedback].values
    for step, weights in enumerate(play(policy, gains, game.awake, game.bins, orders)):
        earned[:, step] = (weights * game.leads[orders[:, step]]).sum(axis=1)
        if before is not None:
            moved += np.abs(weights - before).sum() / 2
        before = weights
    regrets = {rival: (leads[orders] - earned).cumsum(axis=1) for rival, leads in game.rivals().items()}
    return regrets, _plain(moved / len(orders))


def _judged(policy: Policy, game: Game, regrets: dict[str, np.ndarray]) -> dict[str, Any]:
    gains = game.gains[policy.feedback]
    guarantee = policy.guarantee(gains.values, game.awake)
    per_dataset = regrets["best"][:, -1] / policy.rounds
    row: dict[str, Any] = {
        "feedback": policy.feedback,
        "loss_per_dataset": _plain(per_dataset.mean()),
        "loss_per_dataset_se": _plain(per_dataset.std(ddof=1) / np.sqrt(len(per_dataset))),
        "holds": guarantee.holds if guarantee.bounds else None,
        "gain_unit": gains.unit,
        "note": guarantee.note or None,
    }
    # Picking the worst learner on every dataset earns no lead and no log wealth. So no regret can exceed
    # the rival's own total, and a bound that does says nothing.
    for rival, leads in game.rivals().items():
        bound = guarantee.bounds[rival] * gains.unit if rival in guarantee.bounds else None
        row |= _against(rival, regrets[rival][:, -1], bound, leads.sum())
    if isinstance(policy, portfolios.Portfolio):
        for rival, total in policy.rivals(gains.values).items():
            row |= _against(f"log_{rival}", total - policy.log_wealth(), guarantee.bounds.get(rival), total)
    return row


def _against(rival: str, regrets: np.ndarray, bound: float | None, most: float) -> dict[str, Any]:
    values: list[Any] = [_plain(regrets.mean()), _plain(regrets.max())]
    values += [np.nan, None] if bound is None else [bound, bool(bound >= most - TIE)]
    return dict(zip(_beside_bound(rival), values, strict=True))


def _curve(regrets: dict[str, np.ndarray]) -> pd.DataFrame:
    columns = {f"regret_{rival}": each.mean(axis=0) for rival, each in regrets.items()}
    columns["regret_best_low"], columns["regret_best_high"] = np.quantile(
        regrets["best"], [0.05, 0.95], axis=0
    )
    curve = pd.DataFrame({name: denoised(values) for name, values in columns.items()})
    return curve.assign(round=curve.index + 1)


def _plain(value: float) -> float:
    return float(denoised(np.array(value)))
