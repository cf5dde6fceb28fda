import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from benchmap.errors import UserError
from benchmap.workers.pool import WorkerPool, ordered_map
from benchmap.workers.worker import WorkerOptions


def no_key(item):
    return None


def slow_start(number):
    time.sleep(0.2 * (number == 0))
    return 1 / (number - 50)


def killed(_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("workers", [1, 2])
def test_results_keep_their_order_and_errors_their_kind(workers):
    results = []
    with pytest.raises(ZeroDivisionError):
        results.extend(ordered_map(slow_start, range(60), workers))
    assert results == [1 / (number - 50) for number in range(50)]


def test_a_killed_worker_is_an_error_with_advice():
    with pytest.raises(UserError, match="lack of memory"):
        list(ordered_map(killed, range(3), workers=2))


def own_id(item, clock):
    return os.getpid()


def test_a_worker_killed_while_idle_costs_nothing():
    with WorkerPool(own_id, 2, no_key) as pool:
        first = dict(pool.run([[1], [2]]))
        for process in first.values():
            os.kill(process, signal.SIGKILL)
        second = dict(pool.run([[3, 4], [5]]))
    assert sorted(second) == [3, 4, 5]
    assert all(isinstance(process, int) and process not in first.values() for process in second.values())


def test_one_batch_is_shared_when_there_is_no_other():
    with WorkerPool(own_id, 2, no_key) as pool:
        assert len({process for _, process in pool.run([range(6)])}) == 2


def test_a_fault_of_our_own_is_no_result():
    with WorkerPool(lambda item, clock: 1 / item, 1, no_key) as pool, pytest.raises(ZeroDivisionError):
        list(pool.run([[1, 0]]))


def test_only_the_learners_part_is_timed():
    def work(item, clock):
        time.sleep(0.7)
        with clock.running():
            return item

    with WorkerPool(work, 1, no_key, WorkerOptions(timeout=0.5)) as pool:
        assert dict(pool.run([[1, 2]])) == {1: 1, 2: 2}


def test_items_with_different_isolation_keys_never_share_a_worker():
    with WorkerPool(own_id, 2, lambda item: item % 3) as pool:
        found = dict(pool.run([range(9)]))
    assert len({(process, item % 3) for item, process in found.items()}) == len(set(found.values()))


def test_a_map_puts_each_failure_in_its_items_place(tmp_path):
    def work(item, clock):
        with clock.running():
            if item == "killed" or (item == "killed once" and not (tmp_path / item).exists()):
                (tmp_path / item).touch()
                killed(item)
            return os._exit(3) if item == "exits" else item

    found = WorkerPool(work, 2, no_key).map(["killed once", "exits", None, "killed", 4])
    assert [getattr(each, "kind", each) for each in found] == ["killed once", "crash", None, "shortage", 4]


def test_closing_a_map_stops_its_workers():
    def work(seconds):
        time.sleep(seconds)
        return os.getpid()

    before = set(psutil.Process().children())
    with closing(ordered_map(work, [0, 600, 600, 600], workers=2)) as results:
        assert next(results) in {child.pid for child in psutil.Process().children()}
    assert set(psutil.Process().children()) <= before


def run_python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, **options)


def test_workers_use_one_thread_in_libraries_that_were_loaded_with_more():
    code = """if True:
        import numba, numpy, threadpoolctl
        from benchmap.workers.pool import ordered_map
        def threads(_):
            pools = threadpoolctl.threadpool_info()
            return max(numba.get_num_threads(), *(pool["num_threads"] for pool in pools))
        print(*ordered_map(threads, range(2), workers=2))
    """
    many = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "2")
    assert run_python(code, env=os.environ | many).communicate()[0].split() == ["1", "1"]


def test_a_worker_that_ignores_signals_ends_with_its_killed_parent():
    code = """if True:
        import os, signal, sys, time
        from benchmap.workers.pool import ordered_map
        assert not {"numpy", "sklearn", "pydantic"} & set(sys.modules)
        out = os.dup(1)
        def hang(_):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.write(out, b"%d\\n" % os.getpid())
            time.sleep(600)
        list(ordered_map(hang, [0], workers=2))
    """
    with run_python(code) as parent:
        assert psutil.pid_exists(int(parent.stdout.readline()))
        parent.kill()
        assert parent.communicate(timeout=60)[0] == ""  # The pipe closes when the worker has ended.
