"""`benchmap plan` and `benchmap debug`. They read the results and the cell cache, and change neither."""

import faulthandler
import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap import metrics, outputs, tables
from benchmap.datasets.collect import collect
from benchmap.datasets.store import INDEX_COLUMNS
from benchmap.errors import UserError, counted, suggest
from benchmap.evaluate import SKIPPED, layout, methods
from benchmap.evaluate.cells import fit_and_predict, fold_of
from benchmap.evaluate.forecast import forecast
from benchmap.evaluate.plan import plan
from benchmap.learners.importing import ignore_compiled_code
from benchmap.runner.settings import SLOW_STAGES, Study
from benchmap.workers.clock import Clock

_POOLS = {"datasets": "real", "generate": "generated"}


def plan_lines(main: Study) -> Iterator[str]:
    """The cells of the study and of each ablation, and how many of them are cached."""
    fitted_first: frozenset[str] = frozenset()
    for place, study in {"": main, **main.ablations}.items():
        told: dict[str, Any] = study.settings
        unmade = ["generated"] if study.generates and not _is_made(study, "generate") else []
        with _datasets(study) as index:
            folds = plan(index, told["folds"]).folds
            found = forecast(index, folds, told["evaluate"], told["retry"].before, fitted_first, unmade)
        counts = found.counts.assign(to_fit=found.counts["cells"] - found.counts["cached"])
        if place:
            yield f"{place[1:]}: {_totals(counts)} What the main study fits counts as cached."
        else:
            fitted_first = frozenset(found.keys)
            yield from _by_learner(counts, {rival.name for rival in told["evaluate"].sampled})
            yield f"{counted(len(index), 'dataset')}, {_totals(counts)}"
        if failed := counts["failed"].sum():
            yield f"Of the cached, {failed:,} failed. To fit them again: benchmap run --retry-failed"
        if unmade:
            yield _of_generated(told, has_real=bool(len(index)))


def debug(study: Study, dataset: str, learner: str, repeat: int | None, fold: int | None) -> Iterator[str]:
    """One cell in this process, with no cache and no time limit. What the learner raises is not caught."""
    told: dict[str, Any] = study.settings
    settings = told["evaluate"]
    by_name = {each.name: each for each in [*settings.learners, *settings.sampled]}
    if learner not in by_name:
        raise UserError(f"The study has no learner `{learner}`. {suggest(learner, by_name)}")
    faulthandler.enable(2)
    ignore_compiled_code()
    try:
        method = methods.method_of(by_name[learner], settings)
    except UserError as error:
        cause: BaseException | None = error
        while isinstance(cause, UserError):
            cause = cause.__context__
        if cause:
            traceback.print_exception(cause)
        raise
    with _datasets(study) as index, threadpool_limits(1):
        if dataset not in set(index["dataset"]):
            unmade = study.generates and not _is_made(study, "generate")
            hint = " Generated ones need `benchmap run generate` first." if unmade else ""
            raise UserError(
                f"The study has no dataset `{dataset}`. {suggest(dataset, index['dataset'])}{hint}"
            )
        index = index[index["dataset"] == dataset]
        splits = layout.splits_of(index, plan(index, told["folds"]).folds, study.outdir)[dataset]
        split = _chosen(splits, repeat, fold, _failed(study, dataset, learner))
        examples = fold_of(split)
        yield (
            f"{learner} on {dataset}, repeat {split.repeat}, fold {split.fold}: "
            f"{counted(len(examples.training.labels), 'row')} to train on, {len(split.test):,} to test."
        )
        outcome = fit_and_predict(method, examples, Clock())
    if outcome.tuning.chosen:
        yield f"The search chose {json.dumps(outcome.tuning.chosen)}."
    assert outcome.predictions is not None
    score = metrics.score(settings.evaluate.metric, examples.tested.labels, outcome.predictions)
    yield (
        f"{settings.evaluate.metric} {score}, after {outcome.fit_seconds:.3g} s to fit and "
        f"{outcome.predict_seconds:.3g} s to predict."
    )


