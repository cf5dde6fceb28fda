"""The select stage: subsets, their audits, and what the pool says about datasets and learners."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap.compare.by import pool_in_use
from benchmap.compare.results import Results, counted_as, spreads
from benchmap.compare.table.frames import take_cells
from benchmap.config.analysis import Compare, Select
from benchmap.config.load import checked
from benchmap.config.settings import Roster
from benchmap.config.trials import DEFAULT
from benchmap.errors import UserError, suggest
from benchmap.ledger.seal import drawn as drawn_by_seed
from benchmap.seeds import whole
from benchmap.select import audit, brunch, representative, subsets, sweet_spots
from benchmap.select.contest import Contest
from benchmap.select.past import Past

TINY_ROWS, NOISY_FACTOR = 200, 2


@dataclass(frozen=True, repr=False)
class Selection:
    """The stage's tables, under the names of their files."""

    subsets: pd.DataFrame
    sdsm: pd.DataFrame
    audit: pd.DataFrame
    holdout: pd.DataFrame
    winners: pd.DataFrame
    representative: pd.DataFrame
    brunch: pd.DataFrame
    sweet_spots: pd.DataFrame
    sweet_map: pd.DataFrame
    random_subsets: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self.audit[subsets.AUDIT_COLUMNS[:6]]}\nTables: {', '.join(vars(self))}"


def select(
    scores: pd.DataFrame,
    *,
    sampled: list[str] | None = None,
    measures: pd.DataFrame | None = None,
    alpha: float = Compare().alpha,
    seed: int = 0,
    **options: Any,
) -> Selection:
    """Choose subsets of a results table's datasets for a champion, and audit them.

    `options` are the config's keys under `select`, and those under `scores` that say how to read the table.
    `sampled` names the learners that are independent random draws. `measures` has a row for each dataset.

    >>> table = pd.DataFrame({"mine": [0.9, 0.7, 0.8], "knn": [0.8, 0.9, 0.6]}, index=["u", "v", "w"])
    >>> select(table, champion="mine", size=2).subsets.query("method == 'edm'")["dataset"].tolist()
    ['u', 'w']
    """
    cells = take_cells(scores, options)
    wanted, learners = checked(Select, **options), list(cells["learner"].unique())
    if isinstance(wanted.ledger, str):
        raise UserError("ledger: only a study that runs its champion keeps one. Leave it out.")
    for name in sampled or []:
        if name not in learners or name == wanted.champion:
            raise UserError(
                f"sampled: `{name}` is not a rival. {suggest(name, set(learners) - {wanted.champion})}"
            )
    drawn = cells["learner"].isin(sampled or [])
    if drawn.all():
        raise UserError("sampled: it names every learner, which leaves no champion.")
    if measures is not None:
        measures = measures.set_index("dataset") if "dataset" in measures else measures
        measures = measures.select_dtypes("number").rename(index=str, columns=str)
        measures = measures.where(np.isfinite(measures))
        if measures.index.has_duplicates or not measures.index.isin(cells["dataset"]).any():
            raise UserError(
                "measures: it needs one row for each dataset, named in its index or in `dataset`."
            )
    alpha = checked(Compare, alpha=alpha).alpha
    return select_from_cells(cells[~drawn], cells[drawn], None, measures, None, wanted, alpha, whole(seed))


