import json
import sys

import pytest
from recording import record
from studies import Study, blobs

MODEL = """
    from mine_part import SCORE

    class Mine:
        def __init__(self, **params):
            pass
        def fit(self, X, y):
            return self
        def score(self, X, y):
            return SCORE
"""


@pytest.fixture
def author(tmp_path, monkeypatch):
    """A study whose `finish` runs it, with some keys changed."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    study = Study(tmp_path / "author/study")
    study.write("mine.py", MODEL)
    study.write("mine_part.py", "SCORE = 0.75")
    study.write("data/first.csv", blobs(20))
    base = {"datasets": {"files": ["data/*.csv"]}, "learners": ["majority", "mine.Mine"]}

    def finish(spoil=lambda scores: scores, **changes):
        study.config.write_text(json.dumps(base | changes, ensure_ascii=False))
        record(study.config, spoil=spoil)
        return study

    study.finish = finish
    return study
