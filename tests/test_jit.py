import errno
import importlib
import os
import pickle
import sys
import tempfile
from pathlib import Path

import numba
import pytest
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.cpython.unsafe.numbers import trailing_zeros
from studies import ROOT

SOURCES = {
    "__init__": "",
    "constants": "STEP = 1\n",
    "inner": "from benchmap.jit import kernel\nfrom toy.constants import STEP\n"
    "@kernel(error_model='numpy')\ndef advance(x): return x + STEP\n",
    "outer": "from benchmap.jit import kernel\nfrom toy import inner\n"
    "@kernel\ndef twice(x): return 2 * inner.advance(x)\n",
    "unrelated": "",
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / f"toy/{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return tmp_path / "toy"


def call(argument=10):
    """The answer as a new process would find it, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.split(".")[0] == "toy"]:
        del sys.modules[name]
    importlib.import_module("toy.unrelated")
    twice = importlib.import_module("toy.outer").twice
    return twice(argument), bool(twice.stats.cache_hits)


def edit(path, old, new):
    """Keeps the size and the time stamp."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edit_recompiles_the_kernels_that_can_see_it_and_no_others(toy):
    assert call() == (22, False)
    (toy / "unrelated.py").write_text("CHANGED = True\n")
    (toy / "outer.py").touch()
    assert call() == (22, True)
    edit(toy / "constants.py", "1", "5")
    assert call() == (30, False)
    edit(toy / "inner.py", "x + STEP", "x - STEP")
    assert call() == (10, False)


def garbled(content):
    """Still a valid pickle, of machine code that is not."""
    start = max(content.find(b"\x7fELF"), 0) + 16
    return content[:start] + b"\xff" * 200 + content[start + 200 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-100], garbled])
def test_a_damaged_file_is_compiled_and_written_again(toy, damage):
    call()
    for file in toy.rglob("*.nbc"):
        file.write_bytes(damage(file.read_bytes()))
    assert [call(), call()] == [(22, False), (22, True)]


def test_one_signature_is_never_answered_with_the_code_of_another(toy):
    call(10), call(0.25)
    first, second = toy.rglob("*twice*.nbc")
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    assert [call(10), call(0.25)] == [(22, False), (2.5, False)]


@pytest.mark.parametrize(
    ("owner", "name", "code"), [(Path, "write_bytes", errno.ENOSPC), (tempfile, "TemporaryFile", errno.EROFS)]
)
def test_kernels_run_where_nothing_can_be_written(toy, monkeypatch, owner, name, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(owner, name, refuse)
    assert [call(), call()] == [(22, False), (22, False)]
    assert list(toy.glob("__pycache__/*")) == []


def test_numba_has_the_private_attributes_that_we_replace():
    """Setting one that numba has renamed would raise nothing, and leave its own cache in use."""
    dispatcher = numba.njit(cache=True)(garbled)
    assert isinstance(dispatcher._cache, FunctionCache)
    assert {"load", "save"} <= set(dir(dispatcher._cache._cache_file))
    assert Path(dispatcher._cache.cache_path).is_dir() and callable(FunctionCache.save_overload)


def test_numbas_private_functions_do_what_we_use_them_for():
    assert pickle.loads(dumps(lambda: 7))() == 7
    count = numba.njit(lambda word: trailing_zeros(word))
    assert [count(word) for word in (1, 12, 2**62)] == [0, 2, 62]


def test_every_kernel_goes_through_it():
    users = [file.name for file in (ROOT / "src").rglob("*.py") if "njit" in file.read_text()]
    assert users == ["jit.py"]
