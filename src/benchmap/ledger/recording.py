"""A study's scores as a look in the ledger."""

from pathlib import Path

import pandas as pd
from pydantic import JsonValue

from benchmap import tables
from benchmap.compare.by import cells_of, pool_in_use
from benchmap.compare.results import Results
from benchmap.config.settings import LedgerSettings
from benchmap.files import write_text
from benchmap.learners.source import read_sources
from benchmap.ledger import file
from benchmap.ledger.file import HASH_LENGTH, Entry
from benchmap.ledger.seal import described
from benchmap.seeds import digest


def record(cells: pd.DataFrame, settings: LedgerSettings) -> None:
    """Add these cells to the ledger, unless it has them."""
    if settings.path and (look := look_at(cells, settings)):
        file.append(settings.path, lambda _: [look])


def write_looks(studies: list[LedgerSettings], output: Path | str) -> None:
    """Copy the ledger into the results. It may lack the studies' looks if it was named after they ran."""
    for settings in studies:
        for stage in settings.stages:
            record(tables.read(settings.outdir / stage / "scores.csv"), settings)
    assert studies[0].path
    write_text(output, file.as_text(file.read(studies[0].path)))


def look_at(cells: pd.DataFrame, settings: LedgerSettings) -> Entry | None:
    """Return the look that these cells are. There is none if the champion has no score."""
    pool = pool_in_use(cells, settings.pool)
    cells = cells_of(cells, pool, {})[["dataset", "pool", "learner", "score", "status"]]
    scores = Results.from_cells(cells).scores.drop(columns=settings.siblings, errors="ignore")
    if settings.champion not in settings.learners or not scores.filter([settings.champion]).count().any():
        return None
    sources = read_sources(settings.outdir / "evaluate/sources.json")
    variants = {
        name: digest(sources[entry].hash, keys)[:HASH_LENGTH]
        for name, (entry, keys) in settings.learners.items()
    }
    (entry, keys), rivals = settings.learners[settings.champion], sorted(set(scores) - {settings.champion})
    generated = settings.outdir / "generate/index.csv" if (cells["pool"] != "real").any() else None
    index = tables.read_pools(settings.outdir / "datasets/index.csv", generated)
    datasets = {}
    for name, seen in described(index[index["dataset"].isin(scores.index)], settings.families).items():
        row = [] if seen.copy_of else scores.loc[name, [settings.champion, *rivals]]
        # Twelve digits keep ties, and drop the noise of the order in which folds are summed.
        rounded = [None if pd.isna(score) else float(f"{score:.12g}") for score in row]
        datasets[name] = seen.model_copy(update={"scores": rounded})
    return Entry(
        event="look",
        study=settings.study,
        champion=settings.champion,
        variant=variants[settings.champion],
        source=sources[entry].hash[:HASH_LENGTH],
        settings={key: _without_folders(value) for key, value in keys.items()},
        seed=settings.seed,
        metric=settings.metric,
        scale=settings.scale,
        protocol=settings.protocol[:HASH_LENGTH],
        rivals={name: variants.get(name, "") for name in rivals},
        datasets=datasets,
    )


def _without_folders(value: JsonValue) -> JsonValue:
    """Cut absolute paths down to their last part, since a ledger is committed and exported."""
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return f".../{Path(value).name}" if isinstance(value, str) and value.startswith("/") else value
