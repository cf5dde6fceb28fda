"""A results folder as DataFrames, all from one run."""

import html
import io
import json
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyarrow import ArrowException

from benchmap import outputs, tables
from benchmap.datasets import store
from benchmap.datasets.dataset import content_hash
from benchmap.errors import UserError, listing, suggest
from benchmap.evaluate import predictions
from benchmap.files import expand_home
from benchmap.outputs import OPTIONAL_FOLDERS
from benchmap.reruns import manifest

if TYPE_CHECKING:
    from benchmap.generate import World

_STAGES = ("datasets", "complexity", "generate", "evaluate", "compare", "ledger", "select", *OPTIONAL_FOLDERS)
_PREDICTIONS = predictions.FILE.removesuffix(".parquet")
_PARQUET = ("evaluate/folds.parquet", "ordering/dataset.parquet", predictions.FILE)
_MOST_BYTES_KEPT = 20_000_000


@dataclass(frozen=True)
class _Table:
    path: Path
    sha256: str | None
    content: bytes | None
    """A small CSV file is kept, so that a later run into the folder does not take it away."""
    fault: str = ""
    doubt: str = ""


class Results:
    """A study's tables as they were when it was loaded. Each access returns a new DataFrame.

    A table that is out of date, was edited or is missing raises a `UserError`.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = manifest.results_in(expand_home(os.fspath(folder)))
        stored = _json(self.folder / "settings/format.json").get("format")
        if isinstance(stored, int) and stored > outputs.RESULTS_FORMAT:
            raise UserError(f"{folder} was written by a newer benchmap (format {stored}). Upgrade.")
        self._tables = _survey(self.folder)
        if not self._tables and stored is None:
            raise UserError(f"{folder} holds no results. Name the `outdir` of a study that has run.")

    @property
    def scores(self) -> pd.DataFrame:
        """Return `evaluate/scores.csv`, with a row for each dataset, learner, repeat and fold."""
        return self.table("evaluate/scores")

    @property
    def ranks(self) -> pd.DataFrame:
        """Return `compare/ranks.csv`, with a row for each pool and learner."""
        return self.table("compare/ranks")

    @property
    def pairwise(self) -> pd.DataFrame:
        """Return `compare/pairwise.csv`, with a row for each pool, test, family and pair of learners."""
        return self.table("compare/pairwise")

    @property
    def audit(self) -> pd.DataFrame:
        """Return `select/audit.csv`, with a row for each method of choosing a subset."""
        return self.table("select/audit")

    def table(self, name: str) -> pd.DataFrame:
        """Return a table by its path within the folder, such as `select/sdsm`."""
        table = self._current(str(name).removesuffix(".csv").removesuffix(".parquet"))
        read = pd.read_parquet if table.path.suffix == ".parquet" else tables.read_csv
        return read(io.BytesIO(_content(table)))

    def dataset(self, name: str) -> pd.DataFrame:
        """Return a dataset as the learners got it, before preprocessing: the features, then `target`."""
        index = self.table("datasets/index").set_index("dataset")
        generated = self._tables.get("generate/index")
        if (name := str(name)) not in index.index and generated and not generated.fault:
            index = pd.concat([index, self.table("generate/index").set_index("dataset")])
        if name not in index.index:
            raise UserError(f"{self.folder} has no dataset `{name}`. {suggest(name, index.index)}")
        path = self.folder / index.at[name, "file"]
        with suppress(OSError, ArrowException):
            if content_hash(frame := store.read(path)) == index.at[name, "sha256"]:
                return frame
        raise UserError(f"{path}, which held dataset `{name}`, is missing or changed. Run the study again.")

    def world(self, name: str) -> "World":
        """Return the distribution that a generated dataset was drawn from. Its `sample` draws more rows."""
        from benchmap.generate import World  # The generator's kernels are slow to import.

        stored = "generate/worlds" in self._tables or "generate/index" not in self._tables
        worlds = dict(self.table("generate/worlds")[["dataset", "parameters"]].to_numpy()) if stored else {}
        if (name := str(name)) not in worlds:
            advice = suggest(name, worlds) if worlds else "Only `generate.strategy: worlds` makes them."
            raise UserError(f"{self.folder} has no world `{name}`. {advice}")
        return World.of(worlds[name])

    def predictions(self, dataset: str, learner: str) -> pd.DataFrame:
        """Return out-of-fold predictions: `repeat, fold, row, truth, predicted`, and each `p_CLASS`.

        `row` is a position in `self.dataset(dataset)`. A failed cell has no rows.
        """
        table = self._current(_PREDICTIONS)
        _content(table)
        found = predictions.read(self.folder, str(dataset), str(learner))
        # A run may have replaced the file while it was read, and `truth` comes from the dataset's own file.
        _content(table)
        self.dataset(dataset)
        return found

    def _current(self, name: str) -> _Table:
        if name not in self._tables:
            stage = name.partition("/")[0]
            siblings = [each for each in self._tables if each.startswith(f"{stage}/")]
            if name == _PREDICTIONS:
                advice = (
                    "Run the target `evaluate`. benchmap 0.1 stored none, and exports may leave them out."
                )
            elif stage in _STAGES and not siblings:
                needs = f", with the key `{stage}` in the config" if stage in OPTIONAL_FOLDERS else ""
                advice = f"Run the target `{stage}` or `all`{needs}."
            else:
                advice = suggest(name, siblings or self._tables)
            raise UserError(f"{self.folder} has no table `{name}`. {advice}")
        table = self._tables[name]
        if table.fault:
            raise UserError(f"{table.path} {table.fault}")
        if table.doubt:
            warnings.warn(f"{table.path} may be out of date: {table.doubt}", stacklevel=3)
        return table

    def _stages(self) -> str:
        stale = {name.partition("/")[0] for name, table in self._tables.items() if table.fault}
        held = [stage for stage in _STAGES if any(name.startswith(f"{stage}/") for name in self._tables)]
        return listing((f"{stage} (out of date)" if stage in stale else stage for stage in held), most=20)

    def _ranking(self) -> pd.DataFrame | None:
        with suppress(UserError):
            return self.ranks[["pool", "learner", "mean_rank", "mean_score", "datasets", "failed"]]
        return None

    def __repr__(self) -> str:
        title, ranking = f"Results in {self.folder}: {self._stages() or 'no tables'}", self._ranking()
        return title if ranking is None else f"{title}\n{ranking.to_string(index=False, max_rows=60)}"

    def _repr_html_(self) -> str:
        ranking = self._ranking()
        title = f"Results in <code>{html.escape(str(self.folder))}</code>: {self._stages() or 'no tables'}"
        table = "" if ranking is None else ranking.to_html(index=False, max_rows=60)
        # The classes keep Jupyter from reading a name with two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{title}</p>{table}</div>'


def _content(table: _Table) -> bytes:
    """Return the file's bytes, if they are those that its run wrote."""
    with suppress(OSError):
        content = table.path.read_bytes() if table.content is None else table.content
        if sha256(content).hexdigest() == table.sha256:
            return content
    raise UserError(
        f"{table.path} is not as the loaded run wrote it. If a later run replaced it, load the folder again. "
        "If it was edited, run the study to restore it."
    )


