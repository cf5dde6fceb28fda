import sys
from types import ModuleType

import numpy as np

from benchmap.learners import seeding


def test_a_generator_is_rewound_beside_an_object_that_only_poses_as_a_module(tmp_path, monkeypatch):
    class Library:
        __slots__ = ()
        __class__ = ModuleType

    module = ModuleType("mine")
    module.__file__, module.generator = str(tmp_path / "mine.py"), np.random.default_rng(3)
    monkeypatch.setitem(sys.modules, "library", Library())
    monkeypatch.setitem(sys.modules, "mine", module)
    for _ in range(2):
        seeding.rewind_generators(0)
        assert module.generator.random() == np.random.default_rng(3).random()
