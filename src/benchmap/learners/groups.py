"""Handing the rows' groups to whatever asks for them, at any depth of an estimator."""

from contextlib import ExitStack
from typing import Any

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

from benchmap.learners.arguments import Argument, ArgumentError, arguments, is_a, is_known, parameters


def fit_with_groups(
    model: Any, features: Any, labels: np.ndarray, groups: np.ndarray | None, **more: Any
) -> None:
    """`model.fit`. If it cannot do without groups and there are none, each row is a group."""
    askers = _askers(model)
    if groups is None and any(_insists(asker.value) for asker in askers):
        groups = np.arange(len(labels))
    with ExitStack() as restore:
        if groups is not None:
            more |= _hand_over(model, askers, groups, (features, labels), restore)
        model.fit(features, labels, **more)


def takes_groups(model: Any) -> bool:
    return bool(_askers(model))


def needs_groups(model: Any) -> str | None:
    """The name of a part that cannot do without groups. It is an error if they cannot reach it."""
    askers = _askers(model)
    insisting = [asker for asker in askers if _insists(asker.value)]
    with sklearn.config_context(enable_metadata_routing=True):
        _request(askers)
        for asker in insisting:
            if (blocker := _blocker(asker)) is not None:
                raise ArgumentError(
                    f"{type(asker.value).__name__} needs groups, but {type(blocker).__name__} cannot pass "
                    "them on to it. Move it outside, or use a combiner with `members`."
                )
    return type(insisting[0].value).__name__ if insisting else None


def _hand_over(
    model: Any, askers: list[Argument], groups: np.ndarray, rows: tuple[Any, Any], restore: ExitStack
) -> dict[str, Any]:
    """The arguments for `fit`. Metadata routing changes what some estimators do, so it is the last resort."""
    left = []
    for asker in askers:
        if any(map(_takes_over, asker.owners)):
            continue
        if _sees_all_rows(asker) and _is_splitter(asker.value):
            restore.callback(setattr, asker.owner, asker.name, asker.value)
            setattr(asker.owner, asker.name, list(asker.value.split(*rows, groups)))
        else:
            left.append(asker)
    if _takes_over(model):
        return {"groups": groups} if askers else {}
    is_routing = sklearn.get_config()["enable_metadata_routing"]
    if not is_routing and all(_sees_all_rows(each) and _groups_parameter(each.value) for each in left):
        return {_step_prefix(asker) + "groups": groups for asker in left}
    with sklearn.config_context(enable_metadata_routing=True):
        _request(left)
        if any(_blocker(asker) is not None for asker in left) or not _consumes(model):
            return {}
    restore.enter_context(sklearn.config_context(enable_metadata_routing=True))
    return {"groups": groups}


def _askers(model: Any) -> list[Argument]:
    """Without those inside a user's class that takes no groups, which may well make its own."""
    found = [each for each in arguments(model) if _asks(each.value)]
    found = [each for each in found if all(map(_passes_on, each.owners))]
    wrappers = {
        id(owner): Argument("", owner, each.owners[:depth])
        for each in found
        for depth, owner in enumerate(each.owners)
        if _takes_over(owner) and not _groups_parameter(owner)
    }
    return [*wrappers.values(), *found]


def _asks(part: Any) -> bool:
    if _is_splitter(part):
        return not is_known(part) or _insists(part)
    if "_metadata_request" in getattr(part, "__dict__", {}):
        return _consumes(part) or _consumes(part, "score") or _request_of(part) is None
    return _groups_parameter(part) is not None


def _insists(part: Any) -> bool:
    if _is_splitter(part):
        return is_a(part, "GroupsConsumerMixin")
    parameter = _groups_parameter(part)
    return parameter is not None and parameter.default is parameter.empty


def _is_splitter(part: Any) -> bool:
    return hasattr(type(part), "split") and hasattr(type(part), "get_n_splits")


def _groups_parameter(part: Any) -> Any:
    return parameters(part.fit).get("groups") if hasattr(type(part), "fit") else None


def _is_router(part: Any) -> bool:
    """A user's subclass of a pipeline or a search is one too."""
    try:
        return is_known(part) or isinstance(get_routing_for_object(part), MetadataRouter)
    except NotImplementedError:
        return True


def _takes_over(part: Any) -> bool:
    """Whether its own `fit` takes the groups, and so sees to its parts."""
    if _groups_parameter(part):
        return True
    if _is_router(part) or not hasattr(type(part), "fit"):
        return False
    return any(each.kind == each.VAR_KEYWORD for each in parameters(part.fit).values())


def _passes_on(owner: Any) -> bool:
    return _is_router(owner) or _takes_over(owner)


def _sees_all_rows(asker: Argument) -> bool:
    """Whether only pipelines lie above it, or above the estimator whose `cv` it is."""
    if not _is_splitter(asker.value):
        return all(type(owner) is Pipeline for owner in asker.owners)
    is_own = getattr(asker.owner, asker.name, None) is asker.value
    return is_own and all(type(owner) is Pipeline for owner in asker.owners[:-1])


def _step_prefix(asker: Argument) -> str:
    chain = [*asker.owners, asker.value]
    return "".join(
        next(f"{name}__" for name, step in pipeline.steps if step is inner)
        for pipeline, inner in zip(asker.owners, chain[1:], strict=True)
    )


def _request_of(part: Any) -> Any:
    """True, False or an alias; None if `fit` takes groups and nobody has said whether it wants them."""
    return getattr(getattr(get_routing_for_object(part), "fit", None), "requests", {}).get("groups", False)


def _request(askers: list[Argument]) -> None:
    for part in (asker.value for asker in askers):
        if hasattr(part, "set_fit_request") and _request_of(part) is None:
            part.set_fit_request(groups=True)


def _consumes(part: Any, method: str = "fit") -> bool:
    try:
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    except NotImplementedError:
        return False


def _blocker(asker: Argument) -> Any:
    if _sees_all_rows(asker):
        return None
    for owner in asker.owners:
        if _takes_over(owner):
            return None
        resamples = any(hasattr(step, "fit_resample") for _, step in getattr(owner, "steps", []))
        # scikit-learn's stacking hands the groups to its final estimator too, which refuses them.
        if resamples or is_a(owner, "StackingClassifier") or not _consumes(owner):
            return owner
    return None
