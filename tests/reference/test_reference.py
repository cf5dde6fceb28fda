import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import ROOT

from benchmap import tables
from benchmap.compare.gather import gather
from benchmap.errors import UserError
from benchmap.reference.stage import pair, read_published
from benchmap.report.render.text import lines
from benchmap.report.sections.reference import Sides
from benchmap.runner.settings import prepare

NO_CELLS = pd.DataFrame(columns=["dataset", "pool", "learner", "metric"])


def table(datasets=12):
    scores = np.random.default_rng(0).normal([0.9, 0.8, 0.8], 0.02, (datasets, 3)).round(3)
    return pd.DataFrame(
        scores, pd.Index([f"set {letter}x" for letter in "abcdefghijkl"], name="dataset"), ["A", "B", "C"]
    )


@pytest.fixture
def rerun(study):
    def paired(published, ours, compare=None, **options):
        study.write("paper.csv", published.reset_index())
        study.write("ours.csv", ours.reset_index())
        study.configure(scores="ours.csv", compare=compare, reference={"path": "paper.csv"} | options)
        settings = prepare(study.config).settings
        cells = gather(NO_CELLS, pd.DataFrame(columns=["dataset", "test_share"]), settings["compare"]).scores
        return pair(read_published(settings["reference"]).published, cells, settings["reference"], [])

    return paired


def outcomes(found):
    return {"".join(sorted([row.a, row.b])): row.outcome for row in found.verdicts.itertuples()}


def in_words(found):
    return " ".join(" ".join(lines(list(Sides(found, 0.05).blocks())[:-1])).split())


@pytest.mark.parametrize("name", ["demsar2006", "garcia2008"])
def test_a_published_table_reproduces_itself_and_is_contradicted_with_two_columns_swapped(
    reference, rerun, name
):
    published = pd.read_csv(reference / f"statistics/published/{name}.csv", index_col=0)
    found = rerun(published, published)
    assert set(found.verdicts["outcome"]) == {"reproduced"} and not found.scores["difference"].any()
    assert found.unpaired.empty and found.verdicts["p_published"].equals(found.verdicts["p_rerun"])
    a, b = found.verdicts.sort_values("p_published").iloc[0][["a", "b"]]
    swapped = rerun(published, published.rename(columns={a: b, b: a})).verdicts.set_index(["a", "b"])
    assert swapped.at[(a, b), "outcome"] == "contradicted"


def test_the_papers_own_friedman_test_weakens_on_the_datasets_at_hand(reference, rerun):
    published = pd.read_csv(reference / "statistics/published/demsar2006.csv", index_col=0)
    at_hand = published.drop(
        ["adult (sample)", "liver disorders", "lung cancer", "lymphography", "primary tumor", "rheum"]
    )
    found = rerun(published, at_hand)
    expected = [
        stats.friedmanchisquare(*each.to_numpy().T).pvalue for each in (published, at_hand, at_hand, at_hand)
    ]
    assert list(found.omnibus["p"]) == pytest.approx(expected)
    assert expected[:2] == pytest.approx([0.012, 0.077], abs=0.001)
    assert "So the missing datasets leave the verdict open" in in_words(found)
    assert "so these datasets cannot confirm that the learners differ" in in_words(found)


def test_each_verdict_is_wilcoxon_holm_three_ways(rerun):
    published, ours = table(), table()[:8] + np.random.default_rng(1).normal(0, 0.01, (8, 3))
    verdicts = rerun(published, ours).verdicts
    for view, scores in {"published": published, "shared": published[:8], "rerun": ours}.items():
        leads = ((scores[row.a] - scores[row.b]).round(10) for row in verdicts.itertuples())
        p = np.array([stats.wilcoxon(each, method=stats.PermutationMethod(np.inf)).pvalue for each in leads])
        holm = np.maximum.accumulate(np.sort(p) * [3, 2, 1]).clip(max=1)[stats.rankdata(p, "ordinal") - 1]
        assert list(verdicts[f"p_{view}"]) == pytest.approx(list(holm))


def test_a_verdict_that_is_lost_says_whether_the_datasets_or_the_scores_did_it(rerun):
    few = rerun(table(), table()[:4])
    assert outcomes(few) == {"AB": "undecided", "AC": "undecided", "BC": "reproduced"}
    assert set(few.verdicts["cause"].dropna()) == {"datasets"} and "on 4 of its 12 datasets" in in_words(few)
    level = rerun(table(), table().assign(A=table()["B"].to_numpy()[::-1]))
    assert outcomes(level) == outcomes(few) and set(level.verdicts["cause"].dropna()) == {"scores"}


