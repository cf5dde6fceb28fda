"""Passing the rows' groups to each consumer, a part of an estimator that takes them, at any depth."""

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
    """Fit the model. If it requires groups and there are none, each row is a group."""
    consumers = _consumers(model)
    if groups is None and any(_requires_groups(consumer.value) for consumer in consumers):
        groups = np.arange(len(labels))
    with ExitStack() as restore:
        if groups is not None:
            more |= _route(model, consumers, groups, (features, labels), restore)
        model.fit(features, labels, **more)


def takes_groups(model: Any) -> bool:
    return bool(_consumers(model))


def needs_groups(model: Any) -> str | None:
    """Return the name of a part that requires groups. It is an error if they cannot reach it."""
    consumers = _consumers(model)
    requiring = [consumer for consumer in consumers if _requires_groups(consumer.value)]
    with sklearn.config_context(enable_metadata_routing=True):
        _request(consumers)
        for consumer in requiring:
            if (blocker := _blocker(consumer)) is not None:
                raise ArgumentError(
                    f"{type(consumer.value).__name__} needs groups, but {type(blocker).__name__} cannot pass "
                    "them on to it. Move it outside, or use a combiner with `members`."
                )
    return type(requiring[0].value).__name__ if requiring else None


def _route(
    model: Any, consumers: list[Argument], groups: np.ndarray, rows: tuple[Any, Any], restore: ExitStack
) -> dict[str, Any]:
    """Return the arguments for `fit`. Metadata routing changes some estimators, so it is the last resort."""
    left = []
    for consumer in consumers:
        if any(map(_handles_groups, consumer.owners)):
            continue
        if _sees_all_rows(consumer) and _is_splitter(consumer.value):
            restore.callback(setattr, consumer.owner, consumer.name, consumer.value)
            setattr(consumer.owner, consumer.name, list(consumer.value.split(*rows, groups)))
        else:
            left.append(consumer)
    if _handles_groups(model):
        return {"groups": groups} if consumers else {}
    is_routing = sklearn.get_config()["enable_metadata_routing"]
    if not is_routing and all(_sees_all_rows(each) and _groups_parameter(each.value) for each in left):
        return {_step_prefix(consumer) + "groups": groups for consumer in left}
    with sklearn.config_context(enable_metadata_routing=True):
        _request(left)
        if any(_blocker(consumer) is not None for consumer in left) or not _consumes(model):
            return {}
    restore.enter_context(sklearn.config_context(enable_metadata_routing=True))
    return {"groups": groups}


def _consumers(model: Any) -> list[Argument]:
    """Return the consumers, but none inside a user's class that takes no groups and may make its own."""
    found = [each for each in arguments(model) if _wants_groups(each.value)]
    found = [each for each in found if all(map(_passes_on, each.owners))]
    wrappers = {
        id(owner): Argument("", owner, each.owners[:depth])
        for each in found
        for depth, owner in enumerate(each.owners)
        if _handles_groups(owner) and not _groups_parameter(owner)
    }
    return [*wrappers.values(), *found]


def _wants_groups(part: Any) -> bool:
    if _is_splitter(part):
        return not is_known(part) or _requires_groups(part)
    if "_metadata_request" in getattr(part, "__dict__", {}):
        return _consumes(part) or _consumes(part, "score") or _request_of(part) is None
    return _groups_parameter(part) is not None


def _requires_groups(part: Any) -> bool:
    if _is_splitter(part):
        return is_a(part, "GroupsConsumerMixin")
    parameter = _groups_parameter(part)
    return parameter is not None and parameter.default is parameter.empty


def _is_splitter(part: Any) -> bool:
    return hasattr(type(part), "split") and hasattr(type(part), "get_n_splits")


def _groups_parameter(part: Any) -> Any:
    return parameters(part.fit).get("groups") if hasattr(type(part), "fit") else None


def _is_router(part: Any) -> bool:
    """Return whether the part can route metadata, as a user's subclass of a pipeline or a search can."""
    try:
        return is_known(part) or isinstance(get_routing_for_object(part), MetadataRouter)
    except NotImplementedError:
        return True


def _handles_groups(part: Any) -> bool:
    """Return whether the part's own `fit` takes the groups, and so passes them to its parts."""
    if _groups_parameter(part):
        return True
    if _is_router(part) or not hasattr(type(part), "fit"):
        return False
    return any(each.kind == each.VAR_KEYWORD for each in parameters(part.fit).values())


def _passes_on(owner: Any) -> bool:
    return _is_router(owner) or _handles_groups(owner)


def _sees_all_rows(consumer: Argument) -> bool:
    """Return whether only pipelines lie above the consumer, or above the estimator whose `cv` it is."""
    if not _is_splitter(consumer.value):
        return all(type(owner) is Pipeline for owner in consumer.owners)
    is_own = getattr(consumer.owner, consumer.name, None) is consumer.value
    return is_own and all(type(owner) is Pipeline for owner in consumer.owners[:-1])


def _step_prefix(consumer: Argument) -> str:
    chain = [*consumer.owners, consumer.value]
    return "".join(
        next(f"{name}__" for name, step in pipeline.steps if step is inner)
        for pipeline, inner in zip(consumer.owners, chain[1:], strict=True)
    )


def _request_of(part: Any) -> Any:
    """Return True, False or an alias, or None if `fit` takes groups and no request is set."""
    return getattr(getattr(get_routing_for_object(part), "fit", None), "requests", {}).get("groups", False)


def _request(consumers: list[Argument]) -> None:
    for part in (consumer.value for consumer in consumers):
        if hasattr(part, "set_fit_request") and _request_of(part) is None:
            part.set_fit_request(groups=True)


def _consumes(part: Any, method: str = "fit") -> bool:
    try:
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    except NotImplementedError:
        return False


def _blocker(consumer: Argument) -> Any:
    if _sees_all_rows(consumer):
        return None
    for owner in consumer.owners:
        if _handles_groups(owner):
            return None
        resamples = any(hasattr(step, "fit_resample") for _, step in getattr(owner, "steps", []))
        # scikit-learn's stacking hands the groups to its final estimator too, which refuses them.
        if resamples or is_a(owner, "StackingClassifier") or not _consumes(owner):
            return owner
    return None
