"""Our own code counts in a cell's key by declared numbers. These tests fail if one should have risen."""

import json

import goldens
import pytest

from benchmap.evaluate import keys
from benchmap.learners import registry

STORED = json.loads(goldens.FILE.read_text())


@pytest.mark.parametrize("case", goldens.CASES)
def test_predictions_change_only_with_the_key(study, case):
    old, new = STORED.get(case, {}), goldens.fitted(case, study)
    assert old.get("key") == new["key"], (
        f"`{case}` has a new cache key, so users will refit it. If that is meant, run: {goldens.WRITE}"
    )
    if not goldens.are_alike(old, new) and STORED["libraries"] != goldens.LIBRARIES:
        pytest.skip(f"its golden predictions hold for {STORED['libraries']}. To renew them: {goldens.WRITE}")
    assert goldens.are_alike(old, new), goldens.advice(case, new)


@pytest.mark.parametrize("raised", ["Lda", "PROTOCOL"])
def test_golden_predictions_are_replaced_only_under_a_new_revision(study, monkeypatch, raised):
    file = study.folder / "golden.json"
    goldens.write({"lda": goldens.fitted("lda", study)}, file)
    before = file.read_text()
    monkeypatch.setattr("benchmap.learners.lda.Lda.predict", lambda self, X: [0] * len(X))
    with pytest.raises(SystemExit, match="raise the revision of Lda in"):
        goldens.write({"lda": goldens.fitted("lda", study)}, file)
    assert file.read_text() == before
    numbers = registry.REVISIONS if raised == "Lda" else vars(keys)
    monkeypatch.setitem(numbers, raised, numbers[raised] + 1)
    goldens.write({"lda": goldens.fitted("lda", study)}, file)
    assert json.loads(file.read_text())["lda"]["labels"] == "0" * 12
