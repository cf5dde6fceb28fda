"""The columns that describe a dataset, and the conditions that a config can put on them."""

from functools import partial
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator

from benchmap import expressions
from benchmap.config.section import Text

Measure = Literal[
    "F1", "F1v", "F2", "F3", "F4", "L1", "L2", "L3", "N1", "N2", "N3", "N4", "T1", "LSC",
    "Density", "ClsCoef", "Hubs", "T2", "T3", "T4", "C1", "C2",
]  # fmt: skip
MEASURES: tuple[Measure, ...] = get_args(Measure)

_COUNTS = ("rows", "features", "classes", "missing_cells", "categorical", "minority_share", "imbalance")
_INDEX: dict[str, type] = dict.fromkeys(["dataset", "source", "target"], str) | dict.fromkeys(_COUNTS, float)
_MEASURED = _INDEX | dict.fromkeys(MEASURES, float)

OnIndex = Annotated[Text, AfterValidator(partial(expressions.check, kinds=_INDEX))]
OnIndexAndMeasures = Annotated[Text, AfterValidator(partial(expressions.check, kinds=_MEASURED))]
