import json
import shutil

import pandas as pd
import pytest
from recording import check
from studies import blobs

from benchmap.errors import UserError
from benchmap.reruns import manifest
from benchmap.reruns.differences import difference
from benchmap.reruns.export import export
from benchmap.reruns.verify import verify
from benchmap.runner.settings import loaded_by


def failed(verdict):
    assert not verdict.passed
    return verdict.text()


def without_rerun(folder):
    return failed(verify(folder, loaded_by, lambda *_: pytest.fail("it was rerun")))


def edit_manifest(study, change):
    path = study.results / "manifest.json"
    given = json.loads(path.read_text())
    change(given)
    path.write_text(json.dumps(given))


def test_results_verify_when_moved_alone_or_with_the_study(author, tmp_path):
    author.finish()
    shutil.copytree(author.results, tmp_path / "alone", ignore=shutil.ignore_patterns("*.parquet"))
    assert check(tmp_path / "alone").passed
    shutil.copytree(author.folder, tmp_path / "copy")
    (tmp_path / "copy/data/first.csv").unlink()
    assert "dataset `first` is missing" in without_rerun(tmp_path / "copy/results")


def test_changed_data_is_named_without_a_rerun(author):
    author.write("second.csv", blobs(20, seed=1))
    author.finish(ablations={"more": {"datasets": {"files": ["second.csv"]}}})
    author.write("data/new.csv", blobs(20, seed=2))
    assert "`new` (data/new.csv) was not part of the run" in without_rerun(author.results)
    author.write("second.csv", blobs(20, seed=3))
    assert "dataset `second` changed" in without_rerun(author.results)


def test_content_is_checked_where_there_is_no_file(author):
    author.finish(datasets={"bundled": "iris"})
    edit_manifest(author, lambda m: m["data"]["datasets"]["datasets/index.csv"]["iris"].update(sha256="0"))
    assert "dataset `iris` changed" in without_rerun(author.results)


def test_changed_code_is_the_cause_only_if_it_matters(author):
    author.finish()
    author.write("mine_part.py", "SCORE = 0.75  # the same")
    verdict = check(author.results)
    assert verdict.passed and "mine_part.py" in verdict.text()
    author.write("mine_part.py", "SCORE = 0.5")
    text = failed(check(author.results))
    assert "evaluate/scores.csv: 1 value, at most by 0.25" in text
    assert "datasets: first; learners: Mine; columns: score" in text
    assert "learner `Mine` changed: mine_part.py" in text and "unseeded" not in text


def test_an_unseeded_learner_is_suspected(author):
    author.write("mine_part.py", "import random; SCORE = random.Random().random()")
    assert "Learner `Mine` may be unseeded" in failed(check(author.finish().results))


def test_a_time_out_is_the_cause(author):
    author.finish(spoil=lambda scores: scores.assign(status=["ok", "timeout"]))
    text = failed(check(author.results, tolerance=1))
    assert "1 cell of `Mine` timed out in the run" in text and "unseeded" not in text


def test_another_machine_passes_within_the_tolerance(author):
    author.finish(spoil=lambda scores: scores.assign(score=scores["score"] + 1e-10))
    edit_manifest(author, lambda m: (m["packages"].update(numpy="1.0"), m["platform"].update(system="Other")))
    text = failed(check(author.results, tolerance=1e-11))
    assert "numpy 1.0 →" in text and "system Other →" in text
    assert "1 of them in value" in check(author.results, tolerance=1e-9).text()
    with pytest.raises(UserError, match="tolerance"):
        check(author.results, tolerance=float("nan"))


def test_edited_and_missing_results_fail_whatever_the_tolerance(author):
    scores = author.finish().results / "evaluate/scores.csv"
    scores.write_text(scores.read_text().replace("0.75", "0.76"))
    (author.results / "report/index.html").unlink()
    next(author.results.glob("datasets/*.parquet")).write_bytes(b"other")
    text = failed(check(author.results, tolerance=1))
    assert "evaluate/scores.csv was edited" in text and "index.html is missing" in text
    assert "(dataset `first`) was edited" in text


def test_a_table_cannot_be_struck_from_the_manifest(author):
    edit_manifest(author.finish(), lambda given: given["outputs"].pop("evaluate/scores.csv"))
    assert "evaluate/scores.csv: only the rerun writes it" in failed(check(author.results))


def test_what_only_a_newer_release_writes_is_no_change_but_another_number_is(author):
    def widened(scores):
        return scores.assign(kind="new")

    author.finish()
    assert "its columns differ: kind" in failed(check(author.results, spoil=widened))
    edit_manifest(author, lambda given: given["packages"].update(benchmap="0.1.0"))
    edit_manifest(author, lambda given: given["outputs"].pop("datasets/missing.csv"))
    verdict = check(author.results, spoil=widened)
    assert verdict.passed and "only the rerun has them: datasets/missing.csv" in verdict.text()
    text = failed(check(author.results, spoil=lambda scores: widened(scores).assign(score=0.1)))
    assert "evaluate/scores.csv: 2 values" in text and "ran with benchmap 0.1.0" in text


