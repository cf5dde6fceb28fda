"""An author's habits, through the real command."""

import shutil
import zipfile

import pytest
from scipy import stats
from studies import blobs

from benchmap.ledger import file

pytestmark = pytest.mark.slow
MODEL = """
    from sklearn.neighbors import KNeighborsClassifier

    def Mine():
        return KNeighborsClassifier({})
"""
NAMES = [f"set{letter}" for letter in "abcdefghij"]


def configure(study, names=NAMES, champion="mine", select=None, **more):
    study.configure(
        datasets={"files": [f"{name}.csv" for name in names]},
        learners=[{"name": champion, "estimator": "model.Mine"}, "cart"],
        evaluate={"folds": 2, "repeats": 1},
        complexity={"measures": ["N1", "N2"]},
        select={"champion": champion, "size": 3} | (select or {}),
        **more,
    )


@pytest.fixture
def study(study):
    for seed, name in enumerate(NAMES):
        study.write(f"{name}.csv", blobs(80, seed=seed))
    study.write("model.py", MODEL.format(1))
    study.ledger = study.folder / "study.ledger.csv"
    return study


def audit(study):
    return study.table("select/audit.csv").iloc[0]


def test_edits_a_deletion_and_a_new_seed_all_reach_the_audit_and_the_seal_holds(study):
    options = {"select": {"holdout": 3}}
    configure(study, **options)
    study.run("evaluate")
    sealed = set(study.table("ledger/sealed.csv")["dataset"])
    assert len(sealed) == 3 and not sealed & set(study.table("evaluate/scores.csv")["dataset"])
    assert "is sealed" in study.command("debug", min(sealed), "mine", study.config, succeeds=False)
    for neighbours, target in [
        (3, "results/evaluate/scores.csv"),
        (5, "compare"),
        (9, "evaluate"),
        ("n_neighbors=9", "evaluate"),
    ]:
        study.write("model.py", MODEL.format(neighbours))
        study.run(target)
    gone = min(set(NAMES) - sealed)
    configure(study, [name for name in NAMES if name != gone], "renamed", seed=7, **options)
    printed = " ".join(study.run())

    found = audit(study)
    assert (found["variants"], found["datasets_seen"], found["pool_datasets"], found["openings"]) == (
        4,
        7,
        6,
        0,
    )
    assert set(study.table("select/holdout.csv")["dataset"]) == sealed
    assert found["p_claim"] == max(found["p_ledger"], found["p_full_pool"])
    said = "the 4th variant tried; 1 dataset was removed after being scored"
    paper = (study.results / "report/paper/verdict.tex").read_text()
    for text in (found["disclosure"], printed, (study.results / "report/index.html").read_text(), paper):
        assert said in " ".join(text.split())
    before = study.ledger.read_bytes()
    assert any("Nothing to be done" in line for line in study.run()) and study.ledger.read_bytes() == before

    assert "Opened: 3 datasets" in study.command("unseal", study.config)
    study.run("select")
    means = study.table("evaluate/scores.csv").pivot_table("score", "dataset", "learner").loc[sorted(sealed)]
    expected = stats.wilcoxon((means["renamed"] - means["cart"]).round(10), alternative="greater").pvalue
    assert (audit(study)["openings"], audit(study)["p_holdout"]) == (1, pytest.approx(expected))
    study.write("model.py", MODEL.format(15))
    study.run("select")
    assert "allowing for 2 openings" in audit(study)["disclosure"]


def test_sweeps_count_and_the_ledger_travels_and_is_verified(study):
    options = {"sweeps": {"scaled": {"learners.mine.preprocess": ["standard", "none"]}}}
    options |= {"compare": {"families": {"two": NAMES[:2]}}, "select": {"ledger": "looks.csv"}}
    configure(study, NAMES[:6], **options)
    study.run()
    ledger = study.folder / "looks.csv"
    assert (audit(study)["variants"], audit(study)["datasets_seen"]) == (2, 5)
    study.command("export", study.config, "--with-data")
    zipfile.ZipFile(study.folder / "study.zip").extractall(study.folder)
    exported = study.folder / "study/config.ledger.csv"
    assert set(map(str, file.read(exported))) == set(map(str, file.read(ledger)))
    before = exported.read_bytes()
    assert "Verified" in study.command("verify", "study") and exported.read_bytes() == before

    # A colleague's look arrives by a merge.
    other = file.read(ledger)[0]
    datasets = {name: each.model_copy(update={"scores": [0.1, 0.2]}) for name, each in other.datasets.items()}
    file.append(ledger, lambda _: [other.model_copy(update={"variant": "theirs", "datasets": datasets})])
    assert "1 line that the audit did not test" in study.command("export", study.config, succeeds=False)
    study.run("select")
    assert audit(study)["variants"] == 3

    exported.write_bytes(b"".join(before.splitlines(keepends=True)[:-1]))
    shutil.rmtree(study.results)
    assert "lacks 1 line that the audit tested" in study.command("verify", "study", succeeds=False)


def test_nothing_is_generated_from_a_sealed_dataset_and_without_a_ledger_the_audit_says_so(study):
    options = {"generate": {"datasets": 1, "rows": 40, "starts": "files"}, "bounds": {"splits": 2}}
    configure(study, NAMES[:3], select={"holdout": 2}, **options)
    study.run("generate", "bounds")
    (free,) = set(NAMES[:3]) - set(study.table("ledger/sealed.csv")["dataset"])
    assert list(study.table("generate/index.csv")["source"]) == [f"generated from {free}"]
    assert set(study.table("bounds/bounds.csv")["dataset"]) == {free}

    before = study.ledger.read_bytes()
    configure(study, NAMES[:3], select={"holdout": 2, "ledger": False})
    study.run("select")
    assert "The ledger was turned off" in audit(study)["disclosure"] and study.ledger.read_bytes() == before
    assert audit(study)["pool_datasets"] == 3 and audit(study).isna()["p_ledger"]
