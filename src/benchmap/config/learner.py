"""The config's `learners`: each one's keys, and what short names, `all` and `members` stand for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    WithJsonSchema,
    WrapValidator,
    field_serializer,
    model_validator,
)

from benchmap.config import limits
from benchmap.config.report import Latex
from benchmap.config.section import Section, Text, listed, listed_once
from benchmap.errors import suggest
from benchmap.learners import ranges
from benchmap.learners.recipes import MemberSpec, Recipe, recipe
from benchmap.learners.registry import ALL, BUILT_IN, CLASSES, look_up

Variant = Literal["default", "tuned", "ensembled"]
_Space = dict[str, Annotated[JsonValue, BeforeValidator(ranges.checked, json_schema_input_type=JsonValue)]]
OBJECT_FOLDER, OBJECT_PREFIX = "objects", "benchmap_object_"
"""`benchmap.run` stores an estimator object in this folder of `outdir`, as a module whose name begins so."""


def _or_default(given: Any, validate: Callable[[Any], Any]) -> Any:
    """Let the word through. A union of the two would report a bad range twice, under odd places."""
    return given if given == "default" else validate(given)


class Learner(Section):
    name: Text = Field("", description="Its name in the tables. By default, the last part of `estimator`.")
    estimator: Text = Field(
        "",
        description="A built-in's name or an import path, such as `my_model.MyClassifier`. The config's "
        "folder is on the path. By default, the built-in called `name`.",
    )
    params: dict[str, JsonValue] = Field({}, description="Arguments for the estimator.")
    search: Annotated[
        _Space,
        WrapValidator(_or_default),
        WithJsonSchema({"anyOf": [{"type": "object"}, {"const": "default"}]}),
    ] = Field(
        {},
        description="What to [tune](tuning.md) inside every training fold. Each argument has a list of "
        "values, "
        "or a range: `{log: [LOW, HIGH]}`, or `int`, `uniform` or `log_int`. Lists alone are a grid. "
        "`default` stands for the built-in's own ranges.",
    )
    tune: int | None = Field(
        None,
        ge=0,
        le=limits.TRIALS,
        description="Its own number of random trials, in place of `evaluate.tune`. 0 turns tuning off.",
    )
    variants: Annotated[
        list[Variant], BeforeValidator(listed_once, json_schema_input_type=list[Variant] | Variant)
    ] = Field(
        [],
        description="Rank it as any of `default`, `tuned` and `ensembled`, under names such as "
        "`mine (tuned)`. Without this it is ranked tuned, under its plain name.",
    )
    validation: bool | None = Field(
        None,
        description="Whether its `fit` gets [a validation set](tuning.md#early-stopping), as `X_val` and "
        "`y_val` or as `eval_set`. By default, only the boosters and `realmlp` do.",
    )
    sample: int = Field(
        0,
        ge=0,
        description="Make it this many rivals with random settings, which are not ranked. They are drawn "
        "from `search`, or else from the built-in's own ranges.",
    )
    members: list["Learner"] = Field(
        [],
        description="What a combiner combines: names of other learners here, built-ins, import paths, or "
        "mappings like this one.",
        json_schema_extra={"items": {"anyOf": [{"type": "string"}, {"type": "object"}]}},
    )
    preprocess: Literal["standard", "none"] | None = Field(
        None,
        description="`standard` imputes, scales and one-hot encodes; `none` hands over the raw DataFrame. By "
        "default `none` for the built-ins that handle categories and gaps, else `standard`.",
    )
    dtype: Literal["float32", "float64"] | None = Field(
        None,
        description="The type of the numbers that it gets: `float32` for PyTorch. By default, `float64`.",
    )
    label: Text | None = Field(None, description="The name that the report shows. It changes no result.")
    latex: Latex | None = Field(
        None, description="Its name as LaTeX, such as `'\\textsc{Ours}'`, for the paper's text and tables."
    )

    @property
    def preprocesses(self) -> bool:
        """Tell whether it gets prepared features. With a raw member, each other member prepares its own."""
        if self.preprocess:
            return self.preprocess == "standard"
        return not look_up(self.estimator).raw and all(member.preprocesses for member in self.members)

    @property
    def takes_validation(self) -> bool:
        return look_up(self.estimator).validation if self.validation is None else self.validation

    @property
    def has_own_space(self) -> bool:
        return isinstance(self.search, dict) and bool(self.search)

    @property
    def space(self) -> dict[str, Any]:
        """The ranges under `search`, or else the built-in's own for the arguments that are not fixed."""
        if self.has_own_space:
            return self.search
        return {key: each for key, each in look_up(self.estimator).space.items() if key not in self.params}

    @property
    def has_ranges(self) -> bool:
        """Whether its `search` holds more than lists of values."""
        return self.has_own_space and any(isinstance(values, dict) for values in self.search.values())

    @property
    def grid(self) -> dict[str, Any]:
        """What its `search` stands for if no trials are drawn."""
        if self.has_own_space or not self.search:
            return self.search
        conditional = look_up(self.estimator).only_with
        return ranges.as_grid({key: each for key, each in self.space.items() if key not in conditional})

    @property
    def ranked_names(self) -> dict[Variant, str]:
        """The name in the tables of each variant that is ranked."""
        return {each: f"{self.name} ({each})" for each in self.variants} or {"tuned": self.name}

    def recipe(self, preprocessed: bool = False) -> Recipe:
        preprocessed = preprocessed or self.preprocesses
        members = tuple(
            MemberSpec(
                member.recipe(preprocessed),
                member.preprocesses and not preprocessed,
                member.grid,
                dtype=member.dtype,
            )
            for member in self.members
        )
        found = recipe(self.estimator, self.params, members)
        return replace(found, searched_paths=found.paths_in(self.space))

    @field_serializer("search")
    def _as_given(self, search: Any) -> Any:
        return search

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        estimator = given.get("estimator") or given.get("name")
        if not isinstance(estimator, str):
            return given
        for key in ("params", "search"):
            if isinstance(given.get(key), dict):
                synonyms = look_up(estimator).synonyms
                given = given | {key: {synonyms.get(name, name): each for name, each in given[key].items()}}
        return given | {"estimator": estimator, "name": name_of(given)}

    @model_validator(mode="after")
    def _check_estimator(self) -> Self:
        if not self.estimator:
            raise ValueError("give `estimator`: a built-in's name or an import path.")
        parts, known = self.estimator.split("."), look_up(self.estimator)
        if self.estimator not in BUILT_IN and (len(parts) < 2 or not all(map(str.isidentifier, parts))):
            raise ValueError(
                f"unknown learner `{self.estimator}`. {suggest(self.estimator, BUILT_IN)} "
                "Your own goes by import path, such as my_model.MyClassifier."
            )
        if known.combines and "members" in self.params | self.space:
            raise ValueError("`members` goes beside `params` and `search`, not under them.")
        if self.members and not known.combines and self.estimator in BUILT_IN | CLASSES:
            raise ValueError(f"`{self.estimator}` is no combiner, so it takes no `members`.")
        if sampled := [member.name for member in self.members if member.sample]:
            raise ValueError(
                f"its member `{sampled[0]}` has `sample`, so it stands for many. Name one learner."
            )
        if drawn := [member.name for member in self.members if member.has_ranges]:
            raise ValueError(
                f"its member `{drawn[0]}` has ranges, and a member's `search` is a grid. Write that member "
                "out under `members`, with lists of values or without `search`."
            )
        return self

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if both := sorted(self.params.keys() & self.space.keys()):
            raise ValueError(f"`{both[0]}` is under both `params` and `search`. Keep one.")
        if not self.space and (self.search or self.sample or self.tune):
            wish = "sample" if self.sample else "search: default" if self.search else "tune"
            raise ValueError(
                f"`{wish}` needs values to draw from, and `{self.estimator}` has no range left. List them "
                "under `search`."
            )
        if self.sample and (self.tune or self.variants):
            raise ValueError(
                "`sample` makes rivals that are not tuned or ranked. Remove `tune` and `variants`."
            )
        is_grid = not (self.sample or self.has_ranges) and self.tune is None
        if is_grid and math.prod(map(len, self.grid.values())) > limits.COMBINATIONS:
            raise ValueError(
                f"its `search` has more combinations than the limit of {limits.COMBINATIONS:,}. "
                "List fewer values, or draw from them with `tune`."
            )
        return self


