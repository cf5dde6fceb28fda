"""Taking a results folder for a run: its lock, its format, what a crash left in it, and the settings."""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmap import janitor, leftovers
from benchmap.datasets import openml_missing
from benchmap.errors import UserError
from benchmap.evaluate import UNSETTLED
from benchmap.files import full_disk_advice, listed_in, write_text
from benchmap.learners.source import read_sources
from benchmap.study import Study

RESULTS_FORMAT = 1


def claim(main: Study) -> None:
    """Take the results folder, clear up after any crash, and tell each stage what to do."""
    try:
        main.cache.mkdir(parents=True, exist_ok=True)
        main.outdir.mkdir(parents=True, exist_ok=True)
        janitor.hire(_lock(main))
        _check_format(main)
        leftovers.remove_temporaries(main.outdir, [*main.settings, "settings", "logs"])
        leftovers.remove_old_temporaries(main.cache)
        for study in (main, *main.ablations.values()):
            _write_settings(study)
            openml_missing.ask_again(study.outdir)
            if (study.outdir / UNSETTLED).exists():
                (study.outdir / "settings/retry.json").touch()
                (study.outdir / UNSETTLED).unlink()
            for path in _to_make_again(study):
                # Snakemake makes a missing file only if a job needs it. The manifest's needs all.
                (main.outdir / "settings/reruns.json").touch()
                path.unlink(missing_ok=True)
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


def _check_format(study: Study) -> None:
    path = study.outdir / "settings/format.json"
    try:
        stored = int(json.loads(path.read_bytes())["format"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        write_text(path, json.dumps({"format": RESULTS_FORMAT}) + "\n")
        return
    if stored > RESULTS_FORMAT:
        raise UserError(
            f"{study.outdir} was written by a newer benchmap (format {stored}). "
            "Upgrade, or choose another `outdir`."
        )


def _to_make_again(study: Study) -> Iterator[Path]:
    """The outputs that Snakemake would wrongly trust. The caller removes each before it asks for more."""
    for path in leftovers.cut_short(study.outdir):
        # It may have been edited rather than damaged.
        kept = study.outdir / "logs/damaged" / path.relative_to(study.outdir)
        kept.parent.mkdir(parents=True, exist_ok=True)
        path.replace(kept)
        print(f"Warning: {path} was cut short. It is now {kept}, and is made again.", file=sys.stderr)
        yield path
    # Snakemake knows the indexes but not the files they list.
    for index in (study.outdir / "datasets/index.csv", study.outdir / "generate/index.csv"):
        files = listed_in(index) if index.exists() else []
        if not all(leftovers.is_whole_parquet(study.outdir / file) for file in files):
            yield index
    # The last run imported the learners, and so found code that the settings cannot know of.
    path = study.outdir / "evaluate/sources.json"
    try:
        if path.exists() and not all(source.is_current() for source in read_sources(path).values()):
            yield path
    except ValueError:
        yield path
