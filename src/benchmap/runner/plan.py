"""`benchmap plan`, which reads the results and the cell cache, and changes neither."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmap import outputs, tables
from benchmap.config.settings import SealSettings
from benchmap.datasets.collect import collect
from benchmap.datasets.store import INDEX_COLUMNS
from benchmap.errors import counted
from benchmap.evaluate import layout, methods
from benchmap.evaluate.estimate import Estimate
from benchmap.evaluate.fits import Fits
from benchmap.evaluate.forecast import Forecast
from benchmap.evaluate.plan import plan
from benchmap.evaluate.reads import ReadLog
from benchmap.evaluate.rows import Rows
from benchmap.ledger.seal import seal
from benchmap.runner.settings import SLOW_STAGES, Study

_POOLS = {"datasets": "real", "generate": "generated"}


def plan_lines(main: Study, why: bool = False) -> Iterator[str]:
    """Count the cells of the study, its ablations and its sweeps. Then time a few fits, or say `why`."""
    fitted_first, estimate = set[str](), Estimate()
    for place, study in {"": main, **main.others}.items():
        settings: dict[str, Any] = study.settings
        unmade = ["generated"] if is_yet_to_generate(study) else []
        with _no_bytecode(), dataset_index(study) as every:
            index = every[~every["dataset"].isin(still_sealed(study, every))]
            found = _forecast(index, settings, fitted_first, unmade)
            if not why:
                estimate.add(found, index)
        fitted_first |= found.to_fit.keys()
        total = sum(found.counts.values(), Counter[str]())
        if place:
            yield f"{place[1:]}: {_totals(total)} What the main study fits counts as cached."
        else:
            yield from _by_learner(found.counts)
            yield f"{counted(len(index), 'dataset')}, {_totals(total)}"
        if len(index) < len(every) and not place:
            yield f"Not counted: {counted(len(every) - len(index), 'sealed dataset')}."
        if why:
            yield from found.lines(place)
        if total["failed"]:
            yield f"Of the cached, {total['failed']:,} failed. To fit them again: benchmap run --retry-failed"
        if unmade:
            yield _of_generated(settings, has_real=bool(len(index)))
    yield from estimate.lines()


def _forecast(
    index: pd.DataFrame, stages: dict[str, Any], fitted_first: set[str], unmade: list[str]
) -> Forecast:
    settings = stages["evaluate"]
    fits = Fits(settings, *methods.built(settings), ReadLog(settings), stages["retry"].before)
    methods.check(index, settings)
    folds = plan(index, stages["folds"]).folds
    found = Forecast(Rows(fits), index, folds, fitted_first)
    for pair in layout.pairs(index, folds, fits.fingerprints, settings, unmade):
        found.add(pair)
    return found


@contextmanager
def _no_bytecode() -> Iterator[None]:
    """Keep the workers that import users' modules from leaving `__pycache__` beside them."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def is_yet_to_generate(study: Study) -> bool:
    return study.generates and not _is_made(study, "generate")


@contextmanager
def dataset_index(study: Study) -> Iterator[pd.DataFrame]:
    """Yield the index of the real datasets and of any generated ones that are made, with absolute paths."""
    with TemporaryDirectory() as scratch:
        made = [stage for stage in _POOLS if _is_made(study, stage)]
        parts = {stage: (tables.read(study.outdir / stage / "index.csv"), study.outdir) for stage in made}
        if "datasets" not in made:
            elsewhere: Any = study.settings["datasets"].model_copy(update={"outdir": Path(scratch)})
            parts["datasets"] = (collect(elsewhere).index, Path(scratch))
        rows = [
            row
            | {key: str(root / row[key]) for key in ("file", "layout") if pd.notna(row[key])}
            | {"pool": _POOLS[stage]}
            for stage, (index, root) in parts.items()
            for row in index.to_dict("records")
        ]
        yield pd.DataFrame(rows, columns=[*INDEX_COLUMNS, "pool"])


def still_sealed(study: Study, index: pd.DataFrame) -> list[str]:
    """Return the datasets that a run would not fit. The ledger is left as it is."""
    settings = study.settings_of(SealSettings)
    if not settings.path or settings.opened:
        return []
    return list(seal(index[index["pool"] == "real"], settings, records=False)["dataset"])


def _is_made(study: Study, stage: str) -> bool:
    """Return whether a run would leave the stage's datasets as they are."""
    index = study.outdir / stage / "index.csv"
    try:
        made = index.stat().st_mtime_ns
        for before in [*SLOW_STAGES[stage], stage]:
            path, wanted = study.outdir / f"settings/{before}.json", study.settings[before]
            if path.stat().st_mtime_ns > made or wanted.read(path).model_dump() != wanted.model_dump():
                return False
        return bool(outputs.recorded(index)) and not outputs.changed(index)
    except (OSError, ValueError, KeyError):
        return False


def _by_learner(counts: dict[str, Counter[str]]) -> Iterator[str]:
    width = max(map(len, ["learner", *counts]))
    if counts:
        yield f"{'learner':<{width}} {'cells':>9} {'cached':>9} {'to fit':>9}"
    for name, count in counts.items():
        cells, to_fit = count["cells"], count["to_fit"]
        yield f"{name:<{width}} {cells:>9,} {cells - to_fit:>9,} {to_fit:>9,}"


def _totals(total: Counter[str]) -> str:
    cells, to_fit = total["cells"], total["to_fit"]
    trials = f", with {counted(total['trials'], 'trial')}" * bool(total["trials"])
    return f"{counted(cells, 'cell')}: {cells - to_fit:,} cached, {to_fit:,} to fit{trials}."


def _of_generated(stages: dict[str, Any], has_real: bool) -> str:
    settings, most = stages["evaluate"], stages["generate"].generate.datasets
    sampled = settings.sampled if settings.sampled_pool != "real" or not has_real else []
    cells = most * len([*settings.learners, *sampled]) * settings.evaluate.folds * settings.evaluate.repeats
    return f"Not counted: up to {counted(cells, 'cell')} on {counted(most, 'dataset')} yet to be generated."
