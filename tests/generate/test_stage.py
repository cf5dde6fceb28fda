"""Worlds through the real commands: from a config to the report, Python and an export."""

import zipfile

import pandas as pd
import pytest
from studies import blobs

import benchmap
from benchmap.generate import World


@pytest.mark.slow
def test_a_world_can_be_drawn_from_and_stays_at_home_if_it_was_fitted_to_a_users_file(study):
    study.write("ward.csv", blobs(rows=80))
    study.configure(
        datasets={"files": ["ward.csv"]},
        generate={"datasets": 1, "rows": 40, "bins": 3, "starts": "files", "classes": [2, 3]},
        learners=["knn", "lda"],
        evaluate={"folds": 2, "repeats": 1, "metric": "mcc"},
    )
    study.run()
    results = benchmap.load(study.results)
    (entry,) = results.table("generate/worlds").itertuples()
    world = results.world(entry.dataset)
    assert world == World.of(entry.parameters) and entry.family == "copula"
    pd.testing.assert_frame_equal(world.sample(40, entry.seed), results.dataset(entry.dataset))
    assert len(world.sample(rows=1000, seed=1)) == 1000
    with pytest.raises(benchmap.UserError, match="no world `ward`"):
        results.world("ward")

    predicted = results.predictions(entry.dataset, "lda")
    error = (predicted["truth"] != predicted["predicted"]).groupby(predicted["fold"]).mean().mean()
    excess = study.table("report/paper/tables/excess.csv").set_index("learner")["excess"]
    assert excess["lda"] == pytest.approx(error - entry.bayes_error)

    for flags in ([], ["--with-data"]):
        study.command("export", "results", "-o", f"study{len(flags)}.zip", *flags)
        names = zipfile.ZipFile(study.folder / f"study{len(flags)}.zip").namelist()
        assert any(name.endswith("generate/worlds.csv") for name in names) == bool(flags)
