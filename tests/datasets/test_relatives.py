import numpy as np
import pandas as pd
import pytest

from benchmap.notes import Kind


def frame(seed, rows=400, names=("v1", "v2", "v3", "v4", "v5")):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, len(names))).round(3), columns=names).assign(
        y=rng.choice(["p", "q"], rows)
    )


WORDS = ("age", "sex", "weight", "height", "pulse")


@pytest.mark.parametrize(
    ("one", "other", "related"),
    [
        (frame(0), frame(1), False),
        (frame(0), frame(0)[:120], True),
        (frame(0, 5000), frame(0, 5000)[2000:3000], True),
        (frame(0), frame(0).assign(y=frame(1)["y"]), True),
        (frame(0), frame(0).drop(columns=["v1", "v2"]).add_prefix("x"), True),
        (frame(0, names=WORDS), frame(1, names=WORDS), True),
        (frame(0, names=WORDS), frame(1, names=("age", "sex", "income", "town", "job")), False),
        (frame(0), frame(0), False),
    ],
    ids=["apart", "part", "small part", "other target", "fewer columns", "same names", "two names", "copy"],
)
def test_datasets_that_share_rows_or_columns_are_noted(study, one, other, related):
    study.write("one.csv", one)
    study.write("other.csv", other)
    notes = study.collect(datasets={"files": ["one.csv", "other.csv"]}).notes
    assert list(notes.loc[notes["kind"] == Kind.RELATED, "dataset"]) == ["one", "other"] * related
