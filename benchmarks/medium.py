"""Default, tuned and ensembled learners on medium-sized datasets, and PyTorch on one core and on two.

Usage: medium.py FOLDER [table] [cores]. FOLDER has PMLB's NAME.tsv.gz files, and an index.csv with the
columns `name` and `categorical_columns`. It needs the extras `boosters` and `neural`.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd
from stopwatch import benchmap
from studies import RESULTS

FOLDER = RESULTS.absolute() / "medium"
VARIANTS = ["default", "tuned", "ensembled"]
TUNED, AT_DEFAULT = ["lightgbm", "xgboost", "random_forest", "knn", "logistic"], ["catboost", "realmlp"]
BOOSTERS, ROUNDS = ["lightgbm", "xgboost", "catboost"], {"n_estimators": 1000, "early_stopping_rounds": 50}
"""At their 10,000 rounds, the boosters would keep two cores busy for hours."""
EVALUATE = {"folds": 2, "repeats": 1, "inner_folds": 3, "metric": "neg_log_loss", "timeout": 7200}


def files(data: Path) -> dict[str, dict[str, object]]:
    index = pd.read_csv(data / "index.csv", keep_default_na=False)
    return {
        row.name: {"path": str(data / f"{row.name}.tsv.gz"), "categorical": row.categorical_columns.split()}
        for row in index.itertuples()
    }


def table(data: Path) -> None:
    learners = [{"name": name, "variants": VARIANTS} for name in TUNED]
    learners += [{"name": name, "tune": 0, "variants": "default"} for name in AT_DEFAULT]
    learners = [each | {"params": ROUNDS} if each["name"] in BOOSTERS else each for each in learners]
    evaluate = EVALUATE | {"tune": 3, "metrics": ["accuracy"]}
    study = {"datasets": {"files": list(files(data).values())}, "learners": learners, "evaluate": evaluate}
    benchmap(FOLDER, "table", "compare", **study)
    ranked = pd.read_csv(FOLDER / "table/compare/metrics.csv").query("pool == 'real'")
    print(ranked.pivot(index="learner", columns="metric", values=["mean_score", "mean_rank"]).round(4))
    print("Failed cells:", len(pd.read_csv(FOLDER / "table/evaluate/failures.csv")))


def cores(data: Path) -> None:
    shutil.copy(Path(__file__).parents[1] / "examples/pytorch/small_network.py", FOLDER)
    network = {"estimator": "small_network.SmallNetwork", "dtype": "float32", "validation": True}
    learners = [network | {"search": {"width": [32, 256]}}, {"name": "realmlp", "params": {"n_epochs": 8}}]
    study = {"datasets": {"files": [files(data)[name] for name in ("spambase", "splice")]}}
    scores = []
    for count in (1, 2):
        shutil.rmtree(FOLDER / f"cores-{count}-cache", ignore_errors=True)
        shutil.rmtree(FOLDER / f"cores-{count}", ignore_errors=True)
        benchmap(FOLDER, f"cores-{count}", "evaluate", count, learners=learners, evaluate=EVALUATE, **study)
        scores.append(pd.read_csv(FOLDER / f"cores-{count}/evaluate/scores.csv"))
    print(f"{(scores[0]['score'] == scores[1]['score']).sum()} of {len(scores[0])} log losses are equal.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    FOLDER.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[2:] or ["table", "cores"]:
        {"table": table, "cores": cores}[part](Path(sys.argv[1]).absolute())
