"""Stratified subsamples of a dataset's rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmap.datasets import limits
from benchmap.datasets.dataset import TARGET, Dataset, categories, given_folds
from benchmap.errors import UserError
from benchmap.notes import Kind, Note
from benchmap.seeds import derive


def sampled_rows(dataset: Dataset, most_rows: int | None, seed: int) -> np.ndarray:
    """Choose at most `most_rows` rows, in their order, keeping every class and the classes' shares."""
    limits.check_rows(min(len(dataset.frame), most_rows or len(dataset.frame)))
    if most_rows is None or len(dataset.frame) <= most_rows:
        return np.arange(len(dataset.frame))
    return stratified_rows(dataset.frame[TARGET], most_rows, seed)


def stratified_rows(labels: pd.Series, most_rows: int, seed: int) -> np.ndarray:
    codes = pd.factorize(labels)[0]
    sizes = np.bincount(codes)
    if len(sizes) > most_rows:
        raise UserError(f"`max_rows` is {most_rows}, too few for {len(sizes)} classes. Raise it.")
    shuffled = np.random.default_rng(derive(seed, "subsample")).permutation(len(codes))
    turn = pd.Series(codes[shuffled]).groupby(codes[shuffled]).cumcount().to_numpy()
    # Sainte-Laguë apportionment, after a first row for each class.
    priority = np.where(turn == 0, 0, (turn + 0.5) / sizes[codes[shuffled]])
    return np.sort(shuffled[np.argsort(priority, kind="stable")[:most_rows]])


def subsample(dataset: Dataset, most_rows: int | None, seed: int) -> Dataset:
    """Cut the dataset to its `sampled_rows`, and note that."""
    if len(kept := sampled_rows(dataset, most_rows, seed)) == len(dataset.frame):
        return dataset
    frame = dataset.frame.iloc[kept].reset_index(drop=True)
    frame = pd.DataFrame({name: c if c.dtype == float else categories(c) for name, c in frame.items()})
    note = f"kept a stratified subsample of {len(kept):,} of its {len(dataset.frame):,} rows (`max_rows`)"
    layout = dataset.layout
    if layout is not None:
        layout = layout.iloc[kept].reset_index(drop=True)
        if not given_folds(layout).empty:
            note += "; its scores cannot stand beside published ones on these splits"
    return replace(dataset, frame=frame, layout=layout, notes=(*dataset.notes, Note(Kind.SUBSAMPLE, note)))
