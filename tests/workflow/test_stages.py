"""A results table, sampled rivals and the optional stages, through the real command."""

import pandas as pd
import pytest

TABLE = "Data set,=1+1,007\nIris,95.0 ± 1.2,93\nwine,97,-\nglass,70,65\nMean,87.3,79\n"


@pytest.mark.slow
def test_a_learner_meets_a_table_and_sampled_rivals_and_gets_its_world(study):
    study.write("t.csv", TABLE)
    study.configure(
        datasets={"bundled": ["iris", "wine", "haberman"]},
        learners=["lda", "majority", "edited_knn", {"name": "any", "estimator": "cart", "sample": 3}],
        evaluate={"folds": 3, "repeats": 1},
        scores="t.csv",
        select={"champion": "lda", "size": 1},
        ordering={"generations": 1, "rivals": ["majority"]},
        online={"orders": 5},
        bounds={"splits": 2},
    )
    study.run()
    text = study.page()
    assert (
        "come from other folds" in text
        and "of 3 sampled rivals" in text
        and "It beats every rival there" in text
    )
    assert set(study.table("compare/ranks.csv")["learner"]) == {
        "lda",
        "majority",
        "edited_knn",
        "=1+1",
        "007",
    }
    assert set(study.table("evaluate/sampled.csv")["learner"]) == {"any#1", "any#2", "any#3"}
    assert study.table("select/sdsm.csv")["guaranteed"].all()
    paired = study.table("compare/by_dataset.csv")
    assert {*paired["a"], *paired["b"]} == {"lda", "majority", "edited_knn"} and set(paired["dataset"]) == {
        "iris",
        "wine",
    }
    assert "not knowing the best learner" in text and set(study.table("online/regret.csv")["learners"]) == {5}
    bounds = study.table("bounds/bounds.csv").query("status == 'ok'")
    assert list(bounds["learner"]) == ["edited_knn"] * 3 and (bounds["gap"] < bounds["bound"]).all()
    assert len(pd.read_parquet(study.results / "ordering/dataset.parquet")) == 200
