"""The checks that need no rerun. Each function gives a line for each fault."""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmap.config.load import load
from benchmap.config.overrides import differences
from benchmap.config.settings import DatasetsSettings
from benchmap.datasets.collect import collect
from benchmap.datasets.sources import missing
from benchmap.errors import UserError, counted, quoted
from benchmap.files import checksum, expand_home, write_text
from benchmap.ledger import file as ledger
from benchmap.reruns.manifest import File, Run
from benchmap.reruns.portable import as_yaml

_DATASET = re.compile(r"((ablations|sweeps)/[^/]+/)?(datasets|generate)/.*\.parquet")
_HASHES = ("sha256", "layout_sha256")

Prepare = Callable[[Path, Path], list[DatasetsSettings]]
"""This function checks a config and its folder, and says what the study and each ablation load."""


def is_dataset(output: str) -> bool:
    """Tell whether an output is a dataset, which may be absent because its index has its hash."""
    return bool(_DATASET.fullmatch(output))


def edited_outputs(run: Run) -> Iterator[str]:
    for name, sha256 in run.manifest.outputs.items():
        state = _state(run.results / name, sha256)
        if state == "changed":
            datasets = _datasets_in(run, name)
            yield f"{name}{datasets} was edited after the run, or rewritten by a later, partial one."
        elif state and not is_dataset(name) and name not in (run.manifest.left_out or []):
            yield f"{name} is missing from {run.results}."


def edited_config(run: Run) -> Iterator[str]:
    """Check an export's config.yaml, which its reader will take for the study that was verified."""
    path = run.folder / "config.yaml"
    if run.manifest.left_out is None or _holds(path, run.manifest.config):
        return
    try:
        shown = load(path).model_copy(update={"outdir": run.config.outdir, "cache": run.config.cache})
    except UserError as error:
        yield f"config.yaml is not the one that was exported. {error}"
        return
    if shown != run.config:
        yield f"config.yaml was edited after the export: {differences(run.config, shown) or 'its lists'}."


def _holds(path: Path, config: dict[str, Any]) -> bool:
    try:
        return yaml.safe_load(path.read_bytes()) == config
    except (OSError, yaml.YAMLError):
        return False


def changed_ledger(run: Run) -> tuple[list[str], list[str]]:
    """Check the author's ledger against the copy that the audit tested. Return faults, and then remarks."""
    if not run.manifest.ledger:
        return [], []
    path = run.folder / expand_home(run.manifest.ledger)
    if not path.is_file():
        return [f"The ledger is missing: {path}."], []
    try:
        now, tested = (
            {entry.line() for entry in ledger.read(each)} for each in (path, run.results / ledger.LOOKS)
        )
    except UserError as error:
        return [str(error)], []
    lost = f"The ledger changed: {path} lacks {counted(len(tested - now), 'line')} that the audit tested."
    later = f"The ledger {path} has {counted(len(now - tested), 'line')} that the audit did not test."
    return [lost] * bool(tested - now), [later] * bool(now - tested)


def changed_code(run: Run) -> Iterator[str]:
    return _faults(run.manifest.code.files, run.folder, "The code of learner {}")


