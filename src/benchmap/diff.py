"""`benchmap diff`: what changed between two results folders, for a reply to reviewers."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from benchmap import tables
from benchmap.compare.results import is_relative
from benchmap.config.overrides import each_difference
from benchmap.config.schema import Config
from benchmap.errors import UserError, listing
from benchmap.learners.source import read_sources
from benchmap.metrics import NEGATED
from benchmap.reference.rerun import Rerun, side_by_side
from benchmap.report.document.blocks import Block, Bullet, Heading, Table
from benchmap.report.document.inline import TEXT
from benchmap.report.render.text import lines
from benchmap.report.sections.reference import Sides
from benchmap.reruns import manifest
from benchmap.results import Results, stored_config
from benchmap.rounding import p_is


def diff(old: Results, new: Results, output: Path | None = None) -> str:
    """Return the differences as text. The tables go into the folder `output`, if one is named."""
    if output and os.path.lexists(output):
        raise UserError(f"-o: {output} exists. Name a new folder.")
    before, after = (_cells(each) for each in (old, new))
    configs = _config(old), _config(new)
    alpha = (configs[1] or Config()).compare.alpha
    found = side_by_side(before, after, {}, alpha)
    blocks: list[Block] = [Heading("The config")]
    blocks += map(Bullet, [*_config_changes(*configs), *_content_changes(old, new)] or ["Nothing changed."])
    blocks += [Heading("Scores and verdicts"), *_comparison(found, before, after, alpha)]
    blocks += [Heading("The audit and the subsets"), *map(Bullet, _selection_changes(old, new, alpha))]
    if output:
        try:
            tables.write_all(found, [str(output / f"{name}.csv") for name in vars(found)])
        except OSError as error:
            raise UserError(f"-o: cannot write to {output}: {error.strerror}.") from None
    opening = f"Old: {os.path.relpath(old.folder)}. New: {os.path.relpath(new.folder)}."
    return "\n".join([opening, *lines(block for block in blocks if _is_shown(block))])


def _is_shown(block: Block) -> bool:
    return TEXT in block.media and not (isinstance(block, Table) and not block.rows_in(TEXT))


def _cells(results: Results) -> pd.DataFrame:
    cells = results.table("compare/scores")
    if cells.empty:
        raise UserError(f"{results.folder} has no scores to compare.")
    # Release 0.1 had one scale only.
    return cells if "scale" in cells else cells.assign(scale="scores")


def _comparison(found: Rerun, before: pd.DataFrame, after: pd.DataFrame, alpha: float) -> Iterator[Block]:
    metrics = [side.groupby("dataset")["metric"].first() for side in (before, after)]
    sign = -1 if metrics[1].str.startswith(NEGATED).all() else 1
    same = (
        metrics[0].reindex(found.scores["published_dataset"]).to_numpy()
        == metrics[1].reindex(found.scores["dataset"]).to_numpy()
    )
    sides = Sides(found, alpha, sign, is_relative(after), "old", "new", has_one_metric=bool(same.all()))
    if found.scores.empty:
        yield from map(Bullet, ["The two share no learner, or no dataset.", *sides.unpaired()])
    else:
        yield from sides.blocks()


def _config(results: Results) -> Config | None:
    """Return the config that last ran, without the folders that it ran in."""
    with suppress(UserError, ValueError):
        given = stored_config(results.folder) or manifest.find(results.folder).manifest.config
        return Config.model_validate(given).model_copy(update={"outdir": "", "cache": ""})
    return None


def _config_changes(old: Config | None, new: Config | None) -> Iterator[str]:
    if old is None or new is None:
        yield f"The {'old' if old is None else 'new'} folder has no config that this benchmap can read."
        return
    yield from each_difference(old, new)
    for key in ("ablations", "sweeps"):
        before, after = getattr(old, key), getattr(new, key)
        yield from (f"{key}: {text}" for text in _members(before, after))
        if changed := [name for name in before if name in after and before[name] != after[name]]:
            yield f"{key}: changed {listing(changed)}"


def _content_changes(old: Results, new: Results) -> Iterator[str]:
    """Name the code and the data that changed under an unchanged name."""
    for what, read in {"code of": _code, "data of": _data}.items():
        before, after = read(old), read(new)
        if changed := [name for name in before if before[name] != after.get(name, before[name])]:
            yield f"The {what} {listing(changed, most=20)} changed."


def _code(results: Results) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return {
            name: each.hash for name, each in read_sources(results.folder / "evaluate/sources.json").items()
        }
    with suppress(UserError):
        return manifest.find(results.folder).manifest.code.learners
    return {}


def _data(results: Results) -> dict[str, str]:
    return dict(results.table("datasets/index")[["dataset", "sha256"]].to_numpy())


def _selection_changes(old: Results, new: Results, alpha: float) -> Iterator[str]:
    try:
        audits, subsets = (
            [each.table(f"select/{name}") for each in (old, new)] for name in ("audit", "subsets")
        )
    except UserError as error:
        yield f"Not compared: {error}"
        return
    for side, audit in zip(("Old", "New"), audits, strict=True):
        for row in audit[:1].to_dict("records"):
            p = p_is(row.get("p_claim", row["p_full_pool"]), alpha)
            yield f"{side}: that {row['champion']} beats every rival has {p}, one-sided."
    before, after = (table.groupby("method", sort=False)["dataset"].agg(list) for table in subsets)
    for method in dict.fromkeys([*before.index, *after.index]):
        changes = "; ".join(_members(before.get(method, []), after.get(method, [])))
        yield f"The subset {method}: {changes or 'the same datasets'}."


def _members(before: Collection[str], after: Collection[str]) -> Iterator[str]:
    for word, names, others in [("without", before, after), ("with", after, before)]:
        if moved := [name for name in names if name not in others]:
            yield f"{word} {listing(moved, most=20)}"
