"""The learners, and each one's score on each dataset."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from benchmap.config.learner import Learner
from benchmap.config.trials import space_of
from benchmap.learners.ranges import in_words
from benchmap.learners.registry import look_up
from benchmap.report.document.blocks import Column, Section, Table, Words
from benchmap.report.document.inline import PAGE, PAPER, TYPESET, DatasetName, Mark, Only, Styled, Text
from benchmap.report.facts.pool import Pool
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context
from benchmap.report.sections.datasets import names

_MOST_ON_PAGE = 8
_MARKS = {"worse": Mark.WORSE, "better": Mark.BETTER}
T_TEST: Text = ("the corrected resampled ", Styled("math", "t"), "-test")


def section(study: Context) -> Section:
    blocks = [_scores(study, pool) for pool in study.paper_pools if pool.name != "all" and len(pool.means)]
    if study.found.index.empty:
        return Section("evaluate", "Scores", blocks, "compare/means compare/scores compare/notes")
    failed = study.found.failures
    columns = [names(failed), Words("Learner", failed["learner"])]
    columns += [Column(name.capitalize(), failed[name], numbers.whole) for name in ("repeat", "fold")]
    columns += [Words(name.capitalize(), failed[name]) for name in ("status", "message")]
    blocks += [_learners(study)] if study.fitted else []
    blocks.append(Table("failures", "Failed cells", columns, files="evaluate/failures.csv", folded=True))
    return Section(
        "evaluate", "Scores", blocks, "scores learners failures tuning trials metrics timings compare/means"
    )


def _scores(study: Context, pool: Pool) -> Table:
    grid, ranks = ScoreGrid(study, pool.tested_means), pool.mean_ranks
    learners = grid.learners
    columns = grid.with_ranks(ranks)
    shown = {*(ranks.index if len(ranks) else learners)[:_MOST_ON_PAGE], pool.champion}
    for name, column in zip(learners, columns[1:], strict=True):
        column.media = TYPESET if name in shown else PAPER
    if has_majority := len(pool.majority) > 0:
        floors = [numbers.score(pool.majority[name], grid.digits[name]) for name in grid.datasets]
        columns.append(Column(study.baseline.capitalize(), floors + [""] * bool(len(ranks))))
    floor = f"{study.baseline.capitalize()}: the score of a learner that ignores the features." * has_majority
    cut = f"Of {len(learners)} learners, these are the champion and the best ranked."
    hint: Text = [cut * (not shown >= {*learners}), "Click a dataset for every learner's score and rank."]
    return Table(
        f"scores_{pool.name}",
        f"Scores on {phrases.the_datasets(pool)}",
        columns,
        [grid.legend(learners), floor, grid.copies(pool), Only(PAGE, hint)],
        files="compare/means.csv" if len(ranks) else "compare/scores.csv",
        data=grid.cells.assign(
            mean_rank=grid.cells["learner"].map(ranks), majority=grid.cells["dataset"].map(pool.majority)
        ),
        media=TYPESET,
        footer=int(len(ranks) > 0),
    )


class ScoreGrid:
    """Mean scores as cells of a table: with their spread, the best in bold, and the marks of the t-tests."""

    def __init__(self, study: Context, tested_means: pd.DataFrame, deviations: bool = True) -> None:
        self.study, self.cells = study, tested_means.assign(score=study.signed(tested_means["score"]))
        self.datasets, self.learners = (
            study.in_order(self.cells[key].unique()) for key in ("dataset", "learner")
        )
        self.deviations = deviations
        self.rows = {(row.dataset, row.learner): row for row in self.cells.itertuples()}
        sizes = self.cells["score"].abs().groupby(self.cells["dataset"]).median()
        self.digits = {name: study.digits(size) for name, size in sizes.items()}
        self.best = {row.dataset: self._printed(row) for row in self.rows.values() if row.best}
        self.blank: Text = Mark.BLANK if self.cells["mark"].notna().any() else ""

    def columns(self, datasets: Sequence[str], learners: Sequence[str]) -> list[Column]:
        cells = {name: [self._cell(self.rows[dataset, name]) for dataset in datasets] for name in learners}
        scores = [Column((name, self.blank), column) for name, column in cells.items()]
        return [Words("Dataset", map(DatasetName, datasets)), *scores]

    def with_ranks(self, ranks: pd.Series) -> list[Column]:
        """Return a column for each learner, which ends with its mean rank if the learners are ranked."""
        _, *scores = self.columns(self.datasets, self.learners)
        names = Words("Dataset", map(self._name, self.datasets))
        if len(ranks):
            names.values.append("Mean rank")
            for learner, column in zip(self.learners, scores, strict=True):
                column.values.append((numbers.rank(ranks[learner]), self.blank))
        return [names, *scores]

    def transposed(self, ranks: pd.Series) -> list[Column]:
        """Return a column for each dataset, and one of mean ranks if the learners are ranked."""
        columns: list[Column] = [Words("Learner", self.learners)]
        for name in self.datasets:
            cells = (self._cell(self.rows[name, learner]) for learner in self.learners)
            columns.append(Column((self._name(name), self.blank), cells))
        return [*columns, Column("Mean rank", ranks[self.learners], numbers.rank)] if len(ranks) else columns

    def _name(self, dataset: str) -> Text:
        is_marked = dataset in self.study.found.uncounted
        return DatasetName(dataset), Only(PAPER, phrases.DAGGER) if is_marked else ""

    def _printed(self, row: Any) -> str:
        return numbers.spelt(row.score, self.digits[row.dataset])

    def _rounds_to_best(self, row: Any) -> bool:
        return not (row.best or row.failed) and self._printed(row) == self.best.get(row.dataset)

    def _cell(self, row: Any) -> Text:
        if row.failed:
            return Mark.GAP, self.blank
        score = numbers.score(row.score, self.digits[row.dataset])
        if row.best:
            score = Styled("bold", score)
        elif self._rounds_to_best(row):
            score = Only(PAGE, score), Only(PAPER, Styled("underline", score))
        spread: Text = ""
        if self.deviations and pd.notna(row.sd):
            spread = "±", numbers.score(row.sd, self.digits[row.dataset], row.score)
        return score, spread, _MARKS.get(row.mark, self.blank)

    def copies(self, pool: Pool) -> Text:
        """Explain the marks of `with_ranks` and `transposed`."""
        if not (said := phrases.copies(pool.means)):
            return ""
        return [said, Only(PAPER, (phrases.DAGGER, "Not counted by itself in any rank or test."))]

    def legend(self, learners: Sequence[str]) -> Text:
        """Explain what these learners' cells hold, and nothing else."""
        study, scores = self.study, self.study.found.scores
        cells = self.cells[self.cells["learner"].isin(learners)]
        own = scores[scores["dataset"].isin(list(self.digits)) & scores["learner"].isin(learners)]
        given, reference = self.deviations and bool(own["sd"].notna().any()), cells["against"].iloc[0]
        if own.dropna(subset="score").duplicated(["dataset", "learner"]).any():
            spread = ", or the spread that the imported table gives" * given
            deviation = " ± its standard deviation" * self.deviations
            said: list[Text] = [f"Mean {study.metric}{deviation} over the folds{spread}."]
        else:
            said = [f"Each cell is the {study.metric}{' ± the imported spread' * given}."]
        said += [study.units, "Bold: the best of all learners on that dataset." * bool(cells["best"].any())]
        if any(map(self._rounds_to_best, cells.itertuples())):
            said.append(Only(PAPER, "Underlined: equal to the best only after rounding."))
        if cells["mark"].notna().any():
            why = ", which has the best mean rank," * (reference != study.settings.select.champion)
            said += [Mark.WORSE, "worse and", Mark.BETTER, f"better than {reference}{why} by", T_TEST]
            said.append(
                ("at the level ", numbers.setting(study.alpha), ", not adjusted for the number of tests.")
            )
            if (cells["mark"].isna() & ~cells["failed"] & (cells["learner"] != reference)).any():
                said.append("There is no test unless both have scores on the same three folds or more.")
        elif len(tests := study.found.compared.by_dataset) and tests["outcome"].isna().all():
            said.append("Two folds are too few to test single scores.")
        if cells["failed"].any():
            said.append("A dash: no score, for a failed run or a gap. It ranks last.")
        if own["origin"].nunique() > 1:
            said.append("Some learners' scores are imported, and come from other folds.")
        return said


