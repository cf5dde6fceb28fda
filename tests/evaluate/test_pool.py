import os
import signal
import time
from collections import Counter

import pandas as pd
import pytest
from studies import blobs

from benchmap.config.schema import Evaluate
from benchmap.evaluate import layout
from benchmap.workers.pool import WorkerPool


def own_id(item, clock):
    return os.getpid()


def test_a_worker_killed_while_idle_costs_nothing():
    with WorkerPool(own_id, 2, Evaluate()) as pool:
        first = dict(pool.run([[1], [2]]))
        for process in first.values():
            os.kill(process, signal.SIGKILL)
        second = dict(pool.run([[3, 4], [5]]))
    assert sorted(second) == [3, 4, 5]
    assert all(isinstance(process, int) and process not in first.values() for process in second.values())


def test_one_batch_is_shared_when_there_is_no_other():
    with WorkerPool(own_id, 2, Evaluate()) as pool:
        assert len({process for _, process in pool.run([range(6)])}) == 2


def test_a_fault_of_our_own_is_no_result():
    with WorkerPool(lambda item, clock: 1 / item, 1, Evaluate()) as pool, pytest.raises(ZeroDivisionError):
        list(pool.run([[1, 0]]))


def test_only_the_learners_part_is_timed():
    def work(item, clock):
        time.sleep(0.7)
        with clock.running():
            return item

    with WorkerPool(work, 1, Evaluate(timeout=0.5)) as pool:
        assert dict(pool.run([[1, 2]])) == {1: 1, 2: 2}


@pytest.mark.parametrize("shards", [2, 3, 4, 12, 50])
def test_shards_partition_the_cells_and_get_alike_of_each_learner(study, shards):
    for seed in range(3):
        study.write(f"d{seed}.csv", blobs(40 + seed, seed=seed))
    index = study.collect(datasets={"files": "*.csv"}).index.assign(pool="real")
    folds = pd.DataFrame(
        [(name, 0, fold, pd.array([fold]).to_numpy()) for name in index["dataset"] for fold in range(4)],
        columns=["dataset", "repeat", "fold", "test"],
    )
    fingerprints = {name: name * 8 for name in "abcd"}
    cells = [
        (cell.key, cell.learner, number)
        for number in range(1, shards + 1)
        for pair in layout.dealt(
            layout.pairs(index, folds, fingerprints, study.settings["evaluate"]), f"{number}-of-{shards}"
        )
        for cell in pair.cells()
    ]
    assert len(cells) == len({key for key, *_ in cells}) == 48
    held = Counter((learner, number) for _, learner, number in cells)
    assert max(held.values()) == -(-12 // shards)