def stored_config(folder: Path) -> Any:
    """Return the config of the folder's last run, whether or not that reached its end. An export has none."""
    return _json(folder / "settings/reruns.json").get("config")


def _survey(folder: Path) -> dict[str, _Table]:
    """Find the tables of a study and its ablations, and decide which belong to its last run."""
    recorded = manifest.find(folder).manifest if (folder / manifest.NAME).is_file() else None
    config = stored_config(folder)
    finished = recorded.outputs if recorded and config in (None, recorded.config) else {}
    # Each file is looked at once, so that all verdicts are of one moment even while a run goes on.
    as_written, inputs_of = cache(outputs.as_written), cache(lambda path: outputs.recorded(path, "inputs"))

    @cache
    def changed_input(path: Path) -> Path | None:
        for file, used in inputs_of(path).items():
            if found := changed_input(file) or (file if as_written(file) not in (used, None) else None):
                return found
        return None

    @cache
    def is_mixed() -> bool:
        listed = [name for name in finished if name.endswith(".csv")]
        return any(as_written(folder / name) not in (finished[name], None) for name in listed)

    found, patterns = {}, [*(f"{stage}/*.csv" for stage in _STAGES), *_PARQUET]
    for path in sorted(p for each in patterns for at in ("", "ablations/*/") for p in folder.glob(at + each)):
        name, expected, fault, doubt = path.relative_to(folder).as_posix(), as_written(path), "", ""
        target = name.partition("/")[0]
        if config and _is_dropped(folder, name, config):
            fault = "was left by an earlier config, and is no part of the study that last ran."
        elif inputs_of(path):
            if cause := changed_input(path):
                changed = os.path.relpath(cause, folder)
                fault = f"is out of date: {changed} has changed since. Run the target `{target}` or `all`."
        # Release 0.1 and exports record no inputs, so only the manifest speaks for their tables.
        elif name in finished:
            if expected == finished[name] and is_mixed():
                doubt = "other results were edited, or rewritten by a partial run."
            expected = finished[name]
        elif finished or outputs.recorded(path):
            fault = f"was not made by the study's last run. Run the target `{target}` or `all`."
        else:
            doubt = "the folder's last run did not reach its end, and recorded no checksums."
        found[name.rpartition(".")[0]] = _Table(path, expected, _kept(path), fault, doubt)
    return found


def _is_dropped(folder: Path, name: str, config: dict[str, Any]) -> bool:
    """Tell whether a table belongs to an optional stage or an ablation that the config no longer has."""
    stage, *within = name.split("/")
    if stage in OPTIONAL_FOLDERS and not config.get(stage):
        return True
    if stage != "ablations" or len(within) == 1:
        return False
    folders = _json(folder / "settings/ablations.json").get("folders", {})
    for ablation, place in folders.items():
        if Path(place).name == within[0]:
            return _is_dropped(folder, "/".join(within[1:]), config | config["ablations"].get(ablation, {}))
    return True


def _kept(path: Path) -> bytes | None:
    with suppress(OSError):
        return (
            path.read_bytes() if path.suffix == ".csv" and path.stat().st_size <= _MOST_BYTES_KEPT else None
        )
    return None


def _json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}
