"""The config's `learners`: each one's keys, and what short names, `all` and `members` stand for."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from benchmap.config import limits
from benchmap.config.section import Section, Text, listed
from benchmap.errors import suggest
from benchmap.learners.recipes import MemberSpec, Recipe, recipe
from benchmap.learners.registry import BUILT_IN, CLASSES, Between, look_up

Grid = dict[
    str,
    Annotated[
        list[JsonValue], Field(min_length=1), BeforeValidator(listed, json_schema_input_type=JsonValue)
    ],
]
_GRID_POINTS = 4
OBJECT_FOLDER, OBJECT_PREFIX = "objects", "benchmap_object_"
"""`benchmap.run` stores an estimator object in this folder of `outdir`, as a module whose name begins so."""


class Learner(Section):
    name: Text = Field("", description="Its name in the tables. By default, the last part of `estimator`.")
    estimator: Text = Field(
        "",
        description="A built-in's name or an import path, such as `my_model.MyClassifier`. The config's "
        "folder is on the path. By default, the built-in called `name`.",
    )
    params: dict[str, JsonValue] = Field({}, description="Arguments for the estimator.")
    search: Annotated[Grid, BeforeValidator(lambda grid: grid, Grid | Literal["default"])] = Field(
        {},
        description="Values to try for each argument, by grid search inside every training fold. `default` "
        "is a grid over the built-in's own ranges.",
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

    @property
    def preprocesses(self) -> bool:
        """Tell whether it gets prepared features. With a raw member, each other member prepares its own."""
        if self.preprocess:
            return self.preprocess == "standard"
        return not look_up(self.estimator).raw and all(member.preprocesses for member in self.members)

    def recipe(self, preprocessed: bool = False) -> Recipe:
        preprocessed = preprocessed or self.preprocesses
        members = tuple(
            MemberSpec(
                member.recipe(preprocessed),
                member.preprocesses and not preprocessed,
                member.search,
                dtype=member.dtype,
            )
            for member in self.members
        )
        found = recipe(self.estimator, self.params, members)
        return replace(found, searched_paths=found.paths_in(self.search))

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        estimator = given.get("estimator") or given.get("name")
        if not isinstance(estimator, str):
            return given
        if given.get("search") == "default":
            given = given | {"search": default_grid(estimator, given.get("params"))}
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
        if both := sorted(self.params.keys() & self.search.keys()):
            raise ValueError(f"`{both[0]}` is under both `params` and `search`. Keep one.")
        if not self.sample and math.prod(map(len, self.search.values())) > limits.COMBINATIONS:
            raise ValueError(
                f"its `search` has more combinations than the limit of {limits.COMBINATIONS:,}. "
                "List fewer values, or draw from them with `sample`."
            )
        if self.sample and not self.search and not known.space.keys() - self.params.keys():
            raise ValueError("`sample` needs values to draw from. List them under `search`.")
        if known.combines and "members" in self.params | self.search:
            raise ValueError("`members` goes beside `params` and `search`, not under them.")
        if self.members and not known.combines and self.estimator in BUILT_IN | CLASSES:
            raise ValueError(f"`{self.estimator}` is no combiner, so it takes no `members`.")
        if sampled := [member.name for member in self.members if member.sample]:
            raise ValueError(
                f"its member `{sampled[0]}` has `sample`, so it stands for many. Name one learner."
            )
        return self


def entries(value: Any) -> list[Any]:
    """Return the list as mappings. An entry with a built-in's name takes that one's place in `all`."""
    found = [_as_mapping(item) for item in listed(value) if item != "all"]
    names = {name_of(entry) for entry in found if isinstance(entry, dict)}
    return found + [{"estimator": name} for name in BUILT_IN if "all" in listed(value) and name not in names]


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


def default_grid(estimator: str, fixed: Any) -> dict[str, list[Any]]:
    grid = {
        key: list(dict.fromkeys(values.at(step / (_GRID_POINTS - 1)) for step in range(_GRID_POINTS)))
        if isinstance(values, Between)
        else values
        for key, values in look_up(estimator).space.items()
        if not isinstance(fixed, dict) or key not in fixed
    }
    if not grid:
        raise ValueError(f"`{estimator}` has no range left for `search: default`. List the values to try.")
    return grid
