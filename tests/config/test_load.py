import json

import jsonschema
import pytest
import yaml
from studies import ROOT

from benchmap.config import reference
from benchmap.config.load import load
from benchmap.config.schema import Config
from benchmap.errors import UserError
from benchmap.runner.settings import prepare

IRIS = "datasets: {bundled: [iris]}\n"


def test_generated_files_are_up_to_date():
    assert (ROOT / "docs/config.md").read_text() == reference.markdown(), "run `make reference`"
    assert (ROOT / "config.schema.json").read_text() == reference.json_schema(), "run `make reference`"


def test_every_key_is_described():
    schema = Config.model_json_schema()
    for section in [schema, *filter(None, schema["$defs"].values())]:
        assert [key for key, entry in section["properties"].items() if not entry.get("description")] == []


@pytest.mark.parametrize(
    "path", [ROOT / "config.yaml", *sorted(ROOT.glob("examples/*/config.yaml"))], ids=str
)
def test_shipped_configs_pass_both_schemas(path):
    schema = json.loads(reference.json_schema())
    jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    config = load(path)
    assert config.learners or config.scores
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"evaluate": {"fold": 3}}, schema)


def test_keys_left_out_take_their_defaults(study):
    config = load(study.write("c.yaml", IRIS + "generate:\n"))
    assert (config.seed, config.outdir, config.cache, config.learners) == (0, "results", ".cache", [])
    assert (config.evaluate.folds, config.evaluate.repeats, config.evaluate.timeout) == (5, 2, 600)
    assert (config.generate.datasets, config.select.size, config.select.champion) == (0, 10, None)


def test_values_mean_what_their_writer_meant(study):
    text = """
        datasets: {files: [{path: a.csv, target: no, drop: [007, 1.10]}]}
        evaluate: {metric: log_loss, timeout: 1e3}
        learners:
          - &first {name: 1, estimator: mlp, params: {alpha: 1e-3, shuffle: no, solver: "no", tol: None}}
          - {<<: *first, name: on, search: {max_iter: [10, 2.0], beta_1: 0.5}}
    """
    config = load(study.write("c.yaml", text))
    assert (config.datasets.files[0].target, config.datasets.files[0].drop) == ("no", ["007", "1.10"])
    assert (config.evaluate.metric, config.evaluate.timeout) == ("neg_log_loss", 1000)
    assert [learner.name for learner in config.learners] == ["1", "on"]
    assert config.learners[1].params == {"alpha": 0.001, "shuffle": False, "solver": "no", "tol": None}
    assert repr(config.learners[1].search) == "{'max_iter': [10, 2.0], 'beta_1': [0.5]}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_line_ends_do_not_matter(study, encoding):
    study.config.write_bytes((IRIS + "outdir: résultats\n").replace("\n", "\r\n").encode(encoding))
    assert load(study.config).outdir == "résultats"


def test_overrides_merge_mappings_and_type_their_text(study):
    path = study.write("c.yaml", IRIS + "evaluate: {folds: 4, repeats: 3}\nlearners: [cart]")
    learners = [{"estimator": "knn", "params": {"n_neighbors": "3"}}]
    config = load(path, {"evaluate": {"folds": "2"}, "learners": learners, "seed": 5})
    assert (config.evaluate.folds, config.evaluate.repeats, config.seed) == (2, 3, 5)
    assert [(learner.name, learner.params) for learner in config.learners] == [("knn", {"n_neighbors": 3})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IRIS + "lerners: [knn]", "unknown key `lerners`. Did you mean `learners`?"),
        (IRIS + "evaluate: {fold: 3}", "evaluate: unknown key `fold`. Did you mean `folds`?"),
        (IRIS + "learners: [knn, {estimator: cart, parms: {}}]", "learners[2]: unknown key `parms`"),
        (IRIS + "learners: [randomforest]", "Did you mean `random_forest`?"),
        (IRIS + "learners: [absent.Model]", "cannot find the module `absent`"),
        (IRIS + "learners: [knn, knn]", "2 are called `knn`"),
        (IRIS + "learners: [{params: {a: 1}}]", "give `estimator`"),
        (IRIS + "learners: [{name: knn, params: {p: 1}, search: {p: [2]}}]", "`p` is under both"),
        (IRIS + "learners: [knn]\nselect: {champion: kn}", "select.champion: `kn` is not a learner"),
        (IRIS + "evaluate: {folds: 1}", "evaluate.folds: should be greater than or equal to 2"),
        (IRIS + "evaluate: {metric: acc}", "evaluate.metric: unknown metric `acc`. Did you mean `accuracy`?"),
        (IRIS + "generate: {axes: [N1]}", "generate.axes: name two or three"),
        (IRIS + "generate: {axes: [N1, PC1]}", "Write `axes: projection`"),
        (IRIS + "generate: {classes: [5, 2]}", "generate.classes: write a number from 2 to 50, or"),
        (IRIS + "generate: {datasets: 2}\nselect: {given: [generated-03-07]}", "or `strategy: aim` for the"),
        (IRIS + "generate: {classes: many}", "generate.classes: write a number from 2 to 50, or"),
        (IRIS + "generate: {classes: [2, 40]}", "40 classes need `rows` of 400"),
        (IRIS + "generate: {classes: [2, 4], strategy: aim}", "takes one number of `classes`"),
        (IRIS + "generate: {strategy: pareto, axes: [F1, N3]}", "axes among N1, N2 and N3"),
        ("scores: absent.csv", "scores.path: cannot read absent.csv"),
        (IRIS + "learners: [knn, {name: majority, sample: 3}]", "`sample` needs values to draw from"),
        (IRIS + "learners: [{name: knn, sample: 3}]", "there is no champion"),
        (IRIS + "learners: [lda, {name: knn, sample: 3}]\nselect: {champion: knn}", "stands for many rivals"),
        ("learners: [knn, lda]\nordering:", "ordering: name its `champion`"),
        ("learners: [knn, lda]\nordering: {champion: knn, rivals: ldaa}", "Did you mean `lda`"),
        (IRIS + "evaluate: 5", "evaluate: expected keys and values"),
        (IRIS + "seed: 1\nseed: 2", "line 3 repeats the key `seed`"),
        (IRIS + "learners: [knn\nseed: 2", "line 3 is not valid YAML"),
        (IRIS + "generate: {datasets: 1}\ncomplexity: {measures: [N1]}", "N2 is not among"),
        (IRIS + "outdir: a{b}", "braces"),
        ("datasets: {bundled: [irs]}", "Did you mean `iris`?"),
        ("datasets: {files: [nowhere.csv]}", "there is no file nowhere.csv"),
        ("datasets: {files: [.]}", "is a folder"),
        ("datasets: {files: [{target: y}]}", "datasets.files[1].path: this key is required"),
        ("learners: [knn]", "names no datasets"),
        ("", "needs keys"),
    ],
)
def test_a_fault_is_one_line_with_the_file_and_the_cause(study, text, message):
    with pytest.raises(UserError) as raised:
        prepare(study.write("faulty.yaml", text))
    assert message in str(raised.value)
    assert "faulty.yaml" in str(raised.value)
    assert "\n" not in str(raised.value)
