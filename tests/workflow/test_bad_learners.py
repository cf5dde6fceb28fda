import subprocess

import pytest
from studies import BIN, blobs

MODEL = """
    import os, pathlib, signal
    from sklearn.dummy import DummyClassifier

    class Needy(DummyClassifier):
        def fit(self, X, y):
            if not pathlib.Path(__file__).with_name(f"{self.strategy}.ready").exists():
                if self.strategy == "prior":
                    os.kill(os.getpid(), signal.SIGKILL)
                raise RuntimeError("not ready")
            return super().fit(X, y)
"""


@pytest.mark.slow
def test_a_kill_is_tried_again_by_the_next_run_and_an_error_on_request(study):
    study.write("needy.py", MODEL)
    study.write("d.csv", blobs().assign(part=["train", "test"] * 15 + ["test", "train"] * 15))

    def statuses(*flags, start_method="fork"):
        study.configure(
            datasets={"files": [{"path": "d.csv", "fold": "part"}]},
            learners=[
                {"name": "killed", "estimator": "needy.Needy"},
                {"name": "raises", "estimator": "needy.Needy", "params": {"strategy": "uniform"}},
            ],
            evaluate={"start_method": start_method},
        )
        # As Notepad saves it, which Snakemake's own parser could not read.
        study.config.write_text(study.config.read_text(), encoding="utf-16")
        command = [BIN / "benchmap", "run", study.config, "evaluate", "-c1", *flags]
        subprocess.run(command, cwd=study.folder, check=True, timeout=600)
        return list(study.table("evaluate/scores.csv")["status"])

    assert statuses() == ["error", "error"]
    study.write("prior.ready", "")
    study.write("uniform.ready", "")
    assert statuses() == ["ok", "error"]
    assert statuses("--retry-failed", start_method="spawn") == ["ok", "ok"]
    assert list(study.table("evaluate/timings.csv")["cached"]) == [True, False]
