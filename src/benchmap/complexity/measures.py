"""The 22 measures of Lorena et al. (2019), as the R package ECoL 0.2.0 computes them."""

import math
from collections.abc import Callable, Iterable

import pandas as pd
from numpy.typing import ArrayLike

from benchmap.complexity import features, linearity, neighbourhood, network, shape
from benchmap.complexity.context import Context, Undefined
from benchmap.complexity.examples import Examples
from benchmap.errors import UserError, suggest
from benchmap.notes import Kind, Note
from benchmap.seeds import whole

RANDOM = frozenset({"L3", "N4"})
_OF_CLASS_SIZES = ("C1", "C2")
_FORMULAS: dict[str, Callable[[Context], float]] = {
    "F1": features.f1,
    "F1v": features.f1v,
    "F2": features.f2,
    "F3": features.f3,
    "F4": features.f4,
    "L1": linearity.l1,
    "L2": linearity.l2,
    "L3": linearity.l3,
    "N1": neighbourhood.n1,
    "N2": neighbourhood.n2,
    "N3": neighbourhood.n3,
    "N4": neighbourhood.n4,
    "T1": neighbourhood.t1,
    "LSC": neighbourhood.lsc,
    "Density": network.density,
    "ClsCoef": network.cls_coef,
    "Hubs": network.hubs,
    "T2": shape.t2,
    "T3": shape.t3,
    "T4": shape.t4,
    "C1": lambda context: shape.c1(context.whole_sizes),
    "C2": lambda context: shape.c2(context.whole_sizes),
}


def measure(
    X: pd.DataFrame | ArrayLike, y: ArrayLike, measures: Iterable[str] | str = "all", *, seed: int = 0
) -> pd.Series:
    """Measure the complexity of a labelled dataset by all 22 measures, or those named. Higher is harder.

    Columns of text, booleans or pandas categories are categorical, and gaps are allowed. The order of the
    rows and the names of the classes change nothing. `seed` fixes the points that L3 and N4 interpolate,
    and the subsamples of large data.

    A measure that is undefined is NaN. The result's `attrs["notes"]` maps it to the reason, and maps other
    measures to anything that qualifies them, such as a subsample.

    >>> found = measure([[0], [1], [4], [6]], ["a", "a", "b", "b"])
    >>> found[["N1", "N2", "Hubs"]].round(4).to_dict()
    {'N1': 0.5, 'N2': 0.2857, 'Hubs': nan}
    >>> found.attrs["notes"]
    {'Hubs': 'undefined: the graph joins no two rows that differ'}
    """
    names = known(_FORMULAS if isinstance(measures, str) and measures == "all" else measures)
    values, notes = evaluate(Context(Examples.of(X, y), whole(seed)), names)
    result = pd.Series(values, dtype=float)
    result.attrs["notes"] = {name: note.text for name, note in notes.items()}
    return result


def known(names: Iterable[str] | str) -> list[str]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in _FORMULAS:
            raise UserError(f"There is no measure `{name}`. {suggest(str(name), _FORMULAS)}")
    return names


def evaluate(context: Context, names: Iterable[str]) -> tuple[dict[str, float], dict[str, Note]]:
    """Return the values of the named measures, and one note for each measure that has remarks."""
    values, notes = {}, {}
    for name in names:
        context.remarks.clear()
        try:
            values[name] = _FORMULAS[name](context)
        except Undefined as reason:
            values[name], context.remarks = math.nan, [Note(Kind.UNDEFINED, f"undefined: {reason}")]
        is_qualified = any(note.kind in (Kind.SUBSAMPLE, Kind.UNDEFINED) for note in context.remarks)
        if name not in _OF_CLASS_SIZES and not is_qualified:
            context.remark_on_subsample(context.rows)
        if context.remarks:
            kinds = [note.kind for note in context.remarks]
            # The report warns of subsamples, so that kind wins when a note joins several remarks.
            kind = Kind.SUBSAMPLE if Kind.SUBSAMPLE in kinds else kinds[0]
            notes[name] = Note(kind, "; ".join(dict.fromkeys(note.text for note in context.remarks)))
    return values, notes