def _learners(study: Context) -> Table:
    learners = sorted(study.settings.config.learners, key=lambda learner: learner.name)
    tune = study.settings.config.evaluate.tune
    data = pd.DataFrame(
        [
            (
                learner.name,
                look_up(learner.estimator).import_path,
                _settings(learner, space_of(learner, tune)),
            )
            for learner in learners
        ],
        columns=["learner", "estimator", "settings"],
    )
    columns: list[Column] = [Words(name.capitalize(), data[name]) for name in data if data[name].ne("").any()]
    entries = study.settings.roster.entries
    seconds = data["learner"].map(
        study.pools["all"].seconds.groupby(lambda name: entries.get(name, name)).max()
    )
    columns.append(Column("Seconds per cell", seconds, numbers.significant, PAGE))
    timed = "The time to tune, fit and predict is a mean over the cells of all datasets, real and generated."
    caption: Text = ["Arguments that are not listed have their defaults.", Only(PAGE, timed)]
    title, files = "The learners that were run", "evaluate/learners.csv"
    return Table("learners", title, columns, caption, files=files, data=data, media=TYPESET, folded=True)


def _settings(learner: Learner, tuned_over: dict[str, Any]) -> str:
    verb, space = ("drawn from", learner.space) if learner.sample else ("tuned over", tuned_over)
    said = [f"{key} = {_value(value)}" for key, value in learner.recipe().params.items() if key not in space]
    for key, values in space.items():
        has_one = isinstance(values, list) and len(values) == 1
        said.append(f"{key} {'=' if has_one else verb} {in_words(values, _value)}" + " in trials" * has_one)
    members = [
        f"{member.name} ({own})" if (own := _settings(member, member.grid)) else member.name
        for member in learner.members
    ]
    said += [f"members: {', '.join(members)}"] * bool(members)
    return "; ".join(["sampled rivals, not ranked"] * bool(learner.sample) + said)


def _value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
