"""The tutorial and the how-to pages, followed word for word."""

import pytest

import benchmap
from docs import manual

pytestmark = pytest.mark.slow


def test_the_tutorial_ends_in_a_pdf(tmp_path, needs_latex):
    """.ci/run leaves this out, since .ci/wheel follows the tutorial there."""
    manual.follow_the_tutorial(tmp_path)


def add_my_classifier(follow, study):
    printed = follow()
    ranks = benchmap.load(study.results).ranks.query("pool == 'real'")
    assert set(ranks["learner"]) == {"mine", "knn"} and not ranks["failed"].any()
    assert "Ranking on 3 real datasets" in printed


def tune_fairly(follow, study):
    follow()
    results = benchmap.load(study.results)
    trials = results.table("evaluate/trials").query("status == 'ok'")
    assert trials.groupby("learner")["trial"].nunique().to_dict() == {"knn": 6, "mine": 6}
    assert results.ranks["learner"].nunique() == 6
    assert set(results.table("compare/budget")["trials"]) == set(range(6))


def rerun_a_paper(follow, study):
    follow()
    results = benchmap.load(study.results)
    assert len(results.table("reference/scores")) == 7 * 2 and len(results.table("reference/verdicts")) == 1
    assert results.table("reference/unpaired")["name"].tolist() == ["Letter"]


def audit_a_published_table(follow, study):
    printed = follow()
    given = benchmap.load(study.results).audit.set_index("method").loc["given"]
    assert given["p_naive"] < 0.05 and given["p_selective"] > 0.2
    assert "divided by 100" in printed


def run_on_a_cluster(follow, study):
    study.write("config.yaml", "datasets: {bundled: [iris]}\nlearners: [knn, lda]")
    printed = follow()
    assert "20 cells" in printed and "rule evaluate_shard" in printed
    assert "slurm_account=ACCOUNT" in printed and "slurm_partition=PARTITION" in printed


@pytest.mark.parametrize("page", manual.HOW_TOS, ids=lambda page: page.stem)
def test_a_how_to_gives_what_it_promises(page, study):
    check = globals().get(page.stem.replace("-", "_"))
    assert check, "Write a function here, named after the page, that checks its results."
    check(lambda: manual.Terminal(study.folder).follow(page), study)
