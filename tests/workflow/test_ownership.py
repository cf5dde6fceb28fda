"""No run replaces a file that benchmap did not write, or that its config reads."""

import json
import os

import pytest
from studies import blobs

from benchmap import outputs
from benchmap.datasets.collect import collect
from benchmap.errors import UserError
from benchmap.files import checksum, unchanged
from benchmap.runner import ownership
from benchmap.runner.settings import prepare

TABLE = "dataset,mine,knn\niris,0.9,0.8\nwine,0.7,0.6\n"
DECLARED = ["evaluate/scores.csv", "compare/scores.csv", "datasets/index.csv", "online/regret.csv"]
FORMAT = '{"format": 1}\n'


def prepared(study, **config):
    study.configure(**{"datasets": {"bundled": "iris"}, "learners": ["knn", "cart"]} | config)
    return prepare(study.config)


def set_aside(main):
    changed = ownership.changed_outputs(main, DECLARED)
    ownership.set_aside(main, changed)
    return list(changed)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "has_run"), [("evaluate/scores.csv", True), ("compare/scores.csv", False)])
def test_a_table_that_the_config_reads_is_kept(study, name, has_run):
    table = study.write(f"results/{name}", TABLE)
    if has_run:
        study.write("results/settings/format.json", FORMAT)
    study.configure(scores=f"results/{name}")
    [line] = study.run(succeeds=False)
    assert f"The config reads results/{name}" in line and table.read_text() == TABLE


@pytest.mark.slow
def test_a_first_run_among_a_user_s_files_is_refused_however_often_it_is_tried(study):
    names = ["report/paper/main.tex", "report/paper/references.bib", "manifest.json", "settings/format.json"]
    files = [study.write(name, '{"mine": 1}') for name in [*names, "report/paper/figures/logo.pdf"]]
    study.configure(datasets={"bundled": "iris"}, outdir=".")
    for target in ("datasets", "all"):
        [line] = study.run(target, succeeds=False)
        assert "did not write" in line and all(name in line for name in names) and "logo" not in line
    assert all(file.read_text() == '{"mine": 1}' for file in files)


@pytest.mark.parametrize(
    ("place", "link", "is_refused"),
    [
        ("results/evaluate/scores.csv", os.symlink, True),
        ("results/evaluate/scores.csv", os.link, False),
        ("results/ablations/other/compare/scores.csv", None, True),
        ("results/report/paper/tables/scores_real.csv", None, True),
        ("results/datasets/iris-0123abcd.parquet", None, True),
        ("results/datasets/sales-20240131.parquet", None, False),
        ("results/ablations/gone/compare/scores.csv", None, False),
        ("results/online/regret.csv", None, False),
        ("results/evaluate/mine.csv", None, False),
    ],
)
def test_only_a_file_that_a_job_would_replace_is_refused(study, place, link, is_refused):
    file = study.write(place, blobs())
    study.write("results/datasets/index.csv", "file\ndatasets/iris-0123abcd.parquet\n")
    if link:
        link(file, study.folder / "link.csv")
    main = prepared(study, ablations={"other": {"datasets": {"files": ["link.csv" if link else place]}}})
    if is_refused:
        with pytest.raises(UserError, match="The config reads"):
            ownership.refuse_to_replace(main, DECLARED, is_new=False)
    else:
        ownership.refuse_to_replace(main, DECLARED, is_new=False)


def test_a_user_s_parquet_file_is_told_from_a_stored_dataset_by_its_content(study):
    study.write("datasets/sales-20240131.parquet", "").write_bytes(blobs().to_parquet())
    main = prepared(study, outdir=".", datasets={"files": ["datasets/*.parquet"]})
    ownership.refuse_to_replace(main, DECLARED, is_new=True)
    collect(main.settings["datasets"])
    with pytest.raises(UserError, match=r"The config reads datasets/sales_20240131-"):
        ownership.refuse_to_replace(prepare(study.config), DECLARED, is_new=False)


