import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import goldens
import pytest
from studies import ROOT, blobs

from benchmap.evaluate import cache, keys, layout, methods
from benchmap.evaluate.plan import plan
from benchmap.learners import registry
from benchmap.learners.recipes import MemberSpec, Recipe
from benchmap.learners.source import imported_names, recipe_source

MINE = "from benchmap.learners import Lda\nimport sklearn.svm\nclass Mine(Lda): pass\n"
SMALL = {"datasets": {"files": "d.csv"}, "evaluate": {"folds": 2, "repeats": 1}, "cores": 1}


def test_keys_are_those_of_the_last_release(study):
    """A new value here makes every user refit those cells, so change one only with a new revision."""
    study.write("mine.py", MINE)
    study.write("d.csv", "u,label\n" + "".join(f"{row / 4},{'ab'[row % 2]}\n" for row in range(20)))
    tuned = {"name": "tuned", "estimator": "knn", "search": {"p": [1, 2]}}
    files = [{"path": "d.csv"}]
    index = study.collect(datasets={"files": files}, learners=["knn", "c45", tuned, "mine.Mine"]).index
    index, settings = index.assign(pool="real"), study.settings["evaluate"]
    with goldens.libraries_stubbed():
        fingerprints = {
            name: {
                n: keys.fingerprint(each, recipe_source(each.recipe, study.folder))
                for n, each in own.trials().items()
            }
            for name, own in methods.described(settings).items()
        }
    pairs = layout.pairs(index, plan(index, study.settings["folds"]).folds, fingerprints, settings)
    assert {pair.learner: next(pair.fits(pair.splits[0])).key[:12] for pair in pairs} == {
        "knn": "0e087103de37",
        "c45": "5d24c4ce8cbe",
        "tuned": "ebe3eb2a5be3",
        "Mine": "546517d84da8",
    }


def test_a_wheel_with_other_comments_gives_the_same_hashes(study):
    site = study.folder / "site-packages"
    shutil.copytree(ROOT / "src/benchmap", site / "benchmap", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("learners/lda.py", "learners/registry.py", "learners/constraints.py"):
        study.write(site / "benchmap" / file, (site / "benchmap" / file).read_text() + "# A comment.\n")
    study.write(site / "benchmap-0.dist-info/RECORD", "benchmap/learners/lda.py,sha256=x,1\n")
    study.write(site / "benchmap-0.dist-info/METADATA", f"Name: benchmap\nVersion: {version('benchmap')}\n")
    study.write("mine.py", MINE)
    study.write("inner.py", "from benchmap.learners.constraints import whole")
    paths = ["benchmap.learners.Lda", "mine.Mine", "inner.Mine"]
    code = f"""if True:
        import pathlib
        from benchmap.learners import recipes, source
        assert "site-packages/benchmap" in source.__file__
        print(*(source.recipe_source(recipes.Recipe(path), pathlib.Path.cwd()).hash for path in {paths}))"""
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=study.folder, env=environment)
    assert printed.decode().split() == [recipe_source(Recipe(path), study.folder).hash for path in paths]


@pytest.mark.parametrize(
    ("raised", "expected"),
    [
        ("Lda", {"lda", "voting", "mine", "any"}),
        ("C45", {"c45", "cascade", "any"}),
        ("symbolic", {"c45", "cascade", "any"}),
        ("combiners", {"voting", "cascade", "any"}),
    ],
)
def test_a_revision_reaches_the_learners_that_use_it(study, monkeypatch, raised, expected):
    study.write("mine.py", MINE)
    study.write("any.py", "from benchmap import learners")
    lda = Recipe("benchmap.learners.lda.Lda")
    recipes = {
        "lda": lda,
        "c45": Recipe("benchmap.learners.C45"),
        "voting": Recipe("benchmap.learners.Voting", members=(MemberSpec(lda),)),
        "cascade": Recipe("benchmap.learners.CascadeGeneralisation"),
        "mine": Recipe("mine.Mine"),
        "any": Recipe("any.Mine"),
        "svm": Recipe("sklearn.svm.SVC"),
    }
    before = {name: recipe_source(recipe, study.folder).hash for name, recipe in recipes.items()}
    monkeypatch.setitem(registry.REVISIONS, raised, 0)
    assert {
        name for name in recipes if recipe_source(recipes[name], study.folder).hash != before[name]
    } == expected


def test_every_revision_is_used_and_a_class_names_those_that_it_imports():
    used = {name for path in registry.CLASSES for name in registry.revisions(path)}
    assert used == set(registry.REVISIONS)
    by_module = {}
    for entry in registry.CLASSES.values():
        by_module.setdefault(entry.estimator.rpartition(".")[0], {}).update(
            registry.revisions(entry.estimator)
        )
    for module, declared in by_module.items():
        for name in imported_names(Path(ROOT / "src", *module.split(".")).with_suffix(".py")):
            assert name not in registry.CLASSES or registry.revisions(name).items() <= declared.items(), (
                module
            )


def test_a_new_release_retries_failures_and_new_scoring_fits_nothing(study, monkeypatch):
    study.write("d.csv", blobs(20))
    old = study.write(".cache/cells/v1/aa/old.cell", "of an earlier format")
    learners = ["lda", {"name": "broken", "estimator": "knn", "params": {"n_neighbors": 99}}]
    study.evaluate(learners=learners, **SMALL)

    monkeypatch.setattr(keys, "SCORING", 0)
    monkeypatch.setattr("benchmap.scoring.score", lambda *_: 0.125)
    found = study.evaluate(learners=learners, **SMALL)
    assert found.timings["cached"].all() and list(found.scores["score"].dropna()) == [0.125] * 2

    for module in (keys, cache):
        monkeypatch.setattr(
            module, "installed_version", lambda name: "9" if name == "benchmap" else version(name)
        )
    assert list(study.evaluate(learners=learners, **SMALL).timings["cached"]) == [False, False, True, True]
    assert study.said == ["broken: retrying failures of another release, 2 cells"]
    assert study.evaluate(learners=learners, **SMALL).timings["cached"].all()
    assert old.read_text() == "of an earlier format"
