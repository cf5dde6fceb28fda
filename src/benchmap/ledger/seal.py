"""Datasets that are drawn once, and that nothing is fitted on or generated from until they are opened."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from benchmap import tables
from benchmap.compare.families import family_of
from benchmap.config.settings import SealSettings
from benchmap.errors import UserError, counted, listing
from benchmap.ledger import file
from benchmap.ledger.file import HASH_LENGTH, Entry, Seen
from benchmap.seeds import digest


def drawn(names: Iterable[str], holdout: float, seed: int, last: Iterable[str] = ()) -> list[str]:
    """Return the datasets that `select.holdout` asks for. Those in `last` come after all others."""
    last = set(last)
    order = sorted(names, key=lambda name: (name in last, digest(seed, "holdout", name)))
    count = int(holdout) if holdout >= 1 else round(holdout * len(order))
    if holdout and not 0 < count < len(order):
        raise UserError(
            f"select.holdout: it would seal {count} of the {len(order)} datasets. Leave some of each."
        )
    return order[:count]


def seal(index: pd.DataFrame, settings: SealSettings, *, records: bool = True) -> pd.DataFrame:
    """Return the sealed datasets, after drawing them if the ledger has none.

    A dataset is sealed if it has the name or the data of a sealed one, or is a copy or a relative of that.
    """
    assert settings.path
    datasets = described(index, settings.families)
    units = {name: seen.family or seen.copy_of or name for name, seen in datasets.items()}

    def units_among(known: Iterable[tuple[str, Seen]]) -> set[str]:
        marks = {mark for name, seen in known for mark in (name, seen.data)}
        return {units[name] for name, seen in datasets.items() if {name, seen.data} & marks}

    def new_seal(entries: list[Entry]) -> list[Entry]:
        """Return the first seal, or one that marks the sealed datasets that were scored all the same."""
        scored = {units[name] for name in _scored_in(settings.outdir) & units.keys()}
        if sealed := file.sealed_in(entries):
            broken = set() if file.is_opened(entries) else scored
            chosen = broken & units_among(item for item in sealed.items() if not item[1].was_scored)
        else:
            scored |= units_among(item for entry in entries for item in entry.datasets.items())
            chosen = set(drawn(set(units.values()), settings.holdout, settings.seed, last=scored))
        members = {
            name: seen.model_copy(update={"was_scored": units[name] in scored})
            for name, seen in datasets.items()
            if units[name] in chosen
        }
        return [Entry(event="seal", seed=settings.seed, datasets=members)] if members else []

    entries = file.append(settings.path, new_seal) if records else file.read(settings.path)
    sealed = file.sealed_in(entries + new_seal(entries))
    closed = units_among(sealed.items())
    names = sorted({*sealed, *(name for name in datasets if units[name] in closed)})
    was_scored = [name in sealed and sealed[name].was_scored for name in names]
    return pd.DataFrame({"dataset": names, "opened": settings.opened, "was_scored": was_scored})


def _scored_in(outdir: Path) -> set[str]:
    """Return the datasets that an earlier run scored. It may have kept no ledger."""
    with suppress(OSError, ValueError, KeyError):
        return set(tables.read(outdir / "evaluate/scores.csv")["dataset"])
    return set()


def unsealed(table: pd.DataFrame, sealed: Path | str | list[str], *, ever: bool = False) -> pd.DataFrame:
    """Return the rows of the datasets that may be used. `sealed` is the stage's file, if the study has one.

    With `ever`, those that were opened stay out too.
    """
    if isinstance(sealed, list):
        return table
    names = tables.read(sealed)
    return table[~table["dataset"].isin((names if ever else names[~names["opened"]])["dataset"])]


def unseal(settings: SealSettings) -> str:
    """Open the sealed datasets, and return what to tell the user."""
    if not settings.path:
        raise UserError(
            "Nothing is sealed. That takes `select.holdout`, a ledger, and a `select.champion` that is one "
            "of `learners`."
        )
    if not (names := file.sealed_in(file.read(settings.path))):
        raise UserError("Nothing is sealed yet. The study's first run draws the datasets.")
    file.append(settings.path, lambda _: [Entry(event="unseal")])
    return (
        f"{'Open already' if settings.opened else 'Opened'}: {counted(len(names), 'dataset')} "
        f"({listing(names)}). The next run fits them. From now on, the audit counts each variant that is run "
        "as an opening."
    )


def in_words(sealed: pd.DataFrame) -> str:
    """Return the line that a run prints about its sealed datasets."""
    names = f"{counted(len(sealed), 'dataset')} ({listing(sealed['dataset'])})"
    if sealed["opened"].any():
        return f"  Opened: {names}."
    return f"  Sealed: {names}. Nothing is fitted on them until `benchmap unseal`."


def described(index: pd.DataFrame, families: Mapping[str, list[str]]) -> dict[str, Seen]:
    """Return what the ledger keeps of each dataset of an index, apart from its scores."""
    index = index.assign(family=family_of(index, families)).sort_values("dataset")
    groups = index["copy_of"].astype("str").fillna(index["dataset"])
    firsts = index["dataset"].groupby(groups).transform("first")
    return {
        row.dataset: Seen(
            data=row.sha256[:HASH_LENGTH],
            copy_of="" if first == row.dataset else first,
            family="" if pd.isna(row.family) else row.family,
            generated=getattr(row, "pool", "real") != "real",
        )
        for row, first in zip(index.itertuples(), firsts, strict=True)
    }
