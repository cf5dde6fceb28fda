"""From a YAML file to a checked `Config`, or one line that says what is wrong."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from benchmap import expressions
from benchmap.config import limits, sweeps
from benchmap.config.columns import MEASURES
from benchmap.config.labels import labels_of
from benchmap.config.overrides import FREE_FORM, ablate, merge, resolved_changes
from benchmap.config.schema import Config
from benchmap.config.section import Section, listed
from benchmap.config.syntax import guess_type, parse
from benchmap.decoding import decode
from benchmap.errors import UserError, listing, naming, suggest

S = TypeVar("S", bound=Section)
Source = Path | list[Path] | dict[str, Any]
"""A config file, several that are merged in order, or the keys themselves."""


def load(source: Source, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a config. `overrides` are the values of Snakemake's `--config`."""
    parts = [source] if isinstance(source, dict) else [_read(path) for path in listed(source)]
    with naming(name_of(source)):
        config = validated(reduce(merge, [*parts, _typed_overrides(overrides or {})]))
        scored = config.evaluate.all_metrics
        if absent := [name for name in config.report.metrics or [] if name not in scored]:
            raise UserError(f"report.metrics: `{absent[0]}` is not scored. Add it to `evaluate.metrics`.")
        return config


def name_of(source: Source) -> str:
    return "config" if isinstance(source, dict) else " with ".join(map(str, listed(source)))


def folder_of(source: Source) -> Path:
    """Return the folder from which the config's paths start."""
    if isinstance(source, dict):
        return Path.cwd()
    # With a `..` left in the path, the settings would change with the working directory.
    folders = [Path(os.path.normpath(path.absolute().parent)) for path in listed(source)]
    if not all(folder.samefile(folders[-1]) for folder in folders):
        raise UserError(
            f"{name_of(source)}: paths start from a config's folder, so merged configs must share one."
        )
    return folders[-1]


def validated(given: dict[str, Any]) -> Config:
    """Check a config and each of its ablations, and spell out what the ablations change."""
    written = checked(Config, **given)
    _check_generated_names(written)
    # The config is validated twice, so that defaults get the types that a saved config would give them.
    config, ablations = Config.model_validate(written.model_dump()), {}
    _check_sizes(config)
    _check_across_keys(config)
    for name, changes in config.ablations.items():
        with naming(f"ablations.{name}"):
            if name == "main":
                raise UserError("that is what the tables call the study itself. Choose another name.")
            ablations[name] = resolved_changes(config, validated(ablate(given, changes)))
    for name, sweep in config.sweeps.items():
        with naming(f"sweeps.{name}"):
            key, values = sweeps.key_and_values(sweep)
            if not config.learners:
                raise UserError("a sweep runs `learners` again, and the study has none.")
            for value in values:
                validated(sweeps.with_value(config, key, value))
    return config.model_copy(update={"ablations": ablations})


def champion_of(config: Config) -> tuple[str | None, list[str]]:
    """Return the champion's name in the tables, and those of its other variants, which are not its rivals."""
    wanted = config.select.champion
    for learner in config.learners:
        names = learner.ranked_names
        if wanted == learner.name:
            if len(names) > 1 and "tuned" not in names:
                raise UserError(
                    f"select.champion: `{wanted}` has no tuned variant. Name one of "
                    f"{listing(names.values())}."
                )
            wanted = names.get("tuned") or next(iter(names.values()))
        if wanted in names.values():
            return wanted, [name for name in names.values() if name != wanted]
    return wanted, []


def has_real_datasets(config: Config) -> bool:
    datasets = config.datasets
    return any([datasets.bundled, datasets.files, datasets.openml.names_any, datasets.pmlb.names])


def entry_of(config: Config, name: str | None) -> str | None:
    """Return the name under `learners` of a learner or of one of its variants."""
    return next((each.name for each in config.learners if name in each.ranked_names.values()), name)


def _read(path: Path) -> dict[str, Any]:
    fix = "Is this the config? Many `datasets.files` fit in one pattern."
    try:
        with naming(path):
            limits.check(path.stat().st_size, limits.CONFIG_BYTES, "bytes", fix)
            return parse(decode(path.read_bytes()).text)
    except OSError as error:
        raise UserError(f"Cannot read the config {path}: {error.strerror}.") from None


def _typed_overrides(value: Any, free_form: bool = False) -> Any:
    """Give types to the values of `--config`, since Snakemake hands over every nested one as text."""
    if isinstance(value, Mapping):
        return {key: _typed_overrides(item, free_form or key in FREE_FORM) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed_overrides(item, free_form) for item in value]
    if value is None or value == "null":
        return None
    return guess_type(str(value)) if free_form else str(value)


def checked(section: type[S], /, **given: Any) -> S:
    """Make a section of the config from the arguments of a public function."""
    try:
        return section.model_validate(given)
    except ValidationError as error:
        raise UserError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    elif first["type"] == "missing":
        cause = "this key is required."
    elif first["type"] in ("model_type", "dict_type"):
        cause = f"expected keys and values, not {first['input']!r}."
    else:
        cause = f"{first['msg'].removeprefix('Input ')}; got {first['input']!r}."
    return f"{place.lstrip('.')}: {cause}" if place else cause


