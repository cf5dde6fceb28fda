"""Translating arguments that name classes from the file's labels to the numbers 0 to k - 1."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from benchmap.errors import listing
from benchmap.learners.arguments import Argument, ArgumentError, arguments, is_a, parameters, rewrite
from benchmap.predictions import Target

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_TRUTHS = {"true": 1.0, "false": 0.0}
# YAML reads these as true and false.
_ANSWERS = _TRUTHS | {"yes": 1.0, "no": 0.0, "on": 1.0, "off": 0.0}

# These arguments name classes for certain, so a value that is no label is a mistake.
_WEIGHTS = re.compile(r"(.*_)?class_weights?")
_ONE_CLASS = re.compile(
    r"(?!(.*_)?(n|num|min|max|per|weight|cost|penalty|prior|ratio|share|fraction|factor|threshold)_)"
    r"(.*_)?(pos|neg|positive|negative|minority|majority|rare|target|outlier|default|fallback|reference)"
    r"_(label|class)"
)
# These name classes if their values are labels.
_BY_CLASS = re.compile(
    r"(?!.*(feature|col|transformer|depth|layer|epoch)).*(class|label|weight|cost|prior|threshold).*"
)
_SOME_CLASSES = re.compile(r"(.*_)?(classes|labels|(class|label)_order)")
_MAY_BE_A_CLASS = re.compile(r".*(class|label|positive|negative|minority|majority|target|constant).*")

# In scikit-learn, the estimators inside these see the classes' positions.
_ENCODERS = ("VotingClassifier", "StackingClassifier", "BaggingClassifier", "Combiner")
# The estimators inside these see the two sides of a smaller problem, as 0 and 1.
_BINARISERS = ("OneVsRestClassifier", "OneVsOneClassifier", "OutputCodeClassifier")
_WITH_PRIORS = ("LinearDiscriminantAnalysis", "QuadraticDiscriminantAnalysis", "_BaseNB")


def _as_number(text: str) -> float | None:
    text = text.strip().replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def ranks(names: Sequence[str]) -> np.ndarray:
    """Return each label's rank: by value if all are numbers, or else in the given order.

    >>> ranks(["-1", "-2", "10", "9.5"]).tolist(), ranks(["10", "9", "other"]).tolist()
    ([1, 0, 3, 2], [0, 1, 2])
    """
    values = [_as_number(name) for name in names]
    if None in values:
        return np.arange(len(names))
    return np.argsort(np.argsort(np.array(values), kind="stable"))


class _Numbered(int):
    """A class's number for the learner, marked so that it is not translated again."""


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    """All the labels that an argument may name, in order."""
    seen: tuple[int, ...]
    """For each number that the learner is given, its position in `names`."""
    positive: int | None = None
    """The position in `names` of the class that two-class metrics score."""

    @classmethod
    def of(cls, labels: Iterable[Any], positive: int | None = None) -> Self:
        names = tuple(map(str, labels))
        return cls(names, tuple(range(len(names))), positive)

    @property
    def target(self) -> Target:
        """The classes that the learner is given, as a metric needs them."""
        positive = self.seen.index(self.positive) if self.positive in self.seen else None
        return Target(tuple(self.names[place] for place in self.seen), positive)

    def among(self, numbers: Iterable[int]) -> Self:
        """Return the classes of a learner that is given only these, numbered from 0 again."""
        return type(self)(self.names, tuple(self.seen[number] for number in numbers), self.positive)

    def find(self, label: Any) -> int | None:
        """Return the label's position in `names`. The config may spell it otherwise than the file does.

        >>> Classes.of(["1", "2.50"]).find(2.5), Classes.of(["no", "yes"]).find(True)
        (1, 1)
        """
        if isinstance(label, _Numbered):
            return self.seen[label]
        if not isinstance(label, str | Real | np.bool_):
            return None
        if str(label) in self.names:
            return self.names.index(str(label))
        words = _ANSWERS if isinstance(label, bool) else _TRUTHS
        wanted = _TRUTHS.get(label.lower(), _as_number(label)) if isinstance(label, str) else float(label)
        values = [words.get(name.lower(), _as_number(name)) for name in self.names]
        return values.index(wanted) if wanted is not None and values.count(wanted) == 1 else None

    def has(self, labels: Iterable[Any]) -> bool:
        return all(self.find(label) is not None for label in labels)


