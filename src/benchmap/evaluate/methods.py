"""From the config's learners to methods that are known to build."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import sklearn

from benchmap import metrics
from benchmap.config.learner import Learner
from benchmap.config.settings import EvaluateSettings
from benchmap.errors import UserError, describe, naming, suggest
from benchmap.evaluate import demands, fit, folds
from benchmap.evaluate.fit import Method
from benchmap.evaluate.isolation import learner_pool
from benchmap.files import checksum
from benchmap.learners import (
    arguments,
    build,
    decisions,
    groups,
    labels,
    preprocessing,
    recipes,
    seeding,
    size,
)
from benchmap.learners.arguments import ArgumentError, parameters
from benchmap.learners.combiners import member
from benchmap.learners.recipes import MemberSpec, Recipe
from benchmap.learners.source import Source, recipe_source
from benchmap.seeds import digest
from benchmap.workers.clock import Clock
from benchmap.workers.worker import WorkerFailure

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn")
_IMPORT_SECONDS = 120
Found = TypeVar("Found")


def methods(settings: EvaluateSettings) -> dict[str, Method]:
    """Users' code is never imported here, where what it sets or starts would reach every worker."""
    learners = [*settings.learners, *settings.sampled]
    if metrics.METRICS[settings.evaluate.metric].needs == "probabilities":
        found = {name: method for name, (method, _) in _tried(settings).items()}
    else:
        found = {learner.name: _method(learner, settings, calibrate=False) for learner in learners}
    for method in found.values():
        if not method.recipe.foreign_code:
            import_learner(method, settings.folder)  # Once, rather than in each worker.
    return found


def sources(settings: EvaluateSettings) -> dict[str, Source]:
    """Each learner's code, as found by importing it. A learner that cannot be built is an error."""
    return {name: source for name, (_, source) in _tried(settings).items()}


def method_of(learner: Learner, settings: EvaluateSettings) -> Method:
    """It imports and builds the learner in this process."""
    build.put_on_path(settings.folder)
    metric = settings.evaluate.metric
    needs = metrics.METRICS[metric].needs
    with naming(f"learner `{learner.name}`"):
        model = _try_all(learner, settings.seed)
        has_scores = _may_have(model, "predict_proba") or _may_have(model, "decision_function")
        if needs != "labels" and not has_scores:
            raise UserError(
                f"{metric} needs `predict_proba` or `decision_function`. Add one, or change the metric."
            )
    only_decides = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
    return _method(learner, settings, calibrate=needs == "probabilities" and only_decides)


def import_learner(method: Method, folder: Path) -> None:
    """A worker does so before its clock starts. If it fails, so does the fit."""
    build.put_on_path(folder)
    with suppress(Exception):
        for path in method.recipe.import_paths():
            build.factory(path)
    for path in method.recipe.paths_in_values():
        with suppress(Exception):
            build.factory(path)


def check(index: pd.DataFrame, settings: EvaluateSettings) -> None:
    """Refuse, before any fit, a learner whose arguments cannot be honoured on one of the datasets."""
    learners = [*settings.learners, *settings.sampled]
    work = partial(demands.check, demands.Datasets(index, settings))
    for learner in learners:
        if not learner.recipe().foreign_code:
            work(learner)
    _in_workers(work, [learner for learner in learners if learner.recipe().foreign_code], settings)


def fingerprints(by_name: dict[str, Method], found: dict[str, Source]) -> dict[str, str]:
    """For each method a hash of it, its learner's code, and the code and libraries that fit it."""
    builders = (arguments, build, groups, labels, recipes, seeding)
    modules = (*builders, decisions, member, preprocessing, size, fit, folds, metrics)
    files = [*(Path(str(module.__file__)) for module in modules), Path(__file__).with_name("cells.py")]
    harness = list(map(checksum, files)), list(map(version, _LIBRARIES))
    return {name: digest(asdict(method), found[name].hash, harness) for name, method in by_name.items()}


def summarise(settings: EvaluateSettings) -> pd.DataFrame:
    """What each learner's name stands for."""
    rows = [
        [
            name,
            method.recipe.estimator,
            json.dumps(method.recipe.params, sort_keys=True),
            json.dumps(method.search, sort_keys=True),
            "standard" if method.preprocess else "none",
            method.calibrate,
            any(name == rival.name for rival in settings.sampled),
            json.dumps(asdict(method.recipe, dict_factory=_as_configured)["members"], sort_keys=True),
        ]
        for name, method in sorted(methods(settings).items())
    ]
    columns = ["learner", "estimator", "params", "search", "preprocess", "calibrated", "sampled", "members"]
    return pd.DataFrame(rows, columns=columns)


def _as_configured(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if name not in ("searched_paths", "metric", "inner_folds")}


def _tried(settings: EvaluateSettings) -> dict[str, tuple[Method, Source]]:
    return _in_workers(partial(_try, settings), [*settings.learners, *settings.sampled], settings)


def _try(settings: EvaluateSettings, learner: Learner) -> tuple[Method, Source]:
    method = method_of(learner, settings)
    # Other text with dots in it has led to no module.
    paths = [path for path in method.recipe.paths_in_values() if path.rpartition(".")[0] in sys.modules]
    values = tuple(MemberSpec(Recipe(path)) for path in paths)
    with naming(f"learner `{learner.name}`"):
        return method, recipe_source(
            replace(method.recipe, members=method.recipe.members + values), settings.folder
        )


def _in_workers(
    work: Callable[[Learner], Found], learners: list[Learner], settings: EvaluateSettings
) -> dict[str, Found]:
    """Importing and building may hang or crash, so a worker does it."""

    def isolation_key(learner: Learner) -> tuple[str, ...]:
        return learner.recipe().foreign_code

    found, seconds = {}, max(settings.evaluate.timeout, _IMPORT_SECONDS)
    patient = settings.evaluate.model_copy(update={"timeout": seconds, "memory": None})
    with learner_pool(partial(_guarded, work, settings), 1, patient, isolation_key) as pool:
        for learner, result in pool.run([sorted(learners, key=isolation_key)]):
            if isinstance(result, WorkerFailure):
                raise UserError(
                    f"learner `{learner.name}`: as it was imported and created, {result.message}."
                )
            if isinstance(result, UserError):
                raise result
            [found[learner.name]] = result
    return {learner.name: found[learner.name] for learner in learners}


def _guarded(
    work: Callable[[Learner], Found], settings: EvaluateSettings, learner: Learner, clock: Clock
) -> list[Found] | UserError:
    """The result is in a list, since a worker's is never None."""
    with clock.running():
        with suppress(SystemExit):  # Building it reports that.
            import_learner(_method(learner, settings, calibrate=False), settings.folder)
        set_on_import = sklearn.get_config()
        try:
            result = [work(learner)]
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
    )


def _try_all(learner: Learner, seed: int) -> Any:
    for part in learner.members:
        with naming(f"member `{part.name}`"):
            _try_all(part, seed)
    first, *others = demands.variants(learner.recipe(), learner.search)
    model = _try_building(first, seed)
    for other in others:
        try:
            demands.check_alone(build.estimator(other, seed))
        except ArgumentError as error:
            raise UserError(str(error)) from None
        except Exception:  # The search skips a setting that fails, and lists it.
            continue
    return model


def _try_building(wanted: Recipe, seed: int) -> Any:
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
    """Some of scikit-learn's meta-estimators show a method only once they are fitted."""
    return hasattr(model, name) or hasattr(type(model), name)
