"""The config's keys for all that follows the scores, with their defaults and descriptions."""

from collections import Counter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from benchmap.config import limits
from benchmap.config.columns import OnIndexAndMeasures
from benchmap.config.section import SWITCHES, Names, Section, Text, listed

Pool = Literal["real", "generated", "all"]


def _steps(value: Any) -> Any:
    return [listed(step) for step in listed(value)]


def _path_or_switch(value: Any) -> Any:
    return SWITCHES.get(str(value).lower(), value)


class Columns(Section):
    dataset: Names = Field([], description="The column that names the datasets, or several that do together.")
    learner: Names = Field([], description="The column that names the learners, or several that do together.")
    score: Names = Field([], description="The column of scores. In a wide table, list all that hold scores.")
    fold: Text | None = Field(None, description="The column that names the folds.")
    repeat: Text | None = Field(None, description="The column that names the repeats or seeds.")
    metric: Text | None = Field(None, description="The column that names each row's metric.")


class Table(Section):
    """How to read a table of results."""

    columns: Columns = Field(
        Columns(), description="Which column holds what, where [the headings](scores.md#columns) do not say."
    )
    higher_is_better: bool | None = Field(
        None,
        description="`false` for errors, losses and ranks. By default, [as the metric's name "
        "shows](scores.md#direction).",
    )
    percent: bool | None = Field(
        None, description="Whether to divide by 100. By default, [as the table shows](scores.md#percent)."
    )
    metric: Text | None = Field(
        None, description="In a table with several, the column of scores or the metric to use."
    )
    rows: Literal["datasets", "learners"] | None = Field(
        None, description="What a wide table's rows are. By default `datasets`, unless its header says not."
    )
    drop: Names = Field([], description="Columns, learners or datasets to leave out.")
    test_share: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The share of a dataset in each test set, for the t-tests. By default "
        "1 / folds, if the table numbers both repeats and folds.",
    )


class Scores(Table):
    path: Text = Field(description="A CSV, TSV, Parquet or xlsx file, wide or long.")
    sheet: Text | None = Field(
        None, description="The sheet of an xlsx file. By default, the first with data."
    )
    separator: Text | None = Field(None, description="As for `datasets.files`.")
    encoding: Text | None = Field(None, description="As for `datasets.files`.")

    @model_validator(mode="before")
    @classmethod
    def _take_a_bare_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given


class Reference(Scores):
    names: dict[Text, Text] = Field(
        {}, description="For a learner or dataset of the table, its name in the study, if that differs."
    )


class Compare(Section):
    alpha: float = Field(0.05, gt=0, lt=1, description="The significance level.")
    rope: float = Field(
        0.01,
        ge=0,
        description="The region of practical equivalence: a difference below this, in the metric's units, "
        "is small. For a table in percent, 0.01 is one point. On the relative scale, it is 1% of the error.",
    )
    scale: Literal["scores", "relative"] | None = Field(
        None,
        description="Test differences of `scores`, or [`relative`](compare.md#scales) ones, which have no "
        "units. By default `scores`, unless a table mixes metrics or holds a loss with units, such as RMSE.",
    )
    anchor: Text | None = Field(
        None,
        description="The learner whose [Elo](compare.md#the-leaderboard) is 1000. By default, the mean is.",
    )
    families: dict[Text, Annotated[Names, Field(min_length=1)]] = Field(
        {}, description="For each name, related datasets that [count as one](compare.md#families)."
    )
    by: dict[Text, OnIndexAndMeasures] = Field(
        {},
        max_length=limits.GROUPS,
        description="More pools: for each name, [a condition](datasets.md#conditions) on the datasets of "
        "`select.pool`, such as `classes == 2` or `N1 > 0.4`.",
    )

    @model_validator(mode="after")
    def _check_pools(self) -> Self:
        if taken := self.by.keys() & get_args(Pool):
            raise ValueError(
                f"`by` cannot name a pool `{min(taken)}`, since there is one. Choose another name."
            )
        members = Counter(name for names in self.families.values() for name in names)
        if twice := [name for name, count in members.items() if count > 1]:
            raise ValueError(f"`families` has `{twice[0]}` in two families. Join them.")
        return self


class Select(Section):
    champion: Text | None = Field(
        None,
        description="The learner that the paper is about. By default the best mean rank, and the audit "
        "pays for that choice.",
    )
    size: int = Field(10, ge=1, description="Datasets in each subset.")
    margin: float = Field(
        0.0, ge=0, description="The lead, in the units of `scale`, that beating a rival has to exceed."
    )
    scale: Literal["scores", "ranks"] = Field(
        "scores", description="Measure leads in `scores`, or in `ranks`, which noisy datasets sway less."
    )
    eta: float = Field(0.05, gt=0, lt=1, description="The chance that SDSM's bound is allowed to fail.")
    capacity: Literal["count", "ties"] = Field(
        "count", description="What SDSM charges: the `count` of subsets, or `ties`, which guarantees nothing."
    )
    nesting: Annotated[
        list[list[Text]], BeforeValidator(_steps, json_schema_input_type=list[list[str] | str])
    ] = Field(
        [],
        description="Your own order of the datasets for SDSM, or lists of them that each make one more "
        "level.",
    )
    given: Names = Field([], description="A subset that you, or a paper under review, chose. It is audited.")
    holdout: float = Field(
        0,
        ge=0,
        description="Datasets to [seal](ledger.md#sealed-datasets) before any choice, for a plain test: a "
        "number, or a share below 1.",
    )
    ledger: Annotated[Text | bool, BeforeValidator(_path_or_switch)] = Field(
        True,
        description="The [file that records](ledger.md) each scoring of the champion, or `false`. By default "
        "it lies beside the config, and is called `config.ledger.csv` for `config.yaml`.",
    )
    representative: Literal["ranking", "complexity"] | None = Field(
        None,
        description="What the representative subset keeps: the `ranking`, or the spread in `complexity`. By "
        "default the ranking, unless there are measures and fewer than 20 learners and sampled rivals.",
    )
    pool: Pool = Field(
        "real", description="Where subsets and the printed ranking come from: `real`, `generated` or `all`."
    )

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        if self.holdout > 1 and self.holdout % 1:
            raise ValueError("`holdout` is a whole number of datasets, or a share below 1.")
        names = [name for step in self.nesting for name in step]
        if len(set(names)) < len(names):
            raise ValueError(
                f"`nesting` names `{max(names, key=names.count)}` twice. List only what a level adds."
            )
        return self


class Ordering(Section):
    champion: Text | None = Field(None, description="The learner that is to win. By default, `select`'s.")
    rivals: Names = Field(
        [], description="The learners to beat. By default all the others, but sampled ones."
    )
    epsilon: float = Field(0.02, gt=0, lt=1, description="The lead in error that it should have over each.")
    C: float = Field(200, gt=0, description="The price of falling short of that lead, against simplicity.")
    rows: int = Field(200, ge=20, le=5000, description="Training rows in each draw.")
    generations: int = Field(10, ge=1, description="Generations of the search, each of 28 worlds.")