def numbered(model: Any, classes: Classes) -> Any:
    """Return the estimator, or a copy in which each argument that names a class has that class's number."""
    if not any(names_classes(argument, classes) for argument in arguments(model)):
        return model
    with suppress(Exception):  # Its parts may be a module's own, which the next fit needs as written.
        model = deepcopy(model)
    return rewrite(model, lambda argument: _translated(argument, classes, int))


def numbered_early(name: str, value: Any, classes: Classes) -> Any:
    """Translate a value for a constructor. `numbered` then leaves it alone wherever it ends up."""
    return _translated(Argument(name, value), classes, _Numbered)


def names_classes(argument: Argument, classes: Classes) -> bool:
    return _form(argument, classes) is not None


def is_placeholder(default: Any, classes: Classes) -> bool:
    """Return whether a default such as `pos_label=1` is no label of this dataset, and so stays as it is."""
    return isinstance(default, int) and abs(default) <= 1 and not classes.has([default])


def _translated(argument: Argument, classes: Classes, number: type[int]) -> Any:
    form = _form(argument, classes)
    return argument.value if form is None else form(_Translation(argument, classes, number))


def _form(argument: Argument, classes: Classes) -> Callable[["_Translation"], Any] | None:
    """Return the method that translates the argument, or None if it names no class."""
    name, value, owner = argument.name, argument.value, argument.owner
    if value is None:
        return None
    if isinstance(value, Classes):
        return lambda _: value.among(classes.seen)
    if isinstance(value, dict):
        is_certain = name == "sampling_strategy" or _WEIGHTS.fullmatch(name)
        is_likely = _BY_CLASS.fullmatch(name) and classes.has(value)
        return _Translation.mapping if value and (is_certain or is_likely) else None
    if isinstance(value, list | tuple | np.ndarray) and getattr(value, "ndim", 1) == 1 and len(value):
        if name in ("priors", "class_prior") and is_a(owner, *_WITH_PRIORS):
            return None if _is_binarised(argument, classes) else _Translation.priors
        if _WEIGHTS.fullmatch(name) and any(isinstance(item, dict) for item in value):
            return _Translation.mappings
        is_likely = (_SOME_CLASSES.fullmatch(name) or _ONE_CLASS.fullmatch(name)) and classes.has(value)
        return _Translation.several if name == "sampling_strategy" or is_likely else None
    if _scorer_of_label_1(argument, classes) is not None:
        return _Translation.scorer
    if not isinstance(value, str | Real | np.bool_) or is_a(owner, "LabelBinarizer"):
        return None
    if name == "constant" and getattr(owner, "strategy", None) == "constant":
        return _Translation.one
    if _ONE_CLASS.fullmatch(name):
        if isinstance(value, bool) and name.count("_") > 1:  # It is a switch, as `boost_minority_class`.
            return None
        default = getattr(parameters(type(owner)).get(name), "default", None)
        is_left = is_placeholder(default, classes) and value == default
        is_meant = argument.is_declared and value not in ("most_frequent", "auto") and not is_left
        return _Translation.one if is_meant or classes.has([value]) else None
    is_word = isinstance(value, str) and _as_number(value) is None and value in classes.names
    is_option = name == "sampling_strategy" or _WEIGHTS.fullmatch(name)
    return _Translation.one if is_word and _MAY_BE_A_CLASS.fullmatch(name) and not is_option else None


def _is_binarised(argument: Argument, classes: Classes) -> bool:
    return len(classes.names) > 2 and any(is_a(owner, *_BINARISERS) for owner in argument.owners[:-1])


def _is_encoded(argument: Argument) -> bool:
    if is_a(argument.owner, "HistGradientBoostingClassifier"):  # It encodes before it weighs the classes.
        return argument.name == "class_weight"
    return any(is_a(owner, *_ENCODERS, *_BINARISERS) for owner in argument.owners[:-1])


