"""Which cells a study has, the keys that they are cached under, and which shard each falls to."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmap.config.settings import EvaluateSettings
from benchmap.evaluate.plan import layout_path
from benchmap.seeds import digest


@dataclass(frozen=True)
class SavedFold:
    """One fold of one saved dataset."""

    file: Path
    layout: Path | None
    repeat: int
    fold: int
    hash: str
    """The hash of the data and the test rows."""
    test: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class Cell:
    dataset: str
    learner: str
    split: SavedFold
    key: str
    pair_key: str
    """The key under which a time-out is noted, to skip the learner's other folds of the dataset."""


@dataclass(frozen=True)
class Pair:
    """One learner on one dataset."""

    dataset: str
    pool: str
    learner: str
    fingerprint: str
    key: str
    splits: list[SavedFold]

    def cells(self) -> Iterator[Cell]:
        for split in self.splits:
            yield Cell(self.dataset, self.learner, split, digest(split.hash, self.fingerprint), self.key)


def splits_of(index: pd.DataFrame, folds: pd.DataFrame, outdir: Path) -> dict[str, list[SavedFold]]:
    places = {
        entry.dataset: (outdir / entry.file, layout_path(entry, outdir), data_hash(entry).encode())
        for entry in index.itertuples()
    }
    found: dict[str, list[SavedFold]] = {dataset: [] for dataset in places}
    for row in folds.itertuples():
        file, layout, data = places[row.dataset]
        both = hashlib.sha256(data + row.test.astype("<i8").tobytes()).hexdigest()
        found[row.dataset].append(SavedFold(file, layout, row.repeat, row.fold, both, row.test))
    return found


def pairs(
    index: pd.DataFrame,
    folds: pd.DataFrame,
    fingerprints: dict[str, str],
    settings: EvaluateSettings,
    more_pools: Iterable[str] = (),
) -> Iterator[Pair]:
    """Yield the study's pairs, large datasets first so that the workers finish together.

    `more_pools` are the pools whose datasets are yet to be made.
    """
    if not fingerprints:
        return
    sampled = {rival.name for rival in settings.sampled}
    # With no real dataset, `select` takes the generated ones.
    everywhere = settings.sampled_pool not in {*index["pool"], *more_pools}
    by_dataset = splits_of(index, folds, settings.outdir)
    by_size = index.assign(size=index["rows"] * index["features"]).sort_values(["size", "dataset"])
    for entry in by_size[::-1].itertuples():
        splits = by_dataset[entry.dataset]
        all_splits = digest([split.hash for split in splits])
        for name, fingerprint in fingerprints.items():
            if name not in sampled or everywhere or entry.pool == settings.sampled_pool:
                key = digest("pair", all_splits, fingerprint)
                yield Pair(entry.dataset, entry.pool, name, fingerprint, key, splits)


def pairs_of_shard(all_pairs: Iterator[Pair], share: str) -> Iterator[Pair]:
    """Yield a share such as `2-of-3`. Each learner's cells go to the shards in turn, to spread slow ones."""
    number, shards = map(int, share.split("-of-"))
    next_shard: dict[str, int] = {}
    for pair in all_pairs:
        first = next_shard.get(pair.learner, int(pair.fingerprint[:8], 16))
        next_shard[pair.learner] = first + len(pair.splits)
        if splits := pair.splits[(number - 1 - first) % shards :: shards]:
            yield replace(pair, splits=splits)


def data_hash(entry: Any) -> str:
    """Return the hash of a dataset's content, groups and given folds, from its row of the index."""
    return digest(entry.sha256, None if pd.isna(entry.layout) else entry.layout_sha256)