def entries(value: Any) -> list[Any]:
    """Return the list as mappings. An entry with a built-in's name takes that one's place in `all`."""
    found = [_as_mapping(item) for item in listed(value) if item != "all"]
    names = {name_of(entry) for entry in found if isinstance(entry, dict)}
    return found + [{"estimator": name} for name in ALL if "all" in listed(value) and name not in names]


def spelled_out(value: Any) -> list[Any]:
    """Return the entries, with a mapping for each of their members."""
    found = entries(value)
    limits.check(len(found), limits.LEARNERS, "`learners`", "Vary one with `search` or `sample`.")
    by_name = {name_of(entry): entry for entry in found if isinstance(entry, dict)}
    return [_with_members(entry, by_name, (), count(1)) for entry in found]


def _with_members(entry: Any, by_name: dict[str, Any], above: tuple[Any, ...], tally: Iterator[int]) -> Any:
    if not isinstance(entry, dict) or entry.get("members") is None:
        return entry
    above, members = (*above, entry), []
    for member in listed(entry["members"]):
        if next(tally) > limits.MEMBERS or len(above) > limits.MEMBER_DEPTH:
            raise ValueError(
                f"`{name_of(above[0])}` is over the limit of {limits.MEMBERS:,} `members`, theirs included, "
                f"or of {limits.MEMBER_DEPTH} levels of them. Combine fewer."
            )
        named = by_name.get(member) if isinstance(member, str) else None
        if named in above and member not in BUILT_IN:
            raise ValueError(f"`{member}` is among its own `members`.")
        found = _as_mapping(member) if named is None or named in above else named
        members.append(_with_members(found, by_name, above, tally))
    return entry | {"members": members}


def _as_mapping(item: Any) -> Any:
    return {"estimator": item} if isinstance(item, str) else item


def name_of(entry: dict[str, Any]) -> str:
    return str(entry.get("name") or str(entry.get("estimator")).rpartition(".")[2])
