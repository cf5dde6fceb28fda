"""Brings a results folder in line with the config before any job, and so decides which stages run.

Snakemake runs a stage again when the stage's settings file is written anew. That happens here alone.
"""

import json
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmap import outputs, unfinished
from benchmap.config.settings import EvaluateSettings
from benchmap.errors import UserError
from benchmap.evaluate import reads
from benchmap.files import write_text
from benchmap.learners.source import read_sources
from benchmap.outputs import RESULTS_FORMAT
from benchmap.runner import ownership, recovery
from benchmap.runner.ledger import has_moved_on
from benchmap.runner.settings import Study

_FORMAT_TEXT = json.dumps({"format": RESULTS_FORMAT}) + "\n"


def update(main: Study, declared: list[str], logs: list[str]) -> None:
    """Clear up after any crash, and write the settings of the stages that must run. The lock is held."""
    has_format, stamp = _check(main, declared, logs), main.settings_file("format")
    if not stamp.exists() or stamp.read_bytes() != _FORMAT_TEXT.encode():
        write_text(stamp, _FORMAT_TEXT)
    if not outputs.recorded(stamp):
        ownership.adopt(main, declared if has_format else [])
        outputs.record(stamp)
    recovery.remove_temporaries(main.outdir, [*main.settings, "settings", "logs"])
    recovery.remove_old_temporaries(main.cache)
    for study in main.studies:
        changed = ownership.changed_outputs(study, declared)
        for stage in _stages_to_run(study, changed):
            _write_settings(study, stage, study.settings_file(stage))
            unfinished.clear(study.outdir, stage)
        ownership.set_aside(study, changed)


def preview(main: Study, declared: list[str], logs: list[str], scratch: Path) -> dict[Path, Path]:
    """Write into `scratch` the settings that `update` would write, and return them by their real paths."""
    _check(main, declared, logs)
    written = {}
    for number, study in enumerate(main.studies):
        for stage in _stages_to_run(study, ownership.changed_outputs(study, declared)):
            written[study.settings_file(stage)] = path = scratch / str(number) / f"{stage}.json"
            _write_settings(study, stage, path)
    return written


def _stages_to_run(study: Study, changed_outputs: Iterable[Path]) -> Iterator[str]:
    damaged = {output.relative_to(study.outdir).parts[0] for output in changed_outputs}
    for stage in study.settings:
        if why := unfinished.reason(study.outdir, stage):
            print(f"The stage {stage} is unfinished and will run again: {why}.", file=sys.stderr)
        is_edited = _learners_changed(study) if stage == "evaluate" else has_moved_on(study.settings[stage])
        if why or is_edited or stage in damaged or not _has_settings(study, stage):
            yield stage


def _write_settings(study: Study, stage: str, path: Path) -> None:
    """The first key differs each time, for a Snakemake that goes by checksums and not by time stamps."""
    write_text(path, f'{{"written": "{uuid.uuid4().hex}",\n{_settings_lines(study, stage)}')


def _has_settings(study: Study, stage: str) -> bool:
    """The text is compared, since `max_features: 1` is not `max_features: 1.0`."""
    path = study.settings_file(stage)
    return path.exists() and path.read_bytes().partition(b"\n")[2] == _settings_lines(study, stage).encode()


def _settings_lines(study: Study, stage: str) -> str:
    return study.settings[stage].model_dump_json(indent=2).removeprefix("{\n") + "\n"


def _learners_changed(study: Study) -> bool:
    """The last run imported and fitted the learners, and so found files that the settings cannot know of."""
    path, settings = study.outdir / "evaluate/sources.json", study.settings_of(EvaluateSettings)
    with suppress(ValueError, KeyError, TypeError):
        sources = read_sources(path).values() if path.exists() else []
        is_edited = not all(each.is_current() for each in sources)
        return is_edited or not reads.are_current(study.outdir, settings.folder)
    return True


def _check(main: Study, declared: list[str], logs: list[str]) -> bool:
    """Stop if the run would replace a file that is not ours. Return whether benchmap has run here before."""
    has_format = _has_format(main.settings_file("format"))
    is_new = not has_format and not any(outputs.recorded(main.outdir / name) for name in declared)
    ownership.refuse_to_replace(main, [*declared, *logs], is_new)
    ownership.warn_of_stale(main)
    return has_format


def _has_format(stamp: Path) -> bool:
    """A power cut may have left only the start of the file, which counts too."""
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
