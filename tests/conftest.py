import gc
import os
import sys

import pytest
from studies import ROOT, Study


def pytest_configure():
    """Tests and their processes already fill the cores, so threads would only wait for each other."""
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))
    path = [os.environ.get("PYTHONPATH"), str(ROOT / "tests/site")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, path))
    gc.set_threshold(200_000)


def pytest_collection_modifyitems(items):
    """Each of two workers begins with half of the slow tests, so that neither ends alone on one."""
    slow = [item for item in items if item.get_closest_marker("slow")]
    quick = [item for item in items if not item.get_closest_marker("slow")]
    items[:] = (
        slow[: len(slow) // 2] + quick[: len(quick) // 2] + slow[len(slow) // 2 :] + quick[len(quick) // 2 :]
    )


@pytest.fixture(scope="session")
def reference():
    """Published tables, real ARFF files and recorded replies. They are not ours to redistribute."""
    folder = ROOT.parent / "shared"
    if not (folder / "data/corpus").is_dir():
        if os.environ.get("BENCHMAP_REQUIRE_REFERENCE"):
            pytest.fail("the reference data is missing")
        pytest.skip("the reference data is not distributed with benchmap")
    return folder


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Study(tmp_path)
    # The next test's module of the same name is another one.
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
