"""Rerun Table 6 of Demšar (2006), on those of its datasets that a folder of ARFF files has.

`rerun.py TABLE.csv ARFF_FOLDER WORKING_FOLDER`. The grids for `m` and `cf` are ours.
"""

import sys
from pathlib import Path

import yaml

import benchmap

DATASETS = {
    "breast cancer": "breast-cancer",
    "breast cancer wisconsin": "breast-w",
    "voting": "vote",
    **{name: name for name in ("cmc", "ionosphere", "iris", "mushroom", "wine")},
}
M, CF = {"min_samples_leaf": [1, 2, 3, 5, 10, 15, 20, 50]}, {"confidence": [0.01, 0.05, 0.1, 0.25, 0.5]}
SEARCHES = {"C4.5": {}, "C4.5+m": M, "C4.5+cf": CF, "C4.5+m+cf": M | CF}

if __name__ == "__main__":
    table, corpus, folder = (Path(word).absolute() for word in sys.argv[1:])
    learners = [
        {
            "name": name,
            "estimator": "c45",
            "search": search,
            "params": {} if M.keys() <= search.keys() else {"min_samples_leaf": 1},
        }
        for name, search in SEARCHES.items()
    ]
    config = {
        "datasets": {"files": [str(corpus / f"{name}.arff") for name in DATASETS.values()]},
        "learners": learners,
        "evaluate": {"metric": "roc_auc", "folds": 10, "repeats": 1, "inner_folds": 5},
        "reference": {"path": str(table), "names": DATASETS},
    }
    config["datasets"]["files"][-1] = {"path": str(corpus / "wine.arff"), "target": "class"}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    benchmap.run(folder / "config.yaml")
