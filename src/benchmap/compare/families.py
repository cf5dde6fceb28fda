"""Families of related datasets. Each counts as one dataset, whose scores are the means of its members'."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from benchmap.errors import UserError, suggest

ENDING = " (family)"
"""This ends the name under which a family stands among the datasets."""

Families = Mapping[str, Sequence[str]]


def is_family(dataset: object) -> bool:
    return str(dataset).endswith(ENDING)


def check_members(families: Families, known: Collection[str]) -> None:
    for family, members in families.items():
        if family + ENDING in known:
            raise UserError(f"compare.families: a dataset is called `{family}{ENDING}`. Rename the family.")
        for name in members:
            if name not in known:
                raise UserError(
                    f"compare.families.{family}: there is no dataset `{name}`. {suggest(name, known)}"
                )


def family_of(table: pd.DataFrame, families: Families) -> pd.Series:
    """Return the family of each row's dataset, by its name among the datasets. Copies share theirs."""
    named = table["dataset"].map({name: family + ENDING for family in families for name in families[family]})
    if "copy_of" not in table or named.isna().all():
        return named.astype("str")
    groups = named.groupby(table["copy_of"].astype("str").fillna(table["dataset"]))
    if (counts := groups.nunique()).max() > 1:
        raise UserError(
            f"compare.families: `{counts.idxmax()}` and its copies are in different families. Join them."
        )
    return groups.transform("first").astype("str")


def related_in(index: pd.DataFrame, families: Families) -> pd.DataFrame:
    """Return the datasets of an index, each with `copy_of` and `dataset_family`."""
    return index[["dataset", "copy_of"]].assign(dataset_family=family_of(index, families))


def with_families(cells: pd.DataFrame, families: Families) -> pd.DataFrame:
    """Set `dataset_family`. Only scores of one metric can be averaged, and only within one pool."""
    cells = cells.assign(dataset_family=family_of(cells, families))
    for column in ("metric", "pool"):
        if (counts := cells.groupby("dataset_family")[column].nunique()).gt(1).any():
            raise UserError(
                f"compare.families.{counts.idxmax().removesuffix(ENDING)}: its datasets differ in their "
                f"{column}, so their scores cannot be averaged. Split the family."
            )
    return cells


def with_family_means(scores: pd.DataFrame, families: pd.Series, in_logs: pd.Series) -> pd.DataFrame:
    """Add a row for each family. `in_logs` marks the datasets whose scores are negated errors with units."""
    means = {
        family: family_mean(scores.reindex(names).to_numpy(float), in_logs[names].all())
        for family, names in families.groupby(families).groups.items()
    }
    rows = pd.DataFrame.from_dict(means, orient="index", columns=scores.columns)
    return pd.concat([scores, rows]).rename_axis(index="dataset", columns=scores.columns.name).sort_index()


def family_mean(members: np.ndarray, in_logs: bool) -> np.ndarray:
    """Return each column's mean, or the geometric mean of negated errors. One failure fails the family.

    An error of 0 would erase the other members, so it counts as half the least error on its dataset.

    >>> family_mean(np.array([[0.0, 0, -2], [-9, -1, -2]]), in_logs=True).round(9).tolist()
    [-3.0, -1.0, -2.0]
    """
    if not in_logs:
        return members.mean(axis=0)
    errors = np.abs(members)
    least = np.min(errors, axis=1, keepdims=True, where=errors > 0, initial=np.inf)
    floored = np.where(errors == 0, np.nan_to_num(least / 2, posinf=1), errors)
    return np.where(errors.any(axis=0), -np.exp(np.log(floored).mean(axis=0)), 0.0)