def test_the_table_is_tested_as_published_whatever_families_the_study_has(rerun):
    found = rerun(table(), table(), compare={"families": {"most": list(table().index[:9])}})
    assert list(found.omnibus["datasets"]) == [12, 4, 4, 4] and outcomes(found)["AB"] == "undecided"
    assert "on 12 of its 12 datasets" in in_words(found) and "So the families" in in_words(found)


def test_names_pair_by_the_config_or_in_any_case_and_near_ones_are_only_suggested(rerun):
    published = table().rename(
        index={"set ax": "SET AX", "set bx": "set_bx", "set cx": "other"}, columns={"A": "C4.5"}
    )
    found = rerun(published, table(), names={"C4.5": "A"})
    assert found.scores.query("dataset == 'set ax'")["published_learner"].tolist() == ["C4.5", "B", "C"]
    assert found.unpaired.fillna("").to_numpy().tolist() == [
        ["dataset", "published", "other", ""],
        ["dataset", "published", "set_bx", "set bx"],
        ["dataset", "rerun", "set bx", ""],
        ["dataset", "rerun", "set cx", ""],
    ]


def test_a_published_name_that_the_config_gives_to_another_dataset_stays_apart(rerun):
    found = rerun(table(), table().drop("set ax"), names={"set ax": "set bx"})
    row = found.scores.query("dataset == 'set bx' and learner == 'A'").iloc[0]
    assert row["published"] == table().at["set ax", "A"] and list(found.omnibus["datasets"]) == [
        12,
        11,
        11,
        11,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": {"D": "A"}}, r"reference\.names: paper\.csv has no `D`"),
        ({"names": {"A": "Z"}}, r"reference\.names\.A: the study has no `Z`"),
        ({"names": {"A": "C", "B": "C"}}, "two names are paired with `C`"),
        ({"higher_is_better": False}, "lower is better in only one"),
    ],
)
def test_a_pairing_that_cannot_be_right_is_refused(rerun, options, message):
    with pytest.raises(UserError, match=message):
        rerun(table(), table(), **options)


def test_a_table_that_pairs_with_nothing_is_refused_with_the_line_to_write(rerun):
    with pytest.raises(UserError, match=r'shares no learner or no dataset.*`names: \{"A!": A'):
        rerun(table().add_suffix("!"), table())


def test_a_table_of_another_metric_is_refused_and_one_of_errors_is_converted(study):
    def read(heading, scores):
        study.write(
            "paper.csv", pd.DataFrame({"dataset": "iris", "learner": ["knn", "cart"], heading: scores})
        )
        study.configure(datasets={"bundled": "iris"}, learners=["knn"], reference="paper.csv")
        return read_published(prepare(study.config).settings["reference"]).published

    assert list(read("error rate", [0.25, 0.5])["score"]) == [0.5, 0.75]
    with pytest.raises(UserError, match=r"it holds the ROC AUC, .* `reference\.metric`"):
        read("auc", [0.9, 0.8])


@pytest.mark.slow
def test_the_example_is_rerun_exported_and_set_beside_a_later_run(study):
    shutil.copytree(
        ROOT / "examples/rerun",
        study.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("results", ".*"),
    )
    quick = ["--config", "evaluate={folds: 2, repeats: 1}", "complexity={measures: [N1, N2]}"]
    printed = study.command("run", *quick)
    assert "verdicts on pairs of learners" in printed
    assert "is contradicted" in study.page() and "Only in the published table: 2 datasets" in study.page()
    scores, folds = study.table("reference/scores.csv"), study.table("evaluate/scores.csv")
    expected = folds.groupby(["dataset", "learner"])["score"].agg(["mean", "std"])
    np.testing.assert_allclose(scores[["rerun", "sd"]], expected)
    np.testing.assert_allclose(scores["difference"], scores["rerun"] - scores["published"], atol=1e-12)

    study.command("export", "results")
    zipfile.ZipFile(study.folder / "study.zip").extractall(study.folder)
    assert "Verified" in study.command("verify", "study")
    same = study.command("diff", "results", "study")
    assert "3 are reproduced, 0 are undecided" in same and "All 36 shared scores are the same" in same

    study.command(
        "run", "select", *quick, "outdir=later", "seed=1", "learners=[svm_rbf, naive_bayes, majority, cart]"
    )
    printed = study.command("diff", "results", "later", "-o", "changes")
    assert "seed: 0 → 1" in printed and "with cart" in printed and "The subset edm:" in printed
    moved = tables.read(study.folder / "changes/scores.csv")
    np.testing.assert_allclose(moved["published"], scores["rerun"])
    assert "exists" in study.command("diff", "results", "later", "-o", "changes", succeeds=False)