def _scorer_of_label_1(argument: Argument, classes: Classes) -> Any:
    """Return a scorer such as `f1`, whose positive class is the label 1, if that label comes first."""
    scorer = argument.value
    is_text = argument.name == "scoring" and isinstance(scorer, str)
    if not (is_text or is_a(scorer, "_Scorer")) or len(classes.names) != 2 or classes.find(1) != 0:
        return None
    if _is_encoded(argument) or is_a(argument.owner, "LogisticRegressionCV", "RidgeClassifierCV"):
        return None
    if is_text:
        scorer = get_scorer(scorer) if scorer in get_scorer_names() else None
    if scorer is None or "pos_label" in scorer._kwargs:
        return None
    default = getattr(parameters(scorer._score_func).get("pos_label"), "default", None)
    return scorer if default == 1 else None


@dataclass(frozen=True)
class _Translation:
    argument: Argument
    classes: Classes
    number: type[int]

    def one(self) -> int:
        [number] = self._numbers([self.argument.value])
        if number is None:
            raise ValueError(f"{self.argument.place} names a class that the training rows lack")
        return number

    def several(self) -> Any:
        value = self.argument.value
        numbers = [number for number in self._numbers(list(value)) if number is not None]
        return np.array(numbers) if isinstance(value, np.ndarray) else type(value)(numbers)

    def mapping(self, given: Any = None) -> dict[int, Any]:
        given, count = given or self.argument.value, len(self.classes.names)
        are_weights = _WEIGHTS.fullmatch(self.argument.name) and not _is_binarised(
            self.argument, self.classes
        )
        # As in scikit-learn, weights that cover every class may name others too.
        if are_weights and set(map(self.classes.find, given)) >= set(range(count)):
            given = {label: weight for label, weight in given.items() if self.classes.has([label])}
        pairs = zip(self._numbers(list(given)), given.values(), strict=True)
        found = {number: value for number, value in pairs if number is not None}
        if are_weights:
            return {self.number(number): found.get(number, 1) for number in range(len(self.classes.seen))}
        return found

    def mappings(self) -> list[Any]:
        return [
            self.mapping(each) if each and isinstance(each, dict) else each for each in self.argument.value
        ]

    def priors(self) -> Any:
        priors, names = self.argument.value, self.classes.names
        if len(priors) != len(names):
            raise ArgumentError(
                f"{self.argument.place} has {len(priors)} values for {len(names)} classes. "
                f"Give one for each of {listing(names)}, in that order."
            )
        kept = np.asarray(priors, float)[list(self.classes.seen)]
        return priors if len(kept) == len(priors) else kept / kept.sum()

    def scorer(self) -> Any:
        scorer = copy(_scorer_of_label_1(self.argument, self.classes))
        scorer._kwargs = scorer._kwargs | {"pos_label": 0}
        return scorer

    def _numbers(self, labels: list[Any]) -> list[int | None]:
        """Return each label's number, or None for a class that the training rows lack."""
        classes, place = self.classes, self.argument.place
        if _is_binarised(self.argument, classes):
            classes = Classes.of([0, 1])
            if not classes.has(labels):
                raise ArgumentError(
                    f"{place} names classes, but its estimator sees only the two sides of each smaller "
                    "problem. Write 0 and 1 for those, or use an estimator that takes all classes at once."
                )
        elif _is_encoded(self.argument) and not classes.has(labels):
            by_position = Classes(Classes.of(range(len(classes.names))).names, classes.seen)
            classes = by_position if by_position.has(labels) else classes
        if unknown := [label for label in labels if classes.find(label) is None]:
            raise ArgumentError(
                f"{place} names the class `{unknown[0]}`, which this dataset does not have. "
                f"Write its labels: {listing(classes.names)}."
            )
        numbers = {position: self.number(number) for number, position in enumerate(classes.seen)}
        return [numbers.get(position) for position in map(classes.find, labels) if position is not None]
