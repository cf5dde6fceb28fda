"""A small study through a real one-node Slurm, beside the same study run locally.

It needs root, 7 GB of memory, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
Slurm runs in namespaces of its own: it sees no network and none of this machine's Slurm, and ends with us.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from studies import RESULTS

FOLDER = RESULTS.absolute() / "slurm"
STUDIES = FOLDER / "my études"
PROGRAMS = ["unshare", "ip", "munged", "slurmctld", "slurmd", "sbatch"]
# The node claims what the profile's widest job asks for. Slurm kills a job that takes more than it asked.
SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=86400
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=17000
PartitionName=main Nodes=ALL Default=YES State=UP
"""
CLUSTER_FLAGS = [
    *["--profile", "slurm", "--set-scatter", "complexity=3", "evaluate=3", "bounds=2"],
    *["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"],
]
LEARNERS = '''\
import time
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import GaussianNB


class Greedy(GaussianNB):
    """On one fold of zoo, it holds more memory than a shard's first attempt has."""

    def fit(self, X, y):
        if len(X) == 50:
            held = np.ones(6100 * 2**20, np.uint8)
            time.sleep(8)
        return super().fit(X, y)


class Stuck(GaussianNB):
    def fit(self, X, y):
        Path("stuck").touch()
        time.sleep(3600)
'''
STUDY = {
    "datasets": {"bundled": ["iris", "wine", "zoo", "haberman", "tae"]},
    "generate": {"datasets": 2, "rows": 80},
    "learners": [
        {"name": "knn", "variants": ["default", "tuned", "ensembled"]},
        {"name": "lightgbm", "params": {"early_stopping_rounds": 10}},
        *["lda", "svm_linear", "mine.Greedy", {"name": "cart", "sample": 2}],
    ],
    "evaluate": {"folds": 2, "repeats": 1, "tune": 3},
    "select": {"champion": "knn", "holdout": 1},
    "sweeps": {"noise": {"evaluate.label_noise": [0, 0.2]}},
    "bounds": {"splits": 2},
    "ablations": {"other": {"evaluate": {"metric": "mcc"}, "bounds": {"splits": 3}}},
}


@dataclass(frozen=True)
class Job:
    number: str
    task: str
    state: str
    memory: str
    time_limit: str


def jobs() -> list[Job]:
    command = ["squeue", "--states=all", "--noheader", "--sort=i", "--format=%i|%k|%T|%m|%l"]
    return [Job(*line.split("|")) for line in subprocess.check_output(command, text=True).splitlines()]


def wait_until(what: str, holds: Callable[[], bool], seconds: int = 900) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting until {what}. The logs are in {FOLDER}.")
        time.sleep(1)


def isolate() -> None:
    if os.geteuid() or not all(map(shutil.which, PROGRAMS)):
        sys.exit(__doc__)
    spaces = ["--net", "--uts", "--ipc", "--mount", "--pid", "--mount-proc", "--kill-child"]
    # The shell stays as process 1, which must bury the daemons' orphans.
    inside = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-u", __file__, "isolated"]
    # A variable such as SLURM_CONF would lead back to this machine's Slurm.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("SLURM", "SBATCH"))}
    os.execvpe("unshare", ["unshare", *spaces, *inside], environment)


def start_slurm() -> None:
    if os.getppid() != 1:
        sys.exit("Run this with no arguments.")
    for command in [
        "hostname localhost",
        "ip link set lo up",
        "ip address add 127.0.0.2/8 dev lo",  # With one address, Slurm cannot resolve even 127.0.0.1.
        "mount -t tmpfs none /run",
        "mount -t tmpfs none /etc/slurm",  # Snakemake drops SLURM_CONF, so the file must be here.
        "mkdir /run/munge /run/state /run/spool",
        "mungekey --create --keyfile /run/munge/key",
    ]:
        subprocess.run(command.split(), check=True)
    Path("/etc/slurm/slurm.conf").write_text(SLURM_CONF)
    start_daemon("munged -F -f --key-file /run/munge/key --seed-file /run/munge/seed")
    wait_until("munge answers", Path("/run/munge/munge.socket.2").exists, 60)
    start_daemon("slurmctld -D")
    start_daemon("slurmd -D -N localhost")
    wait_until("the node is idle", lambda: subprocess.getoutput("sinfo --noheader --format=%T") == "idle", 60)


