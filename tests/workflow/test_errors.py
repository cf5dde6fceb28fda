import pytest
from studies import blobs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"evaluate": {"fols": 3}}, "unknown key `fols`. Did you mean `folds`?"),
        ({"learners": ["kn"]}, "unknown learner `kn`. Did you mean `knn`?"),
        ({"learners": ["sklearn.svm.SVM"]}, "cannot import `sklearn.svm.SVM`"),
        ({"datasets": {"files": ["absent.csv"]}}, "there is no file absent.csv"),
        ({"datasets": {"files": [{"path": "d.csv", "target": "y"}]}}, "d.csv: there is no column `y`"),
    ],
)
def test_bad_input_stops_the_run_with_one_line(study, config, cause):
    study.write("d.csv", blobs())
    study.configure(**{"datasets": {"files": ["d.csv"]}, "learners": ["knn", "cart"]} | config)
    [line] = study.run(cores=1, succeeds=False)
    assert line.startswith("Error: ") and cause in line


@pytest.mark.slow
def test_a_job_that_dies_names_its_log(study):
    study.before_job("datasets_collect", "os.replace = lambda *_: os._exit(7)")
    study.configure(datasets={"bundled": "iris"})
    assert study.run("datasets", succeeds=False) == [
        "datasets_collect failed. Its log is results/logs/datasets_collect.log."
    ]


@pytest.mark.slow
def test_results_of_a_newer_format_are_left_alone(study):
    study.write("results/settings/format.json", '{"format": 2}')
    study.configure(datasets={"bundled": "iris"})
    [line] = study.run(succeeds=False)
    assert "newer benchmap" in line


@pytest.mark.slow
def test_a_study_of_datasets_alone_finishes(study):
    study.configure(datasets={"bundled": "iris"}, outdir=".")
    assert "needs two learners or more" in " ".join(study.run())
    assert study.table(study.folder / "complexity/measures.csv")["N1"].tolist() == [16 / 150]


@pytest.mark.slow
def test_a_closed_pipe_does_not_stop_the_study(study):
    study.configure(datasets={"bundled": "iris"})
    with study.start("datasets") as process:
        process.stdout.readline()
        process.stdout.close()
    assert (process.returncode, len(study.table("datasets/index.csv"))) == (0, 1)
