from collections import Counter

import pandas as pd
import pytest
from studies import blobs

from benchmap.evaluate import layout


@pytest.mark.parametrize("shards", [2, 3, 4, 12, 50])
def test_shards_partition_the_cells_and_get_alike_of_each_learner(study, shards):
    for seed in range(3):
        study.write(f"d{seed}.csv", blobs(40 + seed, seed=seed))
    index = study.collect(datasets={"files": "*.csv"}).index.assign(pool="real")
    folds = pd.DataFrame(
        [(name, 0, fold, pd.array([fold]).to_numpy()) for name in index["dataset"] for fold in range(4)],
        columns=["dataset", "repeat", "fold", "test"],
    )
    fingerprints = {name: {0: name * 8} for name in "abcd"}
    cells = [
        (cell.key, cell.learner, number)
        for number in range(1, shards + 1)
        for pair in layout.pairs_of_shard(
            layout.pairs(index, folds, fingerprints, study.settings["evaluate"]), f"{number}-of-{shards}"
        )
        for split in pair.splits
        for cell in pair.fits(split)
    ]
    assert len(cells) == len({key for key, *_ in cells}) == 48
    held = Counter((learner, number) for _, learner, number in cells)
    assert max(held.values()) == -(-12 // shards)