def start_daemon(command: str) -> None:
    with (FOLDER / f"{command.split()[0]}.log").open("w") as log:
        subprocess.Popen(command.split(), stdout=log, stderr=log)


def start_study(name: str, *flags: str, **changes: object) -> subprocess.Popen:
    config = STUDY | {"outdir": name, "cache": f"{name}-cache"} | changes
    (STUDIES / f"{name}.yaml").write_text(yaml.safe_dump(config))
    command = [Path(sys.executable).with_name("benchmap"), "run", f"{name}.yaml", *flags]
    with (FOLDER / f"{name}.log").open("a") as log:
        return subprocess.Popen(command, cwd=STUDIES, stdout=log, stderr=log)


def finish_study(name: str, *flags: str) -> dict[Path, bytes]:
    start, results = time.perf_counter(), STUDIES / name
    if start_study(name, *flags).wait():
        sys.exit(f"The {name} run failed: see {FOLDER / name}.log")
    print(f"{name}: {time.perf_counter() - start:.0f} s")
    paths = [path for path in results.rglob("*.csv") if path.name != "timings.csv"]
    return {path.relative_to(results): path.read_bytes() for path in paths}


def abandon_jobs() -> list[Job]:
    """Kill a run with other settings while two of its shards hang and one is queued."""
    other = {"generate": {"datasets": 0}, "learners": ["knn", "mine.Stuck"], "sweeps": {}}
    controller = start_study("cluster", "evaluate", *CLUSTER_FLAGS, **other)
    wait_until("a shard hangs", lambda: (STUDIES / "stuck").exists() or controller.poll() is not None)
    controller.kill()
    controller.wait()
    return [job for job in jobs() if job.state in ("RUNNING", "PENDING")]


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    STUDIES.mkdir(parents=True)
    (STUDIES / "mine.py").write_text(LEARNERS)
    start_slurm()
    print(subprocess.getoutput("sinfo --version"))

    abandoned = {job.number for job in abandon_jobs()}
    earlier = len(jobs())
    cluster = finish_study("cluster", *CLUSTER_FLAGS)
    record = jobs()
    for job in record:
        print(f"{job.number:>3} {job.task:<62} {job.state:<10} {job.memory:>7} {job.time_limit:>9}")
    local = finish_study("local")

    differing = sorted(str(path) for path in {*local, *cluster} if local.get(path) != cluster.get(path))
    ended = [job for job in record if job.number in abandoned and job.state == "FAILED"]
    attempts = [(job.state == "COMPLETED", job.memory, job.time_limit) for job in retried(record[earlier:])]
    # The greedy learner is fitted in the main study, and again on the sweep's noisy labels.
    expected = [(False, "6000M", "4:00:00"), (True, "12000M", "8:00:00")] * 2
    checks = {
        f"{len(local)} tables, of which these differ: {differing}": local and not differing,
        f"{len(ended)} of a killed run's {len(abandoned)} jobs gave up": len(ended) == len(abandoned) == 3,
        f"the greedy shards' attempts: {attempts}": sorted(attempts) == sorted(expected),
    }
    for finding, passed in checks.items():
        print("ok    " if passed else "FAILED", finding)
    sys.exit(not all(checks.values()))


def retried(record: list[Job]) -> list[Job]:
    failed = {job.task for job in record if job.state != "COMPLETED"}
    return [job for job in record if job.task in failed]


if __name__ == "__main__":
    main() if sys.argv[1:] == ["isolated"] else isolate()
