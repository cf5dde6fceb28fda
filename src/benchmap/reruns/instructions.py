"""What an export tells its reader: a README, a lock file, and a script that installs and verifies."""

from benchmap.errors import listing
from benchmap.reruns.manifest import PUBLISHED, File, Manifest


def lock(manifest: Manifest) -> str:
    return "".join(
        f"{name}=={version}\n" for name, version in manifest.packages.items() if name != "benchmap"
    )


def script(wheel: str) -> str:
    return f"""#!/bin/sh
# Installs the versions that ran into .venv, once, and verifies the study. Flags go to `benchmap verify`.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
if [ ! -e "$here/.venv/installed" ]; then
    "${{PYTHON:-python3}}" -m venv "$here/.venv"
    "$here/.venv/bin/python" -m pip install --quiet -r "$here/requirements.lock" "$here/{wheel}"
    touch "$here/.venv/installed"
fi
exec "$here/.venv/bin/benchmap" verify "$here" "$@"
"""


def readme(manifest: Manifest, wheel: str, withheld: list[File], lacks_downloads: bool) -> str:
    text = f"""# A benchmap study

To run the study again and compare it with the results in `{PUBLISHED}/`:

    sh verify.sh

That installs `requirements.lock` and `{wheel}` into `.venv`, which needs the network once.
It then runs the Python code in this folder, so treat it like any program that you were sent.

The study ran on {listing(manifest.platform.values())}.
`PYTHON=/path/to/python sh verify.sh` chooses the Python. On another machine the last digits can differ:
allow for that with `sh verify.sh --tolerance 1e-9`.

| once it is installed | does |
|---|---|
| `.venv/bin/benchmap verify .` | the same check |
| `.venv/bin/benchmap run` | runs `config.yaml`, and writes all results and the report to `results/` |
"""
    if manifest.unpublished:
        text += (
            f"\nThe author installed {listing(manifest.unpublished, most=50)} from a folder or an address. "
            "Get the same from them, and install it into `.venv` first.\n"
        )
    if manifest.ledger:
        text += f"\n`{manifest.ledger}` is the author's record of each run that scored the champion.\n"
    if lacks_downloads:
        text += "\nThe public datasets are not in the archive, and the first run downloads them.\n"
    if withheld:
        text += "\n## Data\n\nThe author's data is left out. Put each of these files in its place first:\n\n"
        read = {file.place for file in manifest.data.reads}
        for file in withheld:
            role = "read by learner" if file.place in read else "dataset"
            use = f"{role} {listing(file.used_by)}" if file.used_by else "the table of scores"
            text += f"- `{file.place}`: {use}, SHA-256 {file.sha256}\n"
    return text
