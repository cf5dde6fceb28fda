"""From the config's learners to methods that are known to build."""

import json
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import sklearn

from benchmap import metrics
from benchmap.config.learner import Learner
from benchmap.config.settings import EvaluateSettings
from benchmap.config.trials import search_of, space_of, trials_of
from benchmap.errors import UserError, describe, naming, suggest
from benchmap.evaluate import demands
from benchmap.evaluate.fit import Method
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.trials import Candidate
from benchmap.learners import build
from benchmap.learners.arguments import ArgumentError, parameters
from benchmap.learners.importing import put_on_path
from benchmap.learners.recipes import MemberSpec, Recipe
from benchmap.learners.registry import look_up
from benchmap.learners.source import Source, recipe_source
from benchmap.learners.validation import check_validation, tunes_itself
from benchmap.workers.clock import Clock
from benchmap.workers.worker import WorkerFailure

_IMPORT_SECONDS = 120
_COLUMNS = [
    "learner", "estimator", "params", "search", "preprocess", "calibrated", "sampled", "members",
    "tuning", "settings", "tunes_itself",
]  # fmt: skip
Found = TypeVar("Found")


def candidates(settings: EvaluateSettings) -> dict[str, Candidate]:
    """Describe each learner, and import the built-ins once so that no forked worker has to."""
    found = described(settings)
    for method in (each.method for each in found.values()):
        if not method.recipe.foreign_code:
            import_learner(method, settings.folder)
    return found


def described(settings: EvaluateSettings) -> dict[str, Candidate]:
    """Describe each learner. The learners are built only if the metric may call for calibration."""
    if metrics.metric_of(settings.evaluate.metric).needs == "probabilities":
        return built(settings)[0]
    return {each.name: _candidate(each, settings) for each in settings.everyone}


def built(settings: EvaluateSettings) -> tuple[dict[str, Candidate], dict[str, Source]]:
    """Build each learner. Return what is known of it, and the code behind it and the user's metrics."""
    found = _for_each(partial(_build, settings), settings.everyone, settings)
    own_metrics = filter(metrics.is_users_metric, settings.evaluate.all_metrics)
    sources = {path: recipe_source(Recipe(path), settings.folder) for path in own_metrics}
    return {name: found[name][0] for name in found}, sources | {name: found[name][1] for name in found}


def candidate_of(learner: Learner, settings: EvaluateSettings) -> Candidate:
    """Describe the learner, after importing and building it in this process."""
    put_on_path(settings.folder)
    metric, tried = settings.evaluate.metric, demands.values_tried(learner, settings.evaluate.tune)
    needs = metrics.metric_of(metric).needs
    with naming(f"learner `{learner.name}`"):
        model = _build_each_value(learner, tried, settings.seed)
        has_scores = _may_have(model, "predict_proba") or _may_have(model, "decision_function")
        if needs != "labels" and not has_scores:
            raise UserError(
                f"{metric} needs `predict_proba` or `decision_function`. Add one, or change the metric."
            )
        only_decides = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
        calibrate = needs == "probabilities" and only_decides
        if calibrate and learner.takes_validation:
            raise UserError(
                f"with `validation`, {metric} needs `predict_proba`. Add it, or change the metric."
            )
        check_validation(model, learner.takes_validation)
    return replace(_candidate(learner, settings, calibrate), tunes_itself=tunes_itself(model))


def import_learner(method: Method, folder: Path) -> None:
    """Import a learner's modules before the clock starts. A fault is left for the fit to report."""
    put_on_path(folder)
    with suppress(Exception):
        for path in method.recipe.import_paths():
            build.factory(path)
    for path in method.recipe.paths_in_values():
        with suppress(Exception):
            build.factory(path)


def check(index: pd.DataFrame, settings: EvaluateSettings, only: Container[str] | None = None) -> None:
    """Refuse, before any fit, a learner whose arguments cannot be honoured on one of the datasets."""
    learners = [learner for learner in settings.everyone if only is None or learner.name in only]
    _for_each(partial(demands.check, demands.Datasets(index, settings)), learners, settings)


def summarise(settings: EvaluateSettings, by_name: dict[str, Candidate] | None = None) -> pd.DataFrame:
    """Return the table of what each learner's name stands for."""
    by_name, tune, rows = by_name or described(settings), settings.evaluate.tune, []
    sampled = {rival.name for rival in settings.sampled}
    for learner in sorted(settings.everyone, key=lambda learner: learner.name):
        candidate = by_name[learner.name]
        recipe = asdict(candidate.method.recipe, dict_factory=_as_configured)
        rows.append(
            [
                learner.name,
                recipe["estimator"],
                json.dumps(recipe["params"], sort_keys=True),
                json.dumps(space_of(learner, tune), sort_keys=True),
                "standard" if learner.preprocesses else "none",
                candidate.method.calibrate,
                learner.name in sampled,
                json.dumps(recipe["members"], sort_keys=True),
                search_of(learner, tune),
                len(candidate.settings) or 1,
                candidate.tunes_itself,
            ]
        )
    return pd.DataFrame(rows, columns=_COLUMNS)