def _check_sizes(config: Config) -> None:
    splits, sampled = (
        config.evaluate.folds * config.evaluate.repeats,
        sum(each.sample for each in config.learners),
    )
    limits.check(
        splits, limits.SPLITS, "splits of a dataset", "Lower `evaluate.folds` or `evaluate.repeats`."
    )
    limits.check(sampled, limits.SAMPLED, "sampled rivals", "Lower `sample`.")
    limits.check(len(config.ablations), limits.ABLATIONS, "`ablations`", "Split them among several configs.")
    swept = sum(len(values) for sweep in config.sweeps.values() for values in sweep.values())
    limits.check(swept, limits.SWEPT, "values under `sweeps`", "List fewer.")
    seeded = config.evaluate.folds * config.evaluate.seeds
    limits.check(seeded, limits.SPLITS, "splits of a dataset", "Lower `evaluate.seeds`.")


def _check_generated_names(config: Config) -> None:
    """Each strategy gives a generated dataset's name to other data, so the default must not be relied on."""
    if not config.generate.datasets or "strategy" in config.generate.model_fields_set:
        return
    for name in [*config.select.given, *chain.from_iterable(config.select.nesting)]:
        if re.fullmatch(r"generated(-\d\d)+", name):
            raise UserError(
                f"select: which data `{name}` holds depends on `generate.strategy`. Under `generate`, write "
                "`strategy: worlds`, or `strategy: aim` for the datasets of benchmap 0.1."
            )


def _check_named(key: str, wanted: list[str], named: list[str], all_names: Collection[str]) -> None:
    for name in wanted:
        if name in all_names and name not in named:
            raise UserError(f"{key}: `{name}` has `sample`, so it stands for many rivals. Name one learner.")
        if name not in named:
            raise UserError(f"{key}: `{name}` is not a learner. {suggest(name, named)}")


def _check_across_keys(config: Config) -> None:
    names = Counter(learner.name for learner in config.learners)
    variants = [name for each in config.learners if each.variants for name in each.ranked_names.values()]
    if taken := [name for name in variants if name in names]:
        raise UserError(f"learners: `{taken[0]}` is the name of another's variant. Give it its own.")
    for learner in config.learners:
        if learner.has_ranges and not learner.sample and (learner.tune, config.evaluate.tune) == (None, None):
            raise UserError(
                f"learners: `{learner.name}` has ranges under `search`, which need a number of trials. Write "
                "`tune: 25` under `evaluate` or beside `search`, or list the values for a grid."
            )
    for name, count in names.items():
        if count > 1:
            raise UserError(f"learners: {count} are called `{name}`. Give each its own `name`.")
    labels_of(config)
    champion = entry_of(config, champion_of(config)[0])
    named = [learner.name for learner in config.learners if not learner.sample]
    for family in names.keys() - named:
        if taken := [name for name in names if name.startswith(f"{family}#")]:
            raise UserError(f"learners: `{taken[0]}` could be the name of a sampled rival. Give it another.")
        if not named:
            raise UserError(
                f"learners: `{family}` has `sample`, but there is no champion. Add a learner without."
            )
    # The learners of a table are known only once it is read.
    if champion is not None and (champion in names or not config.scores):
        _check_named("select.champion", [champion], named, names)
    if config.ordering:
        champion = config.ordering.champion or champion
        if champion is None:
            raise UserError("ordering: name its `champion`, or `select.champion`.")
        _check_named("ordering", [champion, *config.ordering.rivals], named, names)
        if champion in config.ordering.rivals or len(named) < 2:
            raise UserError(f"ordering: it needs rivals other than the champion, `{champion}`.")

    has_real = has_real_datasets(config)
    if not any([has_real, config.generate.datasets, config.scores and not names, config.ordering]):
        raise UserError("it names no datasets. Add some, for example `datasets: {bundled: small}`.")
    if config.select.pool == "generated" and not (config.generate.datasets or config.scores):
        raise UserError("select.pool: `generated` needs `generate.datasets` above 0.")
    if config.scores and config.generate.datasets and config.select.pool != "real":
        raise UserError(
            f"select.pool: `{config.select.pool}` would leave out the learners of `scores`, which have no "
            "scores on generated datasets. Choose `real`."
        )
    for pool, condition in config.compare.by.items():
        columns = expressions.columns(condition)
        if unmeasured := sorted(columns & {*MEASURES} - {*config.complexity.measures}):
            raise UserError(
                f"compare.by.{pool}: {unmeasured[0]} is not among `complexity.measures`. Add it there."
            )
        if columns - {"dataset"} and not (has_real or config.generate.datasets):
            raise UserError(
                f"compare.by.{pool}: a table of scores has no `{min(columns - {'dataset'})}`. Add its "
                "`datasets`, or list them: `dataset in ['iris', 'wine']`."
            )
    for axis in config.generate.axes:
        if (
            config.generate.datasets
            and not config.generate.projected
            and axis not in config.complexity.measures
        ):
            raise UserError(f"generate.axes: {axis} is not among `complexity.measures`. Add it there.")
