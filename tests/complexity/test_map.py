import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from benchmap.complexity import linearity, measure
from benchmap.complexity.projection import Projection
from benchmap.complexity.survey import Survey, survey
from benchmap.datasets import store
from benchmap.datasets.sampling import stratified_rows
from benchmap.errors import UserError

TABLE = pd.DataFrame(
    np.random.default_rng(0).random((12, 4)) * [1, 0.5, 0.2, 0.1], columns=["F1", "N1", "T2", "C1"]
)


def test_the_stage_saves_what_measure_gives_with_any_number_of_workers(study):
    index = study.collect(datasets={"bundled": ["hepatitis", "iris", "zoo"]}).index
    settings = study.settings["complexity"]
    one = survey(index, settings)
    two = survey(index, settings.model_copy(update={"cache": study.folder / "other"}), workers=2)
    assert one.measures.equals(two.measures) and one.notes.equals(two.notes)
    direct = measure(*store.load(study.results / index["file"][0]))
    assert one.measures.iloc[0, 1:].tolist() == pytest.approx(direct.tolist())
    assert (
        dict(one.notes.query("dataset == 'hepatitis'")[["measure", "note"]].to_numpy())
        == direct.attrs["notes"]
    )


def test_a_note_that_joins_remarks_is_a_subsample_if_any_of_them_is(study, monkeypatch):
    index = study.collect(datasets={"bundled": "hepatitis"}, complexity={"measures": ["F1", "L2"]}).index
    monkeypatch.setattr(linearity, "MOST_ROWS", 100)
    notes = survey(index, study.settings["complexity"]).notes
    assert notes["kind"].tolist() == ["missing_values", "subsample"]
    assert notes["note"].str.startswith("missing values").all()


def surveyed(study, bundled, **complexity):
    """The stage's result, and how many datasets it measured."""
    index, steps = study.collect(datasets={"bundled": bundled}, complexity=complexity).index, []
    return survey(index, study.settings["complexity"], on_progress=lambda *step: steps.append(step)), steps[
        0
    ][1]


def test_only_what_the_cache_lacks_is_measured(study):
    first, count = surveyed(study, ["hepatitis", "iris"])
    again, none = surveyed(study, ["hepatitis", "iris"])
    assert (
        (count, none) == (2, 0) and again.measures.equals(first.measures) and again.notes.equals(first.notes)
    )
    more, count = surveyed(study, ["hepatitis", "iris", "zoo"])
    assert count == 1 and more.measures[:2].equals(first.measures)

    damaged = next((study.folder / ".cache/measures").rglob("*.json"))
    damaged.write_text(damaged.read_text().replace("0.", "1.", 1))
    mended, count = surveyed(study, ["hepatitis", "iris", "zoo"])
    assert count == 1 and mended.measures.equals(more.measures)


def test_max_rows_measures_a_sample_but_counts_all_rows_in_the_shape(study):
    whole, _ = surveyed(study, ["iris", "zoo"])
    cut, count = surveyed(study, ["iris", "zoo"], max_rows=120)
    assert count == 1 and cut.measures.iloc[1].equals(whole.measures.iloc[1])
    assert set(cut.notes.query("dataset == 'iris'")["kind"]) == {"subsample"}

    features, labels = store.load(next(study.results.rglob("iris*.parquet")))
    kept = stratified_rows(labels, 120, seed=0)
    sample = measure(features.iloc[kept], labels.iloc[kept])
    assert cut.measures.loc[0, ["F1", "N1", "N2"]].tolist() == pytest.approx(
        sample[["F1", "N1", "N2"]].tolist()
    )
    assert cut.measures.loc[0, "T2"] == whole.measures.loc[0, "T2"] == pytest.approx(4 / 150)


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
