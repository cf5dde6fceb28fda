"""What the study says of Occam's razor."""

from collections.abc import Iterator

import pandas as pd

from benchmap.errors import counted
from benchmap.report.prose import bullet
from benchmap.report.views import family_name
from benchmap.rounding import p_is

_VERDICTS = {"smaller": "Yes", "larger": "No, the larger did", "undecided": "No significant difference"}


def razor(families: pd.DataFrame, alpha: float) -> Iterator[str]:
    yield "At equal training error, did the smaller model generalise better?"
    for row in families.itertuples():
        yield bullet(
            f"{family_name(row.family)}: {_VERDICTS[row.verdict]} ({p_is(row.p_adjusted, alpha)}). The "
            f"smaller one's test error was {abs(row.gain):.2g} {'lower' if row.gain >= 0 else 'higher'}, "
            f"over {counted(row.pairs, 'pair')} on {counted(row.datasets, 'dataset')}."
            + f" Left out: {counted(row.failed, 'cell')} that failed."
            * bool(row.failed)
        )
