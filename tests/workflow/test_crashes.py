"""Kills and full disks, aimed at single moments. benchmarks/kills.py draws the moments at random."""

import os
import signal
import subprocess
import time

import psutil
import pytest
from studies import BIN, blobs

# Before the script's first line, a job starts a process in another session, and hangs with the GIL held.
HANG = """
    import ctypes, pathlib, subprocess
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    pathlib.Path("hold").write_text(f"{os.getpid()} {child.pid}\\n")
    ctypes.PyDLL(None).sleep(600)
"""
INTERRUPTED = ["Error: interrupted. The same command resumes."]
KILLED = [
    "Error: datasets_collect was killed by SIGKILL, perhaps for lack of memory. The same command resumes."
]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def lines(output):
    return [line for line in output.splitlines() if line and "specific profile" not in line]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "whom", "said"),
    [
        (signal.SIGKILL, "main", []),
        (signal.SIGINT, "group", INTERRUPTED),
        (signal.SIGTERM, "main", INTERRUPTED),
        (signal.SIGKILL, "job", KILLED),
    ],
)
def test_a_kill_leaves_no_process_even_of_a_job_that_cannot_notice_it(study, way, whom, said):
    study.configure(datasets={"bundled": "iris"})
    hold = study.write("hold", "")
    study.before_job("datasets_collect", HANG)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with study.start("datasets", start_new_session=True) as run:
        signal.signal(signal.SIGINT, inherited)
        while not hold.read_text().endswith("\n"):
            assert run.poll() is None, run.stdout.read()
            time.sleep(0.05)
        started = psutil.Process(run.pid).children(recursive=True)
        job, child = map(int, hold.read_text().split())
        assert {job, child} <= {process.pid for process in started}
        try:
            os.kill({"main": run.pid, "group": -run.pid, "job": job}[whom], way)
            # The pipe stays open for as long as a job or its child lives.
            assert lines(run.communicate(timeout=120)[0]) == said
            assert run.returncode != 0
            for _ in range(1200):
                if all(map(is_gone, started)):
                    break
                time.sleep(0.05)
            assert all(map(is_gone, started))
        finally:
            for process in [*started, run]:
                if process is run or not is_gone(process):
                    process.kill()


@pytest.mark.slow
def test_what_a_crash_leaves_on_disk_is_repaired(study):
    study.write("d.csv", blobs())
    study.configure(datasets={"files": ["d.csv"], "bundled": "iris"})
    study.run("datasets")
    whole = study.csv_bytes()

    index = study.results / "datasets/index.csv"
    index.write_text("".join(index.read_text().splitlines(keepends=True)[:-1]))
    study.write("results/evaluate/sources.json", '{"kn')
    study.write("results/settings/format.json", "")
    temporary = study.write(f"results/datasets/.{'a' * 32}.tmp", "half")
    for record in (study.folder / ".snakemake/metadata").iterdir():
        os.truncate(record, 10)
    printed = "\n".join(study.run("datasets"))
    assert "index.csv is not as benchmap wrote it" in printed and "metadata" not in printed
    assert whole.items() <= study.csv_bytes().items() and not temporary.exists()


@pytest.mark.slow
def test_a_disk_that_fills_is_named_in_one_line_and_the_run_resumes(study):
    (study.folder / "small").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=256k tmpfs small"
    if subprocess.run(["env", *private, mount], cwd=study.folder, capture_output=True).returncode:
        pytest.skip("a private file system cannot be mounted here")
    study.write("d.csv", blobs(rows=30_000))
    study.configure(datasets={"files": ["d.csv"]}, outdir="small")
    run = '"$0" run study.yaml datasets'
    script = f"{mount}; {run} 2>full || (mount -o remount,size=9m small && {run} && cp -r small kept)"
    subprocess.run([*private, script, BIN / "benchmap"], cwd=study.folder, check=True, capture_output=True)
    [line] = lines((study.folder / "full").read_text())
    assert line.startswith(f"Error: Cannot write to {study.folder}/small") and "No space" in line
    assert study.table(study.folder / "kept/datasets/index.csv")["rows"].tolist() == [30_000]
