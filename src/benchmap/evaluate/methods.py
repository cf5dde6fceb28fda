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
from benchmap.errors import UserError, describe, naming, suggest
from benchmap.evaluate import demands
from benchmap.evaluate.fit import Method
from benchmap.evaluate.isolation import learner_pool
from benchmap.learners import build
from benchmap.learners.arguments import ArgumentError, parameters
from benchmap.learners.recipes import MemberSpec, Recipe
from benchmap.learners.source import Source, recipe_source
from benchmap.workers.clock import Clock
from benchmap.workers.worker import WorkerFailure

_IMPORT_SECONDS = 120
Found = TypeVar("Found")


def methods(settings: EvaluateSettings) -> dict[str, Method]:
    """Return each learner's method, and import the built-ins once so that no forked worker has to."""
    found = described(settings)
    for method in found.values():
        if not method.recipe.foreign_code:
            import_learner(method, settings.folder)
    return found


def described(settings: EvaluateSettings) -> dict[str, Method]:
    """Return each learner's method. The learners are built only if the metric may call for calibration."""
    if metrics.METRICS[settings.evaluate.metric].needs == "probabilities":
        return built(settings)[0]
    return {each.name: _method(each, settings, calibrate=False) for each in _learners(settings)}


def built(settings: EvaluateSettings) -> tuple[dict[str, Method], dict[str, Source]]:
    """Build each learner, and return the methods and the code behind them."""
    found = _for_each(partial(_build, settings), _learners(settings), settings)
    return {name: found[name][0] for name in found}, {name: found[name][1] for name in found}


def method_of(learner: Learner, settings: EvaluateSettings) -> Method:
    """Return the learner's method, after importing and building the learner in this process."""
    build.put_on_path(settings.folder)
    metric = settings.evaluate.metric
    needs = metrics.METRICS[metric].needs
    with naming(f"learner `{learner.name}`"):
        model = _build_variants(learner, settings.seed)
        has_scores = _may_have(model, "predict_proba") or _may_have(model, "decision_function")
        if needs != "labels" and not has_scores:
            raise UserError(
                f"{metric} needs `predict_proba` or `decision_function`. Add one, or change the metric."
            )
    only_decides = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
    return _method(learner, settings, calibrate=needs == "probabilities" and only_decides)


def import_learner(method: Method, folder: Path) -> None:
    """Import a learner's modules before the clock starts. A fault is left for the fit to report."""
    build.put_on_path(folder)
    with suppress(Exception):
        for path in method.recipe.import_paths():
            build.factory(path)
    for path in method.recipe.paths_in_values():
        with suppress(Exception):
            build.factory(path)


def check(index: pd.DataFrame, settings: EvaluateSettings, only: Container[str] | None = None) -> None:
    """Refuse, before any fit, a learner whose arguments cannot be honoured on one of the datasets."""
    learners = [learner for learner in _learners(settings) if only is None or learner.name in only]
    _for_each(partial(demands.check, demands.Datasets(index, settings)), learners, settings)


def summarise(settings: EvaluateSettings, by_name: dict[str, Method] | None = None) -> pd.DataFrame:
    """Return the table of what each learner's name stands for."""
    sampled = {rival.name for rival in settings.sampled}
    rows = [
        [
            name,
            method.recipe.estimator,
            json.dumps(method.recipe.params, sort_keys=True),
            json.dumps(method.search, sort_keys=True),
            "standard" if method.preprocess else "none",
            method.calibrate,
            name in sampled,
            json.dumps(asdict(method.recipe, dict_factory=_as_configured)["members"], sort_keys=True),
        ]
        for name, method in sorted((by_name or described(settings)).items())
    ]
    columns = ["learner", "estimator", "params", "search", "preprocess", "calibrated", "sampled", "members"]
    return pd.DataFrame(rows, columns=columns)


def _as_configured(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    derived = ("searched_paths", "metric", "inner_folds")
    return {name: value for name, value in fields if name not in derived and (name != "dtype" or value)}


def _learners(settings: EvaluateSettings) -> list[Learner]:
    return [*settings.learners, *settings.sampled]


def _build(settings: EvaluateSettings, learner: Learner) -> tuple[Method, Source]:
    method = method_of(learner, settings)
    import_learner(method, settings.folder)
    # An argument names code only if its module was imported. Other text may have dots in it too.
    paths = [path for path in method.recipe.paths_in_values() if path.rpartition(".")[0] in sys.modules]
    values = tuple(MemberSpec(Recipe(path)) for path in paths)
    with naming(f"learner `{learner.name}`"):
        return method, recipe_source(
            replace(method.recipe, members=method.recipe.members + values), settings.folder
        )


def _for_each(
    work: Callable[[Learner], Found], learners: list[Learner], settings: EvaluateSettings
) -> dict[str, Found]:
    """Do work that builds a learner, for each of them, and return the results by name.

    Users' code runs only in a worker: it may hang or crash, and what it set here would reach every cell.
    """

    def isolation_key(learner: Learner) -> tuple[str, ...]:
        return learner.recipe().foreign_code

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
            import_learner(_method(learner, settings, calibrate=False), settings.folder)
        set_on_import = sklearn.get_config()
        try:
            result = work(learner)
        except UserError as error:
            return error
    sklearn.set_config(**set_on_import)  # The module is not imported again for its next learner.
    return result


def _method(learner: Learner, settings: EvaluateSettings, calibrate: bool) -> Method:
    return Method(
        learner.recipe().with_member_searches(settings.evaluate.metric, settings.evaluate.inner_folds),
        preprocess=learner.preprocesses,
        seed=settings.seed,
        calibrate=calibrate,
        search=learner.search,
        metric=settings.evaluate.metric if learner.search else None,
        inner_folds=settings.evaluate.inner_folds if learner.search or calibrate else 0,
        dtype=learner.dtype,
    )


def _build_variants(learner: Learner, seed: int) -> Any:
    """Build the members and each value of the search, and return the estimator of its first setting."""
    for part in learner.members:
        with naming(f"member `{part.name}`"):
            _build_variants(part, seed)
    first, *others = demands.variants(learner.recipe(), learner.search)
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