@contextmanager
def _datasets(study: Study) -> Iterator[pd.DataFrame]:
    """The index of the real datasets, and of the generated ones if they are made, with absolute paths."""
    with TemporaryDirectory() as scratch:
        made = [stage for stage in _POOLS if _is_made(study, stage)]
        parts = {stage: (tables.read(study.outdir / stage / "index.csv"), study.outdir) for stage in made}
        if "datasets" not in made:
            elsewhere: Any = study.settings["datasets"].model_copy(update={"outdir": Path(scratch)})
            parts["datasets"] = (collect(elsewhere).index, Path(scratch))
        rows = [
            row
            | {key: str(root / row[key]) for key in ("file", "layout") if pd.notna(row[key])}
            | {"pool": _POOLS[stage]}
            for stage, (index, root) in parts.items()
            for row in index.to_dict("records")
        ]
        yield pd.DataFrame(rows, columns=[*INDEX_COLUMNS, "pool"])


def _is_made(study: Study, stage: str) -> bool:
    """Whether a run would leave the stage's datasets as they are."""
    index = study.outdir / stage / "index.csv"
    try:
        made = index.stat().st_mtime_ns
        for before in [*SLOW_STAGES[stage], stage]:
            path, told = study.outdir / f"settings/{before}.json", study.settings[before]
            if path.stat().st_mtime_ns > made or told.read(path).model_dump() != told.model_dump():
                return False
        return bool(outputs.recorded(index)) and not outputs.changed(index)
    except (OSError, ValueError, KeyError):
        return False


def _by_learner(counts: pd.DataFrame, sampled: set[str]) -> Iterator[str]:
    shown = counts.groupby(lambda name: "sampled rivals" if name in sampled else name, sort=False).sum()
    width = max(map(len, ["learner", *shown.index]))
    if len(shown):
        yield f"{'learner':<{width}} {'cells':>9} {'cached':>9} {'to fit':>9}"
    for row in shown.itertuples():
        yield f"{row.Index:<{width}} {row.cells:>9,} {row.cached:>9,} {row.to_fit:>9,}"


def _totals(counts: pd.DataFrame) -> str:
    total = counts.sum()
    return f"{counted(total['cells'], 'cell')}: {total['cached']:,} cached, {total['to_fit']:,} to fit."


def _of_generated(told: dict[str, Any], has_real: bool) -> str:
    settings, most = told["evaluate"], told["generate"].generate.datasets
    sampled = settings.sampled if settings.sampled_pool != "real" or not has_real else []
    cells = most * len([*settings.learners, *sampled]) * settings.evaluate.folds * settings.evaluate.repeats
    return f"Not counted: up to {counted(cells, 'cell')} on {counted(most, 'dataset')} yet to be generated."


def _failed(study: Study, dataset: str, learner: str) -> list[tuple[int, int]]:
    path = study.outdir / "evaluate/failures.csv"
    if not path.exists():
        return []
    failures = tables.read(path)
    own = failures[(failures["dataset"] == dataset) & (failures["learner"] == learner)]
    own = own[own["message"] != SKIPPED]
    return list(zip(own["repeat"], own["fold"], strict=True))


def _chosen(
    splits: list[layout.SavedFold], repeat: int | None, fold: int | None, failed: list[tuple[int, int]]
) -> layout.SavedFold:
    """Of those that fit the flags, the first that failed in the last run, or else the first."""
    fitting = [each for each in splits if repeat in (None, each.repeat) and fold in (None, each.fold)]
    if not fitting:
        first, last = splits[0], splits[-1]
        raise UserError(
            f"There is no such cell: repeats go from {first.repeat} to {last.repeat}, and folds from "
            f"{first.fold} to {last.fold}."
        )
    return min(fitting, key=lambda each: (each.repeat, each.fold) not in failed)
