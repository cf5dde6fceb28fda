"""What the study says of Occam's razor."""

from collections.abc import Iterator

import pandas as pd

from benchmap.errors import counted
from benchmap.report.prose import bullet
from benchmap.select.disclosure import p_value

_VERDICTS = {"smaller": "Yes", "larger": "No, the larger did", "undecided": "No significant difference"}


def razor(families: pd.DataFrame) -> Iterator[str]:
    yield "At equal training error, did the smaller model generalise better?"
    for row in families.itertuples():
        name = " + ".join(path.rpartition(".")[2] for path in row.family.split(" + "))
        yield bullet(
            f"{name}: {_VERDICTS[row.verdict]} (p = {p_value(row.p_adjusted)}). The smaller one's test error "
            f"was {abs(row.gain):.2g} {'lower' if row.gain >= 0 else 'higher'}, over "
            f"{counted(row.pairs, 'pair')} on {counted(row.datasets, 'dataset')}."
        )