def test_a_user_s_file_among_the_records_of_reads_is_not_deleted(study):
    study.write("evaluate/reads/mine.json", "{}")
    with pytest.raises(UserError, match=r"did not write: .*mine\.json"):
        ownership.refuse_to_replace(prepared(study, outdir="."), DECLARED, is_new=True)


def test_every_edit_is_kept_and_none_replaces_an_earlier_one(study):
    main, edits = prepared(study), [TABLE.replace("0.9", "1.0"), TABLE + "a remark\n", "", TABLE[:-1]]
    for text in [TABLE, *edits]:
        outputs.record(table := study.write("results/compare/scores.csv", TABLE))
        table.write_text(text)
        assert set_aside(main) == [table] * (text != TABLE)
    kept = (study.results / "logs/damaged/compare").iterdir()
    assert sorted(path.read_text() for path in kept) == sorted(edits) and not table.exists()


def test_a_missing_dataset_has_its_index_made_again(study):
    main = prepared(study)
    dataset = study.write("results/datasets/d.parquet", "rows")
    outputs.record(index := study.write("results/datasets/index.csv", "file\ndatasets/d.parquet\n"))
    outputs.check(index)
    dataset.unlink()
    with pytest.raises(UserError, match=r"d\.parquet was changed during the run"):
        outputs.check(index)
    assert set_aside(main) == [index] and not index.exists()


def test_a_folder_without_checksums_is_trusted_as_far_as_its_manifest_allows(study):
    main = prepared(study)
    edited, _ = (study.write(f"results/{name}", TABLE) for name in DECLARED[:2])
    study.write("results/manifest.json", json.dumps({"outputs": {DECLARED[0]: checksum(edited)}}))
    edited.write_text("mine")
    ownership.adopt(main, DECLARED)
    assert set_aside(main) == [edited]


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({}, "results/online, results/ablations."),
        ({"online": {}, "ablations": {"kept": {"seed": 1}}}, "results/ablations/gone."),
        ({"online": {}, "ablations": {"kept": {"seed": 1}, "gone": {"seed": 2}}}, None),
    ],
)
def test_the_results_of_an_earlier_config_are_named(study, capsys, monkeypatch, config, named):
    monkeypatch.chdir(study.folder)
    for name in ("online", "ablations"):
        study.write(f"results/settings/{name}.json", "{}")
        study.write(f"results/{name}/table.csv", TABLE)
    for name in ("kept", "gone"):
        study.write(f"results/ablations/{name}/settings/compare.json", "{}")
        study.write(f"results/ablations/{name}/compare/scores.csv", TABLE)
    study.write("results/bounds/mine.csv", TABLE)
    ownership.warn_of_stale(prepared(study, **config))
    warning = capsys.readouterr().err
    assert f"left results in {named}" in warning if named else not warning


def test_an_edit_is_noticed_even_if_it_is_undone(study):
    file = study.write("d.csv", TABLE)
    checksums = {file: checksum(file)}
    with unchanged(checksums):
        file.read_text()
    with pytest.raises(UserError, match="changed during the run"), unchanged(checksums):
        before = file.stat().st_ctime_ns
        while file.stat().st_ctime_ns == before:
            file.write_text("edited")
            file.write_text(TABLE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "script", "target"),
    [
        ({"datasets": {"files": ["d.csv"]}}, "datasets_collect", "datasets"),
        ({"scores": "d.csv"}, "compare_gather", "compare"),
    ],
)
def test_a_file_that_is_edited_during_a_run_and_restored_gives_its_own_results(study, config, script, target):
    right = TABLE if "scores" in config else blobs().to_csv(index=False)
    file, edit = study.write("d.csv", right), study.write("edit", right.replace("0.9", "0.1") + "0,0,0\n")
    study.before_job(script, "if os.path.exists('edit'): os.replace('edit', 'd.csv')")
    study.configure(**config)
    assert study.run(target, succeeds=False)[-1] == "Error: d.csv was changed during the run. Run it again."
    assert not edit.exists()
    file.write_text(right)
    study.run(target)
    if "scores" in config:
        assert study.table("compare/scores.csv")["score"].max() == 0.9
    else:
        assert list(study.table("datasets/index.csv")["rows"]) == [60]
