"""Taking a results folder for a run: its lock, its format, what a crash left in it, and the settings."""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from benchmap import outputs
from benchmap.config.settings import EvaluateSettings
from benchmap.datasets.sources.openml import missing as openml_missing
from benchmap.errors import UserError
from benchmap.evaluate import UNSETTLED, reads
from benchmap.files import full_disk_advice, write_text
from benchmap.learners.source import read_sources
from benchmap.outputs import RESULTS_FORMAT
from benchmap.runner import orphans, ownership, recovery
from benchmap.runner.settings import Study

_FORMAT_TEXT = json.dumps({"format": RESULTS_FORMAT}) + "\n"


def claim(main: Study, declared: list[str], logs: list[str]) -> None:
    """Take the results folder, clear up after any crash, and tell each stage what to do.

    `declared` are the rules' outputs and `logs` their logs, as patterns from a study's folder.
    """
    stamp = main.outdir / "settings/format.json"
    try:
        main.cache.mkdir(parents=True, exist_ok=True)
        main.outdir.mkdir(parents=True, exist_ok=True)
        orphans.hire(_lock(main))
        has_format = _has_format(stamp)
        is_new = not has_format and not any(outputs.recorded(main.outdir / name) for name in declared)
        ownership.refuse_to_replace(main, [*declared, *logs], is_new)
        if not stamp.exists() or stamp.read_bytes() != _FORMAT_TEXT.encode():
            write_text(stamp, _FORMAT_TEXT)
        if not outputs.recorded(stamp):
            ownership.adopt(main, declared if has_format else [])
            outputs.record(stamp)
        recovery.remove_temporaries(main.outdir, [*main.settings, "settings", "logs"])
        recovery.remove_old_temporaries(main.cache)
        ownership.warn_of_stale(main)
        for study in main.studies:
            _write_settings(study)
            openml_missing.ask_again(study.outdir)
            if (study.outdir / UNSETTLED).exists():
                (study.outdir / "settings/retry.json").touch()
                (study.outdir / UNSETTLED).unlink()
            for path in chain(ownership.set_aside_changed(study, declared), _outdated_sources(study)):
                _make_again(path, study)
    except OSError as error:
        raise UserError(
            full_disk_advice(error)
            or f"Cannot write to {error.filename}: {error.strerror}. Check `outdir` and `cache`."
        ) from None


def _write_settings(study: Study) -> None:
    for stage, told in study.settings.items():
        path, text = study.outdir / f"settings/{stage}.json", told.model_dump_json(indent=2) + "\n"
        if not path.exists() or path.read_bytes() != text.encode():
            write_text(path, text)


def _lock(study: Study) -> int:
    # The descriptor is never closed: the kernel frees the lock however the run ends.
    descriptor = os.open(study.outdir / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
    # The janitor of a run that was killed just now may still hold it.
    for _ in range(20):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.1)
            continue
        except OSError as error:
            warning = f"cannot lock {study.outdir} ({error.strerror}). Start no second run in it."
            print(f"Warning: {warning}", file=sys.stderr)
        return descriptor
    raise UserError(f"Another run is writing to {study.outdir}. Wait for it, or choose another `outdir`.")


def _has_format(stamp: Path) -> bool:
    """Whether benchmap has run in this folder. A power cut may have left only the start of the file."""
    try:
        content = stamp.read_bytes()
        stored = int(json.loads(content)["format"])
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (ValueError, KeyError, TypeError):
        return bool(outputs.recorded(stamp)) or _FORMAT_TEXT.encode().startswith(content.rstrip(b"\0"))
    if stored > RESULTS_FORMAT:
        raise UserError(
            f"{stamp.parents[1]} was written by a newer benchmap (format {stored}). "
            "Upgrade, or choose another `outdir`."
        )
    return True


def _outdated_sources(study: Study) -> Iterator[Path]:
    """The last run imported and fitted the learners, and so found files that the settings cannot know of."""
    path, told = study.outdir / "evaluate/sources.json", study.settings["evaluate"]
    assert isinstance(told, EvaluateSettings)
    try:
        edited = path.exists() and not all(source.is_current() for source in read_sources(path).values())
        if edited or not reads.are_current(study.outdir, told.folder):
            yield path
    except (ValueError, KeyError, TypeError):
        yield path


def _make_again(output: Path, study: Study) -> None:
    """Snakemake makes a missing file only if a job needs it, so the stage's settings are renewed too."""
    if (stage := output.relative_to(study.outdir).parts[0]) in study.settings:
        (study.outdir / f"settings/{stage}.json").touch()
    output.unlink(missing_ok=True)
