"""`benchmap debug`, which fits one cell in the foreground and changes neither the results nor the cache."""

import faulthandler
import json
import traceback
from collections.abc import Iterator
from typing import Any

from threadpoolctl import threadpool_limits

from benchmap import tables
from benchmap.errors import UserError, counted, suggest
from benchmap.evaluate import layout, methods
from benchmap.evaluate.choice import Cell
from benchmap.evaluate.fits import fold_of
from benchmap.evaluate.plan import plan
from benchmap.evaluate.trials import fit_and_predict
from benchmap.learners.importing import ignore_compiled_code
from benchmap.runner.plan import dataset_index, is_yet_to_generate, still_sealed
from benchmap.runner.settings import Study
from benchmap.workers.clock import Clock


def debug(study: Study, dataset: str, learner: str, repeat: int | None, fold: int | None) -> Iterator[str]:
    """Fit one cell in this process, with no cache and no time limit. The learner's errors are not caught."""
    stages: dict[str, Any] = study.settings
    settings, metric = stages["evaluate"], stages["evaluate"].evaluate.metric
    by_name = {name: each for each in settings.everyone for name in [each.name, *each.ranked_names.values()]}
    if learner not in by_name:
        raise UserError(f"The study has no learner `{learner}`. {suggest(learner, by_name)}")
    names = by_name[learner].ranked_names
    faulthandler.enable(2)
    ignore_compiled_code()
    try:
        candidate = methods.candidate_of(by_name[learner], settings)
    except UserError as error:
        cause: BaseException | None = error
        while isinstance(cause, UserError):
            cause = cause.__context__
        if cause:
            traceback.print_exception(cause)
        raise
    with dataset_index(study) as index, threadpool_limits(1):
        if dataset not in set(index["dataset"]):
            hint = " Generated ones need `benchmap run generate` first." if is_yet_to_generate(study) else ""
            raise UserError(
                f"The study has no dataset `{dataset}`. {suggest(dataset, index['dataset'])}{hint}"
            )
        if dataset in still_sealed(study, index):
            raise UserError(
                f"`{dataset}` is sealed. Choose another dataset, or open it with `benchmap unseal`."
            )
        index = index[index["dataset"] == dataset]
        splits = layout.splits_of(index, plan(index, stages["folds"]).folds, settings)[dataset]
        split = _chosen(splits, repeat, fold, _failed(study, dataset, list(names.values())))
        examples = fold_of(split)
        yield (
            f"{learner} on {dataset}, repeat {split.repeat}, fold {split.fold}: "
            f"{counted(len(examples.training.labels), 'row')} to train on, {len(split.test):,} to test."
        )
        outcomes = {}
        for trial, method in candidate.trials().items():
            try:
                outcomes[trial] = fit_and_predict(method.in_repeat(split.repeat), examples, Clock())
            except Exception as error:
                if trial in candidate.settings:
                    error.add_note(f"This is trial {trial}: {json.dumps(candidate.settings[trial])}")
                raise
        tested, cached = examples.tested, dict.fromkeys(outcomes, False)
        cell = Cell(outcomes, cached, candidate.settings, split, tested.labels, tested.target, [metric])
    for row in cell.rows(list(names), keeps_predictions=False):
        if row.status != "ok":
            raise UserError(f"{names[row.variant]} has no score: {row.message}.")
        if row.chosen:
            yield f"The search chose {row.chosen}."
        label = f"{names[row.variant]}: " if len(names) > 1 else ""
        times = f"{row.fit_seconds:.3g} s to fit and {row.predict_seconds:.3g} s to predict"
        yield f"{label}{metric} {row.score}, after {times}."


def _failed(study: Study, dataset: str, learners: list[str]) -> list[tuple[int, int]]:
    """Return the repeat and fold of each cell that ran and failed in the last run."""
    failures, timings = (study.outdir / f"evaluate/{name}.csv" for name in ("failures", "timings"))
    if not (failures.exists() and timings.exists()):
        return []
    cells = tables.read(failures).merge(tables.read(timings))
    was_skipped = (cells["status"] == "timeout") & cells["fit_seconds"].isna()
    own = cells[(cells["dataset"] == dataset) & cells["learner"].isin(learners) & ~was_skipped]
    return list(zip(own["repeat"], own["fold"], strict=True))


def _chosen(
    splits: list[layout.SavedFold], repeat: int | None, fold: int | None, failed: list[tuple[int, int]]
) -> layout.SavedFold:
    """Return the first fold that matches the flags and failed in the last run, or else the first to match."""
    fitting = [each for each in splits if repeat in (None, each.repeat) and fold in (None, each.fold)]
    if not fitting:
        first, last = splits[0], splits[-1]
        raise UserError(
            f"There is no such cell: repeats go from {first.repeat} to {last.repeat}, and folds from "
            f"{first.fold} to {last.fold}."
        )
    return min(fitting, key=lambda each: (each.repeat, each.fold) not in failed)