def changed_data(run: Run, scratch: Path, prepare: Prepare) -> list[str]:
    """Check the data. This leaves in `scratch` the config, and a cache with downloads but no cells."""
    faults = list(_changed_files(run))
    try:
        config = run.config
    except UserError as error:
        return [*faults, *changed_code(run), str(error)]
    if faults:
        return faults
    for file in run.manifest.data.downloads:
        if (run.cache / file.path).is_file():
            (scratch / "cache" / file.path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(run.cache / file.path, scratch / "cache" / file.path)
    skipped = [run.results / name for name in run.manifest.outputs if name.endswith("datasets/missing.csv")]
    missing.pin(skipped, scratch / "cache")
    moved: dict[str, Any] = {"outdir": str(scratch / "results"), "cache": str(scratch / "cache")}
    # The rerun starts from the ledger as it was tested, and never writes into the author's.
    if (run.results / ledger.LOOKS).is_file() and run.manifest.ledger:
        shutil.copyfile(run.results / ledger.LOOKS, scratch / "ledger.csv")
    own = str(scratch / "ledger.csv") if run.manifest.ledger else False
    moved["select"] = config.select.model_copy(update={"ledger": own})
    write_text(scratch / "config.yaml", as_yaml(config.model_copy(update=moved)))
    try:
        loaded = prepare(scratch / "config.yaml", run.folder)
    except UserError as error:
        return [*changed_code(run), str(error).removeprefix(f"{scratch / 'config.yaml'}: ")]
    try:
        return list(dict.fromkeys(_changed_content(run, loaded, scratch / "results")))
    except UserError as error:
        return [f"The data cannot be loaded again: {error}"]


def _changed_content(run: Run, loaded: list[DatasetsSettings], outdir: Path) -> Iterator[str]:
    """Read every real dataset again, to check bundled ones, downloads and files that a pattern gains."""
    seen = []
    for settings in loaded:
        if (settings.datasets, settings.seed) in seen:
            continue
        seen.append((settings.datasets, settings.seed))
        name = str(settings.outdir.relative_to(outdir) / "datasets/index.csv")
        if name not in run.manifest.data.datasets:
            raise UserError(f"The manifest in {run.results} is broken: it has no datasets for {name}.")
        before = run.manifest.data.datasets[name]
        now = collect(settings).index.astype(object).fillna("").set_index("dataset")
        for dataset in sorted({*before, *now.index}):
            if dataset not in before:
                yield f"Dataset `{dataset}` ({now.at[dataset, 'source']}) was not part of the run."
            elif dataset not in now.index and before[dataset].source.startswith("bundled:"):
                yield (
                    f"Dataset `{dataset}` was part of the run, but this benchmap does not count it in "
                    "the set under `datasets.bundled`. To keep it in a new run, add its name there."
                )
            elif dataset not in now.index:
                yield f"Dataset `{dataset}` ({before[dataset].source}) is no longer part of the study."
            elif any(now.at[dataset, key] != getattr(before[dataset], key) for key in _HASHES):
                same_rows = now.at[dataset, "sha256"] == before[dataset].sha256
                part = "groups or folds" if same_rows else "data"
                source = before[dataset].source
                yield f"The {part} of dataset `{dataset}` changed: {source} reads differently."


def _changed_files(run: Run) -> Iterator[str]:
    data = run.manifest.data
    yield from _faults(data.files, run.folder, "The data of dataset {}")
    # A download that is missing is fetched again.
    yield from _faults(data.downloads, run.cache, "The data of dataset {}", only="changed")
    yield from _faults(data.reads, run.folder, "A file that learner {} reads", only="changed")


def missing_reads(run: Run) -> Iterator[str]:
    """Name the learners' files that are gone. A rerun may do without them, as with a memo file."""
    return _faults(run.manifest.data.reads, run.folder, "A file that learner {} reads", only="missing")


def _faults(files: list[File], root: Path, role: str, only: str | None = None) -> Iterator[str]:
    for file in files:
        path = root / expand_home(file.path)
        if (state := _state(path, file.sha256)) and only in (None, state):
            subject = role.format(quoted(file.used_by)) if file.used_by else "An input of the study"
            how = f"changed: {path} is not the file that ran" if state == "changed" else f"is missing: {path}"
            yield f"{subject} {how}."


def _state(path: Path, sha256: str) -> str | None:
    try:
        return None if checksum(path) == sha256 else "changed"
    except OSError:
        return "missing"


def _datasets_in(run: Run, output: str) -> str:
    """Name the datasets that an output holds, by the hash in its file name."""
    names = {
        name
        for index in run.manifest.data.datasets.values()
        for name, content in index.items()
        if output.endswith(f"-{content.sha256[:8]}.parquet")
    }
    return f" (dataset {quoted(sorted(names))})" if names else ""
