"""The config's keys, with their defaults and descriptions. Other modules here hold some sections."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    TypeAdapter,
    field_serializer,
    model_validator,
)

from benchmap.config import limits
from benchmap.config.analysis import Compare, Ordering, Reference, Scores, Select
from benchmap.config.bounds import Bounds
from benchmap.config.columns import MEASURES, Measure
from benchmap.config.datasets import Datasets
from benchmap.config.learner import Learner, spelled_out
from benchmap.config.online import Online
from benchmap.config.report import MetricName, Report
from benchmap.config.section import SWITCHES, Section, Text, listed, listed_once

OPTIONAL_STAGES = ("online", "bounds", "ordering")
PROJECTED_AXES = ("PC1", "PC2")
Axis = Literal[Measure, "PC1", "PC2"]
Start = Literal["real", "natural", "files"]
_MOST_CLASSES = 50


def _measures(value: Any) -> Any:
    return MEASURES if value == "all" else listed_once(value)


def _axes(value: Any) -> Any:
    axes = PROJECTED_AXES if value == "projection" else listed_once(value)
    if not 2 <= len(axes) <= 3:
        raise ValueError("name two or three different measures, or `projection`.")
    return axes


def _classes(value: Any) -> Any:
    with suppress(ValueError):
        ends = TypeAdapter(list[int]).validate_python(listed(value))
        if len(ends) in (1, 2) and 2 <= ends[0] <= ends[-1] <= _MOST_CLASSES:
            return ends[0] if ends[0] == ends[-1] else ends
    raise ValueError(f"write a number from 2 to {_MOST_CLASSES}, or the fewest and the most, as in [2, 10].")


class Complexity(Section):
    measures: Annotated[
        list[Measure],
        Field(min_length=1),
        BeforeValidator(_measures, json_schema_input_type=list[Measure] | Literal["all"]),
    ] = Field("all", validate_default=True, description="`all` 22 measures, or a list of them.")
    max_rows: int | None = Field(
        None,
        ge=100,
        description="Real datasets with more rows are measured on a stratified subsample of this size. "
        "Learners still get all the rows.",
    )


class Generate(Section):
    datasets: int = Field(0, ge=0, description="The most datasets to generate, one for each hole.")
    axes: Annotated[
        list[Axis],
        Field(min_length=2, max_length=3),
        BeforeValidator(_axes, json_schema_input_type=list[Measure] | Literal["projection"]),
    ] = Field(
        ["N1", "N2"],
        description="Two or three measures that span the grid of bins, or `projection` for a plane through "
        "all of `complexity.measures`.",
    )
    bins: int = Field(10, ge=2, le=50, description="Bins along each axis, from 0 to 1.")
    rows: int = Field(300, ge=40, le=5000, description="Rows in each generated dataset.")
    classes: Annotated[int | list[int], BeforeValidator(_classes)] = Field(
        2, description="Classes in each generated dataset. `worlds` also takes a range, such as `[2, 10]`."
    )
    balance: float = Field(
        0.4,
        gt=0,
        le=1,
        description="Each class holds at least `balance / classes` of the rows. In a world, that is its "
        "expected share.",
    )
    strategy: Literal["worlds", "aim", "pareto"] = Field(
        "worlds",
        description="`worlds` finds a distribution for each hole, and draws a dataset from it. `aim` and "
        "`pareto` [optimise the rows themselves](generate.md#optimised-datasets).",
    )
    starts: Annotated[
        list[Start],
        Field(min_length=1),
        BeforeValidator(listed_once, json_schema_input_type=list[Start] | Start),
    ] = Field(
        ["real", "natural"],
        description="What a search [starts from](generate.md#your-own-data): `real` datasets, `natural` "
        "distributions, and your own `files`. Worlds are fitted to your files only if this names them.",
    )

    @property
    def projected(self) -> bool:
        return tuple(self.axes) == PROJECTED_AXES

    @property
    def class_range(self) -> range:
        ends = listed(self.classes)
        return range(ends[0], ends[-1] + 1)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        most = self.class_range[-1]
        if set(self.axes) & set(PROJECTED_AXES) and not self.projected:
            raise ValueError("PC1 and PC2 go with no other axis. Write `axes: projection`.")
        if self.rows < 10 * most:
            raise ValueError(f"{most} classes need `rows` of {10 * most} or more.")
        if self.strategy != "worlds" and len(self.class_range) > 1:
            raise ValueError(f"`strategy: {self.strategy}` takes one number of `classes`, not a range.")
        if self.strategy == "pareto" and (most > 2 or not set(self.axes) <= {"N1", "N2", "N3"}):
            raise ValueError("`strategy: pareto` takes two classes, and axes among N1, N2 and N3. Use `aim`.")
        if self.strategy == "pareto" and "natural" not in self.starts:
            raise ValueError("`strategy: pareto` draws its own clouds. Leave `starts` out, or use `aim`.")
        return self


class Evaluate(Section):
    folds: int = Field(5, ge=2, description="Folds of the stratified cross-validation.")
    repeats: int = Field(2, ge=1, description="Times to repeat it, with other folds.")
    seeds: int = Field(
        1,
        ge=1,
        description="Times to repeat folds that are given, or cut by `time`, with other seeds for the "
        "learners.",
    )
    tune: int | None = Field(
        None,
        ge=0,
        le=limits.TRIALS,
        description="[Random trials](tuning.md) for each learner that has ranges, beside its default "
        "setting.",
    )
    inner_folds: int = Field(
        3, ge=2, description="Folds within a training fold, for tuning and early stopping."
    )
    metric: MetricName = Field(
        "accuracy",
        description="The [metric](evaluate.md#metrics) that is tuned for and tested: a name such as "
        "`roc_auc`, or the import path of your function. Higher is always better.",
    )
    metrics: Annotated[
        list[MetricName], BeforeValidator(listed_once, json_schema_input_type=list[str] | str)
    ] = Field([], description="More metrics, which are scored from the same predictions.")
    label_noise: float = Field(
        0.0, ge=0, le=1, description="The share of training labels that are flipped. Test labels never are."
    )
    train_share: float = Field(1.0, gt=0, le=1, description="The share of each training fold that is used.")
    timeout: float = Field(600, gt=0, description="Seconds allowed for one cell, or for each of its trials.")
    memory: float | None = Field(
        None, gt=0, description="Gigabytes allowed for one cell's worker. By default, all there is."
    )
    start_method: Literal["fork", "spawn"] | None = Field(
        None,
        description="How workers start: `fork` is quicker, and GPU libraries need `spawn`. By default, "
        "`fork` on Linux and `spawn` elsewhere.",
    )

    @property
    def all_metrics(self) -> list[str]:
        return list(dict.fromkeys([self.metric, *self.metrics]))


class Config(Section):
    """A benchmap study."""

    seed: int = Field(0, ge=0, lt=2**32, description="The source of all randomness.")
    outdir: Text = Field("results", description="The folder for the results.")
    cache: Text = Field(
        ".cache", description="The folder for fitted cells and downloads. Studies can share it."
    )
    datasets: Datasets = Field(Datasets(), description="The real datasets.")
    complexity: Complexity = Field(
        Complexity(), description="Where each dataset lies in the complexity space."
    )
    generate: Generate = Field(Generate(), description="Datasets made for the holes in that space.")
    learners: Annotated[
        list[Learner],
        BeforeValidator(spelled_out, json_schema_input_type=list[Learner | str] | Literal["all"]),
    ] = Field([], description="A list: each `all`, a built-in's name, an import path, or the keys below.")
    evaluate: Evaluate = Field(Evaluate(), description="How learners are scored.")
    scores: Scores | None = Field(
        None, description="A table of existing results, used alone or joined by name to those of `learners`."
    )
    compare: Compare = Field(Compare(), description="Ranks and significance tests.")
    reference: Reference | None = Field(
        None,
        description="A published table that the study [reruns](reference.md). It has the keys of `scores`.",
    )
    select: Select = Field(Select(), description="Subsets of datasets, and their audit.")
    online: Online | None = Field(
        None, description="Choosing among the learners as the datasets arrive. It runs only if named."
    )
    bounds: Bounds | None = Field(
        None, description="Bounds on the gap between training and test error. It runs only if named."
    )
    ordering: Ordering | None = Field(
        None, description="The search for the simplest world in which a learner wins. It runs only if named."
    )
    ablations: dict[Text, dict[str, Any]] = Field(
        {}, description="For each name, the keys to change in [another run of the study](ablations.md)."
    )
    sweeps: dict[Text, dict[Text, Annotated[list[JsonValue], Field(min_length=1)]]] = Field(
        {},
        description="For each name, one dotted key and its values, such as "
        "`{evaluate.label_noise: [0, 0.1]}`. [Each gives a curve](sweeps.md).",
    )
    report: Report = Field(Report(), description="How [the paper](paper.md) shows the results.")

    @model_validator(mode="before")
    @classmethod
    def _take_bare_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        named = [stage for stage in OPTIONAL_STAGES if stage in given]
        said = {stage: "true" if given[stage] is None else str(given[stage]).lower() for stage in named}
        return given | {
            stage: {} if SWITCHES[word] else None for stage, word in said.items() if word in SWITCHES
        }

    @field_serializer(*OPTIONAL_STAGES)
    def _say_false(self, section: Section | None) -> dict[str, Any] | bool:
        """Write a stage that is off as false, since an empty key would turn it on."""
        return section.model_dump() if section else False
