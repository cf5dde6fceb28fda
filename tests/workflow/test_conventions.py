"""Snakemake's own conventions: `-j`, several config files, and use as a module."""

import pytest
import yaml
from studies import BIN, ROOT, blobs

from benchmap.errors import UserError
from benchmap.runner.settings import prepare

HOST = """
    configfile: "host.yaml"

    module study:
        snakefile: {snakefile!r}
        config: config["study"]

    use rule * from study as study_*

    rule copied:
        input: "out/evaluate/scores.csv"
        output: "copy.csv"
        shell: "cp {{input}} {{output}}"
"""


@pytest.mark.parametrize(
    ("flags", "cores", "jobs"),
    [
        (["-j", "1"], None, 1),
        (["--jobs=1"], None, 1),
        (["-j1"], None, 1),
        (["-kc1"], 1, None),
        ([], 64, None),
    ],
)
def test_all_cores_are_taken_only_if_no_flag_limits_them(monkeypatch, flags, cores, jobs):
    from benchmap.runner import command

    monkeypatch.setattr(command, "available_cpu_count", lambda: 64)
    arguments = command.parse(flags)[1]
    assert (arguments.cores, arguments.jobs) == (cores, jobs)


def test_configs_merge_in_order_if_they_share_a_folder(study):
    study.configure(datasets={"bundled": "iris"}, evaluate={"folds": 3, "repeats": 4}, learners=["lda"])
    more = study.write("more.yaml", "evaluate: {folds: 2}\nlearners: [knn]")
    settings = prepare([study.config, more], {"seed": 7}).settings["evaluate"]
    assert (settings.evaluate.folds, settings.evaluate.repeats, settings.seed) == (2, 4, 7)
    assert [learner.name for learner in settings.learners] == ["knn"]
    with pytest.raises(UserError, match=r"study\.yaml with .*other\.yaml: .* must share one"):
        prepare([study.config, study.write("elsewhere/other.yaml", "seed: 1")])
    with pytest.raises(UserError, match=r"^\S*broken\.yaml: .*line 1"):
        prepare([study.write("broken.yaml", "seed: [1"), study.config])


@pytest.mark.slow
def test_both_commands_take_several_configs(study):
    study.configure(datasets={"bundled": "iris"})
    more = study.write("more.yaml", "outdir: merged")
    study.run("datasets", "--configfile", study.config, more, config=False)
    assert list(study.table(study.folder / "merged/datasets/index.csv")["dataset"]) == ["iris"]
    assert "Nothing to be done" in study.command("run", study.config, more, "datasets")


@pytest.mark.slow
def test_as_a_module_it_runs_the_config_that_it_is_given(study):
    study.write("Snakefile", HOST.format(snakefile=str(ROOT / "Snakefile")))
    study.write("config.yaml", "datasets: {bundled: wine}")
    study.write("d.csv", blobs())

    def copied(learner):
        given = {"outdir": "out", "datasets": {"files": ["d.csv"]}, "learners": [learner]}
        study.write("host.yaml", yaml.safe_dump({"study": given}))
        with study.popen([BIN / "snakemake", "copied", "-c2"]) as host:
            printed = host.communicate(timeout=600)[0]
        assert host.returncode == 0, printed
        return set(study.table(study.folder / "copy.csv")[["dataset", "learner"]].itertuples(index=False))

    assert copied("lda") == {("d", "lda")}
    assert copied("majority") == {("d", "majority")}
