import os
import subprocess
import sys

import pytest

from benchmap.runner import recovery

TEMPORARY = f".{'0f' * 16}.tmp"


def test_only_temporaries_that_nobody_can_be_writing_are_removed(study):
    ours = [f"report/paper/{TEMPORARY}", TEMPORARY]
    old = [f"cache/cells/v1/aa/{TEMPORARY}", f"cache/openml/v1/x/{TEMPORARY}"]
    others = ["report/notes.tmp", f"another/report/{TEMPORARY}", "cache/cells/v1/aa/cell.npz"]
    young = [f"cache/cells/v1/bb/{TEMPORARY}", f"cache/openml/v1/y/{TEMPORARY}"]
    paths = {name: study.write(name, "") for name in ours + old + others + young}
    for name in old + others:
        os.utime(paths[name], (0, 0))
        os.utime(paths[name].parent, (0, 0))
    recovery.remove_temporaries(study.folder, ["report"])
    recovery.remove_old_temporaries(study.folder / "cache")
    assert [name for name, path in paths.items() if path.exists()] == others + young


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs Linux's full device")
@pytest.mark.parametrize(("work", "status"), [("print('x' * 99_999); warnings.warn('y')", 0), ("1 / 0", 28)])
def test_a_log_without_room_fails_no_work_but_shows_in_a_failure(study, work, status):
    log = study.results / "logs/job.log"
    log.parent.mkdir(parents=True)
    log.symlink_to("/dev/full")
    script = (
        "import sys, types, warnings; from benchmap.runner.job import job\n"
        "snakemake = types.SimpleNamespace(input={}, output=[], wildcards={})\n"
        f"with job(sys.argv[1]): {work}"
    )
    done = subprocess.run([sys.executable, "-c", script, log], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, b"", b"")
