"""Accuracy with plain stratified folds and with benchmap's, on data whose rows repeat or share a speaker."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

from benchmap.datasets.collect import collect
from benchmap.evaluate.gather import gather
from benchmap.evaluate.methods import built
from benchmap.evaluate.plan import plan
from benchmap.evaluate.shard import run_shard
from benchmap.runner.settings import prepare


def made_up() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(400, 10))).add_prefix("x")
    rows, halves = np.r_[:400, rng.integers(40, size=320)], np.arange(400) // 200
    bits = pd.DataFrame(rng.integers(2, size=(600, 6))).add_prefix("x")
    return {
        "oversampled": noise.iloc[rows].assign(label=rows < 40),
        "parity": bits.assign(label=(bits.iloc[:, :4].sum(axis=1) + (rng.random(600) < 0.1)) % 2),
        "sorted_id": noise.assign(leak=range(400), label=halves),
        "target_copy": noise.assign(leak=halves, label=halves),
    }


def accuracies(folder: Path, datasets: dict[str, object], learner: str, plain: bool) -> pd.Series:
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump({"datasets": datasets, "learners": [learner]}))
    told = prepare(config).settings
    index = collect(told["datasets"]).index.assign(pool="real")
    index = index.assign(layout=None) if plain else index
    folds, settings = plan(index, told["folds"]).folds, told["evaluate"]
    cells = run_shard(index, folds, built(settings)[1], settings, "1-of-1", cores=1, retry_before=0)
    return gather([cells]).scores.groupby("dataset")["score"].mean()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder, columns = Path(scratch), {}
        for name, frame in made_up().items():
            frame.to_csv(folder / f"{name}.csv", index=False)
        for heading, key in {"plain folds, leaks kept": "keep", "benchmap, leaks dropped": "drop"}.items():
            leaking = [{"path": f"{name}.csv", key: "leak"} for name in ("sorted_id", "target_copy")]
            datasets = {
                "bundled": ["tae", "movement_libras", "wisconsin", "flare"],
                "files": ["*.csv", *leaking],
            }
            studies = [(datasets, "extra_trees"), ({"bundled": "vowel"}, "random_forest")]
            columns[heading] = pd.concat([accuracies(folder, *study, key == "keep") for study in studies])
    print(pd.DataFrame(columns).round(3))
