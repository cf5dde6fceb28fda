"""How a stage says that its results lack something for a reason that may pass, so that it runs again."""

import json
from pathlib import Path

from benchmap.files import write_text

FORMAT = 1


def record(outdir: Path, stage: str, why: str) -> None:
    write_text(_path(outdir, stage), json.dumps({"format": FORMAT, "why": why}) + "\n")


def reason(outdir: Path, stage: str) -> str | None:
    """Return why the stage is unfinished, or None if it is not."""
    try:
        return str(json.loads(_path(outdir, stage).read_bytes())["why"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        return "it was interrupted"


def clear(outdir: Path, stage: str) -> None:
    _path(outdir, stage).unlink(missing_ok=True)


def _path(outdir: Path, stage: str) -> Path:
    return outdir / stage / ".unfinished.json"