def select_from_cells(
    cells: pd.DataFrame,
    sampled: pd.DataFrame,
    baselines: pd.DataFrame | None,
    measures: pd.DataFrame | None,
    rows: pd.Series | None,
    options: Select,
    alpha: float,
    seed: int,
    trials: pd.DataFrame | None = None,
    roster: Roster | None = None,
    past: Past | None = None,
) -> Selection:
    """A study with no real dataset selects from its generated ones. The tables are empty without a rival."""
    options = options.model_copy(update={"pool": pool_in_use(cells, options.pool)})
    roster, past = roster or Roster(), past or Past()
    named = Results.from_cells(cells[~cells["learner"].isin(roster.siblings)], baselines, options.pool)

    def beside_named(others: pd.DataFrame) -> pd.DataFrame:
        scores = Results.from_cells(counted_as(others, cells), None, options.pool).scores
        return scores.reindex(named.scores.index)

    drawn = beside_named(sampled)
    if named.scores.empty or named.scores.shape[1] + drawn.shape[1] < 2:
        return _empty()
    measures = pd.DataFrame() if measures is None else measures
    _check(options, named, measures, [] if past.is_opened else past.sealed or [])
    listed = drawn_by_seed(named.scores.index, options.holdout, seed) if past.sealed is None else past.sealed
    sealed = list(named.scores.index.intersection([named.copies.get(name, name) for name in listed]))
    if len(sealed) == len(named.scores):
        raise UserError("select.holdout: every dataset of the pool is a sealed one. Add others.")
    champion = options.champion or named.of(named.scores.drop(sealed)).mean_ranks.index[0]
    present = set() if rows is None else set(rows.index)
    from_ledger = {"sealed": len(sealed) or len(listed)} | past.facts(present)
    failed_trials: tuple[str, ...] = ()
    if trials is not None and len(rivals := _rivals_trials(trials, roster, champion)):
        tried = beside_named(rivals)
        drawn = pd.concat([drawn, tried], axis="columns")
        failed_trials = tuple(tried.columns[tried.isna().any()])
    contest = Contest(named, drawn, champion, options.scale == "ranks", failed_trials)
    with threadpool_limits(1):
        chooser = subsets.Chooser(contest, sealed, measures, options, seed)
        members, audits = chooser.tables(_doubts(cells, rows, named), alpha, from_ledger)
        judged = representative.judge(chooser.open.scores, chooser.points, options.size, seed)
        return Selection(
            members,
            chooser.level_table(),
            audits,
            pd.DataFrame({"dataset": sorted(listed)}),
            chooser.winners,
            judged.assign(used=judged["criterion"] == chooser.criterion)[representative.COLUMNS],
            brunch.brunch(contest.results, alpha, seed),
            *sweet_spots.sweet_spots(named.tested, measures, alpha, seed),
            audit.random_subsets(contest.leads, audits["datasets"], seed),
        )


def _rivals_trials(trials: pd.DataFrame, roster: Roster, champion: str) -> pd.DataFrame:
    """Return the trials that are independent draws of rivals, each as a learner of its own.

    A default setting is no draw, the champion's own trials are no rivals, and equal entries count once.
    """
    stream, own = trials["learner"].map(roster.streams), roster.streams.get(roster.entries.get(champion, ""))
    drawn = trials.assign(stream=stream)[stream.notna() & (stream != own) & (trials["trial"] != DEFAULT)]
    drawn = drawn.sort_values("learner", kind="stable").drop_duplicates(
        ["stream", "trial", "dataset", "repeat", "fold"]
    )
    return drawn.assign(learner=drawn["learner"] + " (trial " + drawn["trial"].astype("str") + ")")


def _check(options: Select, named: Results, measures: pd.DataFrame, closed: list[str]) -> None:
    datasets = named.scores.index
    if options.champion is not None and options.champion not in named.scores:
        raise UserError(f"select.pool: `{options.champion}` has scores on real datasets only. Choose `real`.")
    for key, names in {
        "given": options.given,
        "nesting": [name for step in options.nesting for name in step if name not in closed],
    }.items():
        for name in names:
            if name in closed:
                raise UserError(f"select.{key}: `{name}` is sealed. Leave it out until `benchmap unseal`.")
            if name not in datasets and name not in named.copies:
                raise UserError(f"select.{key}: the pool has no dataset `{name}`. {suggest(name, datasets)}")
    if options.representative == "complexity" and not measures.reindex(datasets).notna().any(axis=None):
        raise UserError(
            "select.representative: these datasets have no complexity measures. Choose `ranking`."
        )


def _doubts(cells: pd.DataFrame, rows: pd.Series | None, results: Results) -> pd.DataFrame:
    """Flag the tiny and the noisy datasets, on which a large lead may be luck."""
    datasets = results.scores.index
    noise = spreads(cells).groupby("dataset").mean().reindex(datasets)
    if results.relative:
        noise /= results.errors.abs().mean(axis="columns")
    tiny = False if rows is None else rows.reindex(datasets).astype(float) < TINY_ROWS
    return pd.DataFrame({"tiny": tiny, "noisy": noise > NOISY_FACTOR * noise.dropna().median()})


def _empty() -> Selection:
    columns = [
        *(subsets.SUBSET_COLUMNS, subsets.LEVEL_COLUMNS, subsets.AUDIT_COLUMNS),
        *(["dataset"], ["learner", "could_win", "margin"], representative.COLUMNS, brunch.COLUMNS),
        *(sweet_spots.COLUMNS, sweet_spots.MAP_COLUMNS, audit.RANDOM_COLUMNS),
    ]
    return Selection(*(pd.DataFrame(columns=names) for names in columns))
