"""The YAML blocks of the reference pages, each merged onto a tiny study.

A block is validated at the size at which it is written. It is then run with fewer folds, trials and generated
datasets. Its own datasets are all read, but the fits are on made-up ones.
"""

import re

import pytest
import yaml

from benchmap.api import TARGETS
from benchmap.compare.table.reader import read_table
from benchmap.config import sweeps
from benchmap.config.load import load
from benchmap.config.overrides import ablated, merge
from benchmap.config.schema import Config
from docs import manual, stand_ins

BLOCKS = manual.blocks(manual.REFERENCE_PAGES, "yaml")
BASE = {
    "datasets": {"files": [{"path": "ward.csv", "drop": ["bed"]}]},
    "learners": [stand_ins.MINE, "knn"],
    "evaluate": {"folds": 2, "repeats": 1, "inner_folds": 2},
}
IN_THE_LIBRARY = {"seed", "datasets", "learners", "evaluate", "ablations", "sweeps", "scores"}
"""The other keys need the later stages, and share as few runs of Snakemake as they can."""
LARGEST = {"evaluate": {"folds": 2, "repeats": 1, "inner_folds": 2, "tune": 1}, "generate": {"datasets": 1}}


def keys_of(block):
    return yaml.safe_load(block.text)


def blocks_with(*keys):
    return pytest.mark.parametrize("block", [each for each in BLOCKS if {*keys} & {*keys_of(each)}], ids=str)


ONE_FOR_EACH_SET_OF_DATASETS = [
    *{str(keys_of(each)["datasets"]): each for each in BLOCKS if "datasets" in keys_of(each)}.values()
]


def made_small(keys):
    for section, limits in LARGEST.items():
        given = keys.get(section, {})
        if cut := {key: min(given[key], limit) for key, limit in limits.items() if given.get(key)}:
            keys = merge(keys, {section: cut})
    return keys


def loaded(project, keys):
    project.configure(**keys)
    return load(project.config)


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_a_config_is_valid_as_it_is_written(block, project):
    keys = keys_of(block)
    missing = {key: value for key, value in BASE.items() if key not in keys}
    project.config.write_text(block.text + (yaml.safe_dump(missing) if missing else ""), encoding="utf-8")
    assert load(project.config).model_fields_set >= keys.keys()


@pytest.mark.parametrize("block", ONE_FOR_EACH_SET_OF_DATASETS, ids=str)
def test_its_datasets_are_read(block, project):
    wanted = keys_of(block)["datasets"]
    with stand_ins.served(wanted, project) as datasets:
        index = project.collect(datasets=datasets).index
    sources = " ".join(index["source"]).lower()
    assert len(index) and all(name in sources for name in {"openml", "pmlb"} & {*wanted})
    assert not {*index["dataset"]} & {*wanted.get("openml", {}).get("exclude", [])}


@blocks_with("learners", "evaluate", "seed", "ablations", "sweeps")
def test_its_learners_are_fitted_in_each_ablation_and_sweep(block, project):
    keys = {key: value for key, value in keys_of(block).items() if key in IN_THE_LIBRARY - {"datasets"}}
    main = loaded(project, made_small(merge(BASE, keys)))
    studies = [main, *(ablated(main, name) for name in main.ablations)]
    studies += [Config.model_validate(given) for _, _, given in sweeps.steps(main)]
    read = {"seed", "datasets", "learners", "evaluate"}
    for config in {each.model_dump_json(include=read): each for each in studies}.values():
        scores = project.evaluate(cores=1, **config.model_dump(mode="json", include=read)).scores
        assert scores["score"].notna().all(), scores.query("status != 'ok'")
        assert {*scores["learner"]} == {
            name for each in config.learners if not each.sample for name in each.ranked_names.values()
        }


@blocks_with("scores")
def test_its_table_is_read(block, project):
    source = loaded(project, {"scores": keys_of(block)["scores"]}).scores
    table, expected = read_table(source, project.folder, [], None), stand_ins.scores()
    assert {*table["dataset"]} == {*expected.index} and {*table["learner"]} == {*expected}


def clashes(ours, theirs):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return any(clashes(ours[key], theirs[key]) for key in ours.keys() & theirs.keys())
    return ours != theirs


def by_name(learners):
    entries = [each if isinstance(each, dict) else {"name": each} for each in learners]
    return {entry["name"]: entry for entry in entries}


def shared_runs():
    """Merge the blocks that have keys for later stages, unless they give one key two values."""
    # The Python blocks that open results need one run with a generated dataset.
    runs = [({"generate": {}, "learners": {}}, [])]
    for block in BLOCKS:
        keys = keys_of(block)
        if not (later := {key: value or {} for key, value in keys.items() if key not in IN_THE_LIBRARY}):
            continue
        # Tuned learners cost too much here, and have been fitted above.
        fitted = {} if "tune" in keys.get("evaluate", {}) else keys
        later |= {"learners": by_name(fitted.get("learners", [])), "evaluate": fitted.get("evaluate", {})}
        number = next((number for number, (run, _) in enumerate(runs) if not clashes(run, later)), len(runs))
        run, places = runs[number] if number < len(runs) else ({}, [])
        runs[number : number + 1] = [(merge(run, later), [*places, str(block)])]
    return [pytest.param(run, id="+".join(places)) for run, places in runs]


@pytest.mark.slow
@pytest.mark.parametrize("keys", shared_runs())
def test_its_later_stages_run(keys, project):
    learners = by_name(BASE["learners"]) | keys["learners"]
    small = {
        "datasets": {"files": ["many/*.csv"]},
        "generate": {"rows": 60, "datasets": int("generate" in keys)},
    }
    small |= {"ordering": {"generations": 1, "rows": 20, "rivals": ["mine"]}} if "ordering" in keys else {}
    project.configure(**made_small(merge(BASE | small, keys | {"learners": [*learners.values()]})))
    stages = [key for key in keys if key in TARGETS]
    project.command("run", "evaluate", *stages)
    assert {*project.table("evaluate/scores.csv")["status"]} == {"ok"}
    for stage in stages:
        written = (project.results / stage).rglob("*.csv")
        assert any(len(project.table(path)) for path in written), f"{stage} has no results"

    for block in manual.blocks(manual.REFERENCE_PAGES) if "generate" in keys else []:
        if block.opens_results:
            [generated] = project.table("generate/index.csv")["dataset"]
            manual.execute(re.sub(r"generated-\d\d-\d\d", generated, block.text), block, {})