def test_a_rerun_that_fails_verifies_nothing(author):
    assert "failed: no room" in failed(verify(author.finish().results, loaded_by, lambda *_: "no room"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "has no manifest.json"),
        ("{", "not JSON"),
        ("[]", "is broken"),
        ('{"format": 1}', "broken .config"),
        ('{"format": 2}', "newer benchmap"),
    ],
)
def test_a_bad_manifest_is_one_line(tmp_path, text, message):
    if text:
        (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(UserError, match=message):
        check(tmp_path)


@pytest.mark.parametrize(
    ("ending", "before", "after", "passes"),
    [
        ("csv", "dataset,p\nx,0.5\n", "dataset,p\nx,0.6\n", True),
        ("csv", "dataset,p\nx,0.5\n", "dataset,p\nx,9.6\n", False),
        ("csv", "dataset,p\nx,0.5\n", "dataset,p\nx,\n", False),
        ("csv", "dataset,p\nx,0.5\n", "dataset,p\nx,nan\n", False),
        ("csv", "dataset,p\nx,0.5\n", "dataset,q\nx,0.5\n", False),
        ("csv", "dataset,p\nx,0.5\n", "dataset,p\nx,0.5\nx,0.5\n", False),
        ("csv", "dataset,p\nx,0.5\ny,0.5\n", "dataset,p\ny,0.5\nx,0.5\n", False),
        ("csv", "champion\n1.1\n", "champion\n1.2\n", False),
        ("csv", "wins\n3\n", "wins\n4\n", False),
        ("csv", "verdict\nbetter\n", "verdict\nworse\n", False),
        ("tex", "a & 0.50\n", "a & 0.51\n", True),
        ("tex", "a & 0.50\n", "a & 5.51\n", False),
        ("tex", "a & 0.50\n", "a & \\textbf{0.50}\n", False),
        ("tex", "a\n", "a\nb\n", False),
        ("tex", "{\\benchmapResults}{123} 0.50\n", "{\\benchmapResults}{987} 0.51\n", True),
    ],
)
def test_the_tolerance_is_for_measurements_only(tmp_path, ending, before, after, passes):
    paths = [tmp_path / f"{name}.{ending}" for name in "ab"]
    for path, text in zip(paths, [before, after], strict=True):
        path.write_text(text)
    assert (difference("it", *paths, tolerance=2) is None) == passes
    assert difference("it", *paths, tolerance=0)


def test_parquet_counts_by_its_values_however_long_they_are(tmp_path):
    rows = list(range(3000))
    folds = pd.DataFrame({"fold": [0], "test": [rows]})
    folds.to_parquet(tmp_path / "a.parquet")
    folds.to_parquet(tmp_path / "b.parquet", compression=None)
    folds.assign(test=[[*rows[:1500], 0, *rows[1501:]]]).to_parquet(tmp_path / "c.parquet")
    assert difference("it", tmp_path / "a.parquet", tmp_path / "b.parquet", 0) is None
    assert difference("it", tmp_path / "a.parquet", tmp_path / "c.parquet", 0)


@pytest.mark.parametrize(
    ("section", "retired", "advice"),
    [
        ("generate", {"strategy": "retired"}, "generate.strategy: should be 'worlds'"),
        ("evaluate", {"retired": 1}, "evaluate: unknown key `retired`"),
        ("ablations", {"old": {"select": {"retired": 1}}}, "ablations.old: select: unknown key"),
    ],
)
def test_a_config_that_the_schema_refuses_still_opens_and_its_files_are_checked(
    author, section, retired, advice
):
    edit_manifest(author.finish(), lambda given: given["config"][section].update(retired))
    assert manifest.find(author.results).manifest.config[section].items() >= retired.items()
    text = without_rerun(author.results)
    assert advice in text and "result files match" in text and "broken" not in text
    author.write("results/evaluate/scores.csv", "edited")
    author.write("data/first.csv", blobs(20, seed=1))
    text = without_rerun(author.results)
    assert "scores.csv was edited" in text and "`first` changed" in text and "files match" not in text


def test_a_dataset_that_left_a_bundled_set_is_named_with_the_version_that_ran(author, tmp_path):
    def as_released(given):
        given["config"]["datasets"]["bundled"] = ["iris"]
        given["packages"]["benchmap"] = "0.1.0"

    edit_manifest(author.finish(datasets={"bundled": ["iris", "wine"]}), as_released)
    text = without_rerun(author.results)
    assert "`wine` was part of the run" in text and "add its name" in text and "use 0.1.0" in text
    with pytest.raises(UserError, match=r"ran with benchmap 0\.1\.0.*run the study again"):
        export(author.config, tmp_path / "sent.zip", loaded_by)