def _as_configured(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    derived = ("searched_paths", "metric", "inner_folds")
    return {name: value for name, value in fields if name not in derived and (name != "dtype" or value)}


def _build(settings: EvaluateSettings, learner: Learner) -> tuple[Candidate, Source]:
    candidate = candidate_of(learner, settings)
    method = candidate.method
    import_learner(method, settings.folder)
    # An argument names code only if its module was imported. Other text may have dots in it too.
    paths = [path for path in method.recipe.paths_in_values() if path.rpartition(".")[0] in sys.modules]
    values = tuple(MemberSpec(Recipe(path)) for path in paths)
    with naming(f"learner `{learner.name}`"):
        return candidate, recipe_source(
            replace(method.recipe, members=method.recipe.members + values), settings.folder
        )


def _for_each(
    work: Callable[[Learner], Found], learners: list[Learner], settings: EvaluateSettings
) -> dict[str, Found]:
    """Do work that builds a learner, for each of them, and return the results by name.

    Users' code runs only in a worker: it may hang or crash, and what it set here would reach every cell.
    """

    def isolation_key(learner: Learner) -> tuple[str, ...]:
        return learner.recipe().with_member_searches(settings.evaluate.metric, 0).foreign_code

    found = {learner.name: work(learner) for learner in learners if not isolation_key(learner)}
    foreign = sorted(filter(isolation_key, learners), key=isolation_key)
    seconds = max(settings.evaluate.timeout, _IMPORT_SECONDS)
    limits = settings.evaluate.model_copy(update={"timeout": seconds, "memory": None})
    with learner_pool(partial(_guarded, work, settings), 1, limits, isolation_key) as pool:
        for learner, result in pool.run([foreign]):
            if isinstance(result, WorkerFailure):
                raise UserError(
                    f"learner `{learner.name}`: as it was imported and created, {result.message}."
                )
            if isinstance(result, UserError):
                raise result
            found[learner.name] = result
    return {learner.name: found[learner.name] for learner in learners}


def _guarded(
    work: Callable[[Learner], Found], settings: EvaluateSettings, learner: Learner, clock: Clock
) -> Found | UserError:
    """Import the learner and do the work, within the worker's time limit."""
    with clock.running():
        with suppress(SystemExit):  # Building the learner reports this fault.
            import_learner(_candidate(learner, settings).method, settings.folder)
        set_on_import = sklearn.get_config()
        try:
            result = work(learner)
        except UserError as error:
            return error
    sklearn.set_config(**set_on_import)  # The module is not imported again for its next learner.
    return result


def _candidate(learner: Learner, settings: EvaluateSettings, calibrate: bool = False) -> Candidate:
    options, stops_early = settings.evaluate, learner.takes_validation
    method = Method(
        learner.recipe().with_member_searches(options.metric, options.inner_folds),
        preprocess=learner.preprocesses,
        seed=settings.seed,
        calibrate=calibrate,
        inner_folds=options.inner_folds if calibrate or stops_early else 0,
        dtype=learner.dtype,
        takes_validation=stops_early,
        is_validated=stops_early,
    )
    trials = trials_of(learner, options.tune, settings.seed)
    cut = () if learner.has_own_space else look_up(learner.estimator).at_most_rows
    return Candidate(method, options.metric, options.inner_folds, trials, "default" in learner.variants, cut)


def _build_each_value(learner: Learner, tried: dict[str, list[Any]], seed: int) -> Any:
    """Build the members and each value of the search, and return the estimator of its first setting."""
    for part in learner.members:
        with naming(f"member `{part.name}`"):
            _build_each_value(part, part.grid, seed)
    first, *others = demands.one_at_a_time(learner.recipe(), tried)
    model = _build_estimator(first, seed)
    for other in others:
        try:
            demands.check_alone(build.estimator(other, seed))
        except ArgumentError as error:
            raise UserError(str(error)) from None
        except Exception:  # The search skips a setting that fails, and lists it.
            continue
    return model


def _build_estimator(wanted: Recipe, seed: int) -> Any:
    try:
        make = build.factory(wanted.estimator)
    except SyntaxError as error:
        raise UserError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot import `{wanted.estimator}`: {describe(error)}") from None
    try:
        model = build.estimator(wanted, seed)
        demands.check_alone(model)
    except ArgumentError as error:
        raise UserError(str(error)) from None
    except (Exception, SystemExit) as error:
        known = parameters(make)
        unknown = [key for key in wanted.params if key not in known and f"argument '{key}'" in str(error)]
        if unknown:
            raise UserError(
                f"`{wanted.estimator}` has no argument `{unknown[0]}`. {suggest(unknown[0], known)}"
            ) from None
        raise UserError(f"cannot create `{wanted.estimator}`: {describe(error)}") from None
    if not (_may_have(model, "fit") and _may_have(model, "predict")):
        raise UserError(f"`{wanted.estimator}` is no classifier: it needs `fit` and `predict`.")
    return model


def _may_have(model: Any, name: str) -> bool:
    """Look at the class too, since some meta-estimators show a method only once they are fitted."""
    return hasattr(model, name) or hasattr(type(model), name)
