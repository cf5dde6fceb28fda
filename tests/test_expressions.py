import itertools
import math

import pandas as pd
import pytest
from studies import blobs

from benchmap import expressions
from benchmap.errors import UserError

KINDS = {"rows": float, "classes": float, "dataset": str}


@pytest.mark.parametrize(
    "text",
    [
        "rows >= 500 and classes == 2",
        "not (rows < 100 or classes > 2)",
        "100 < rows / classes <= 400",
        "rows - 2 * classes != 496 and -rows < -1e2",
        "dataset in ['a', 'c'] or classes not in (2, 3)",
        "dataset != 'b'",
    ],
)
def test_a_condition_means_what_it_does_in_pandas(text):
    frame = pd.DataFrame(itertools.product([50, 500, 900], [2, 3, 5], "abc"), columns=list(KINDS))
    expressions.check(text, KINDS)
    assert [expressions.holds(text, row) for row in frame.to_dict("records")] == list(frame.eval(text))


def test_a_missing_value_meets_no_condition():
    assert not any(expressions.holds(text, {"rows": math.nan}) for text in ("rows != 1", "not rows > 1"))


@pytest.mark.parametrize(
    "text",
    [
        "open('touched', 'w') == 1",
        "rows.real > 1",
        "rows ** 2 > 1",
        "dataset * 9 == 'a'",
        "[x for x in dataset] == 1",
        "rows = 2",
        "rows",
        "rows > 'a'",
        "rows in classes",
        "classes == 2 & rows > 1",
        "dataset == iris",
        "rows > 1" + "0" * 400,
        "(" * 900 + "rows > 1" + ")" * 900,
        "-" * 1900 + "rows > 1",
        "rows > 1 and " * 200 + "rows > 1",
    ],
    ids=lambda text: text[:30],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match=r"[.]$"):
        expressions.check(text, KINDS)


def test_where_keeps_the_datasets_that_meet_it_and_lists_the_others(study):
    study.write("even.csv", blobs(40))
    study.write(
        "skewed.csv", blobs(80, classes=4).replace({"c1": "c0", "c2": "c0"}).assign(kind=[*"pq"] * 40)
    )
    files = {"path": "*.csv", "target": "label"}
    found = study.collect(datasets={"files": files, "where": "imbalance > 2 and classes == 2"})
    columns = ["dataset", "categorical", "minority_share", "imbalance", "positive_code"]
    assert found.index[columns].to_numpy().tolist() == [["skewed", 1, 0.25, 3, 1]]
    assert found.missing[["dataset", "kind"]].to_numpy().tolist() == [["even", "filtered"]]
    assert len(list(study.results.glob("datasets/*.parquet"))) == 1
    with pytest.raises(UserError, match="no dataset meets `rows > 99`"):
        study.collect(datasets={"files": files, "where": "rows > 99"})
