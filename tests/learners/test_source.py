import importlib
import os

import pytest

from benchmap.learners.recipes import Recipe
from benchmap.learners.source import is_users, recipe_source

FILES = {
    "lab/__init__.py": "",
    "lab/model.py": "from . import near\nfrom .deep.inner import f\ndef fit(): import beside, numpy, os\n",
    "lab/near.py": "import lab.model\n",
    "lab/deep/inner.py": "from ..far import g\n",
    "lab/far.py": "",
    "beside.py": "",
}


@pytest.mark.parametrize("edited", [*FILES, "unrelated.py", "lab/unused.py"])
def test_the_hash_follows_imports_and_nothing_else(study, edited):
    for name, text in FILES.items():
        study.write(name, text)
    before = recipe_source(Recipe("lab.model.Model"), study.folder).hash
    study.write(edited, FILES.get(edited, "") + "changed = True\n")
    importlib.invalidate_caches()
    assert (recipe_source(Recipe("lab.model.Model"), study.folder).hash != before) == (edited in FILES)


def test_reinstalling_other_code_under_the_same_version_changes_the_hash(study, monkeypatch):
    hashes = []
    for content in ("one", "two"):
        study.write(f"{content}/site-packages/rival/__init__.py", "")
        record = f"rival/__init__.py,sha256=x,0\nrival/fast.so,sha256={content},3\n"
        study.write(f"{content}/site-packages/rival-1.0.dist-info/RECORD", record)
        monkeypatch.syspath_prepend(study.folder / content / "site-packages")
        hashes.append(recipe_source(Recipe("rival.Model"), study.folder).hash)
    assert hashes[0] != hashes[1]


def test_a_package_is_installed_wherever_its_record_is_and_an_edit_to_it_counts(study, monkeypatch):
    hashes = []
    for number, text in enumerate(["", "", "edited = True"]):
        site = study.folder / f"vendor{number}"
        module, inner = (
            study.write(site / "rival/__init__.py", ""),
            study.write(site / "rival/inner.py", text),
        )
        empty = "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0"
        record = study.write(
            site / "rival-1.dist-info/RECORD", f"rival/__init__.py,{empty}\nrival/inner.py,{empty}"
        )
        os.utime(record if number else inner, (0, 0))
        monkeypatch.syspath_prepend(site)
        source = recipe_source(Recipe("rival.Model"), study.folder)
        assert source.files == {} and not is_users(module) and is_users(study.write(site / "beside.py", ""))
        hashes.append(source.hash)
    assert hashes[0] == hashes[1] != hashes[2]
