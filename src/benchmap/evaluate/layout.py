"""Which cells and trials a study has, the keys that they are cached under, and which shard each falls to."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmap.config.settings import EvaluateSettings
from benchmap.evaluate.folds import Handicap
from benchmap.evaluate.plan import layout_path, positive_of
from benchmap.seeds import digest


@dataclass(frozen=True)
class SavedFold:
    """One fold of one saved dataset."""

    file: Path
    layout: Path | None
    positive: int | None
    repeat: int
    fold: int
    handicap: Handicap
    hash: str
    """The hash of the data, the test rows, the handicap, and the repeat, which varies the learners' seed."""
    test: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class Fit:
    """One trial of a cell. A cell that is not tuned has one."""

    dataset: str
    learner: str
    trial: int
    split: SavedFold
    key: str
    timeout_key: str
    """The key under which a time-out is noted, to skip the trial's other folds of the dataset."""


@dataclass(frozen=True)
class Pair:
    """One learner on one dataset."""

    dataset: str
    pool: str
    learner: str
    fingerprints: dict[int, str]
    """The fingerprint of each trial, by its number."""
    all_splits: str
    """The hash of the dataset's folds, those of other shards too."""
    splits: list[SavedFold]

    def fits(self, split: SavedFold) -> Iterator[Fit]:
        for trial, fingerprint in self.fingerprints.items():
            key = digest(split.hash, fingerprint)
            yield Fit(self.dataset, self.learner, trial, split, key, self._timeout_keys[trial])

    @cached_property
    def _timeout_keys(self) -> dict[int, str]:
        return {trial: digest("pair", self.all_splits, each) for trial, each in self.fingerprints.items()}


def splits_of(
    index: pd.DataFrame, folds: pd.DataFrame, settings: EvaluateSettings
) -> dict[str, list[SavedFold]]:
    outdir = settings.outdir
    entries = {entry.dataset: entry for entry in index.itertuples()}
    found: dict[str, list[SavedFold]] = {dataset: [] for dataset in entries}
    for dataset, rows in folds.groupby("dataset", sort=False):
        entry, data = entries[dataset], data_hash(entries[dataset])
        saved = outdir / entry.file, layout_path(entry, outdir), positive_of(entry)
        for repeat, fold, test in zip(rows["repeat"], rows["fold"], rows["test"], strict=True):
            handicap = Handicap.of(settings.evaluate, settings.seed, repeat, fold)
            rows_hash = hashlib.sha256(test.astype("<i8").tobytes()).hexdigest()
            whole = digest(data, rows_hash, astuple(handicap), repeat)
            found[dataset].append(SavedFold(*saved, repeat, fold, handicap, whole, test))
    return found


def pairs(
    index: pd.DataFrame,
    folds: pd.DataFrame,
    fingerprints: dict[str, dict[int, str]],
    settings: EvaluateSettings,
    more_pools: Iterable[str] = (),
) -> Iterator[Pair]:
    """Yield the study's pairs, large datasets first so that the workers finish together.

    `more_pools` are the pools whose datasets are yet to be made.
    """
    if not fingerprints:
        return
    sampled = {rival.name for rival in settings.sampled}
    # A member's search scores within the fit, so there the positive class is part of the key.
    scoring = {each.name for each in settings.everyone if each.recipe().searching_members}
    # With no real dataset, `select` takes the generated ones.
    everywhere = settings.sampled_pool not in {*index["pool"], *more_pools}
    by_dataset = splits_of(index, folds, settings)
    by_size = index.assign(size=index["rows"] * index["features"]).sort_values(["size", "dataset"])
    for entry in by_size[::-1].itertuples():
        splits = by_dataset[entry.dataset]
        all_splits = digest([split.hash for split in splits])
        for name, own in fingerprints.items():
            if name in scoring:
                own = {trial: digest(each, positive_of(entry)) for trial, each in own.items()}
            if name not in sampled or everywhere or entry.pool == settings.sampled_pool:
                yield Pair(entry.dataset, entry.pool, name, own, all_splits, splits)


def pairs_of_shard(all_pairs: Iterator[Pair], share: str) -> Iterator[Pair]:
    """Yield a share such as `2-of-3`. Each learner's cells go to the shards in turn, to spread slow ones."""
    number, shards = map(int, share.split("-of-"))
    next_shard: dict[str, int] = {}
    for pair in all_pairs:
        first = next_shard.get(pair.learner, int(min(pair.fingerprints.values())[:8], 16))
        next_shard[pair.learner] = first + len(pair.splits)
        if splits := pair.splits[(number - 1 - first) % shards :: shards]:
            yield replace(pair, splits=splits)


def data_hash(entry: Any) -> str:
    """Return the hash of a dataset's content, groups and given folds, from its row of the index."""
    return digest(entry.sha256, None if pd.isna(entry.layout) else entry.layout_sha256)
