"""How to build a learner, as plain data that can be hashed and sent to a worker."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmap.learners.registry import look_up


@dataclass(frozen=True)
class Recipe:
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    members: tuple["Ingredient", ...] = ()

    def import_paths(self) -> Iterator[str]:
        yield self.estimator
        for member in self.members:
            yield from member.recipe.import_paths()

    @property
    def foreign_code(self) -> tuple[str, ...]:
        """The import paths that lead outside scikit-learn and benchmap, to code that may do anything."""
        return tuple(path for path in self.import_paths() if not path.startswith(("sklearn.", "benchmap.")))

    @property
    def family(self) -> str:
        """Models of one family measure their size in one unit."""
        return " + ".join(look_up(path).import_path for path in self.import_paths())


@dataclass(frozen=True)
class Ingredient:
    """A combiner's member."""

    recipe: Recipe
    preprocess: bool = False
    search: dict[str, list[Any]] = field(default_factory=dict)


def recipe(estimator: str, params: dict[str, Any], members: tuple[Ingredient, ...] = ()) -> Recipe:
    """The import path and all the arguments behind a short name or import path.

    >>> recipe("svm_linear", {"C": 10})
    Recipe(estimator='sklearn.svm.SVC', params={'kernel': 'linear', 'C': 10}, members=())
    """
    known = look_up(estimator)
    return Recipe(known.estimator, known.params | params, members)
