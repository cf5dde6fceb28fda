import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from benchmap.complexity import linearity, measure
from benchmap.complexity.projection import Projection
from benchmap.complexity.survey import Survey, survey
from benchmap.config.schema import MEASURES
from benchmap.datasets import store
from benchmap.errors import UserError

TABLE = pd.DataFrame(
    np.random.default_rng(0).random((12, 4)) * [1, 0.5, 0.2, 0.1], columns=["F1", "N1", "T2", "C1"]
)


def test_the_stage_saves_what_measure_gives_with_any_number_of_workers(study):
    index = study.collect(datasets={"bundled": ["hepatitis", "iris", "zoo"]}).index
    one, two = (survey(index, study.results, MEASURES, workers) for workers in (1, 2))
    assert one.measures.equals(two.measures) and one.notes.equals(two.notes)
    direct = measure(*store.load(study.results / index["file"][0]))
    assert one.measures.iloc[0, 1:].tolist() == pytest.approx(direct.tolist())
    assert (
        dict(one.notes.query("dataset == 'hepatitis'")[["measure", "note"]].to_numpy())
        == direct.attrs["notes"]
    )


def test_a_note_that_joins_remarks_is_a_subsample_if_any_of_them_is(study, monkeypatch):
    index = study.collect(datasets={"bundled": "hepatitis"}).index
    monkeypatch.setattr(linearity, "MOST_ROWS", 100)
    notes = survey(index, study.results, ["F1", "L2"]).notes
    assert notes["kind"].tolist() == ["missing_values", "subsample"]
    assert notes["note"].str.startswith("missing values").all()


def test_correlations_are_spearmans_over_the_datasets_that_have_both():
    table = TABLE.round(1).assign(dataset="d", C1=0.0)
    table.loc[0, "N1"] = np.nan
    found = Survey(table, pd.DataFrame()).correlations.set_index(["a", "b"])
    assert found.loc["F1", "N1"].tolist() == pytest.approx(
        [spearmanr(table["F1"][1:], table["N1"][1:])[0], 11]
    )
    assert len(found) == 6 and np.isnan(found.loc[("F1", "C1"), "spearman"])


def test_the_projection_is_a_pca_stretched_over_the_middle_of_the_grid():
    plane, pca = Projection.of(TABLE), PCA(2).fit(TABLE)
    scores = pca.transform(TABLE)
    expected = 0.15 + 0.7 * (scores - scores.min(axis=0)) / np.ptp(scores, axis=0)
    assert plane(TABLE.to_numpy()) == pytest.approx(expected)
    assert plane.explained == pytest.approx(pca.explained_variance_ratio_)

    first = plane.table().query("axis == 'PC1'").set_index("measure")
    by_hand = first["offset"].iloc[0] + (first["weight"] * (TABLE.iloc[3] - first["centre"])).sum()
    assert by_hand == pytest.approx(expected[3, 0])


@pytest.mark.parametrize("table", [TABLE[:0], TABLE[:2], TABLE[["F1"]], TABLE.iloc[[0, 0, 1, 1]]])
def test_a_projection_needs_a_plane(table):
    with pytest.raises(UserError, match="three real datasets"):
        Projection.of(table)
