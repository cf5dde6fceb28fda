"""Makes a table's cells a full grid: one name for each learner and dataset, and one cell for each fold."""

import numpy as np
import pandas as pd

from benchmap.compare.table.rows import KEYS, check_size
from benchmap.errors import UserError, counted, listing
from benchmap.notes import Kind, Note


def check_repeats(cells: pd.DataFrame) -> None:
    repeated = cells[cells.duplicated(KEYS, keep=False)]
    if len(repeated):
        first = repeated.iloc[0]
        same = repeated[(repeated[KEYS].fillna(-1) == first[KEYS].fillna(-1)).all(axis=1)]
        raise UserError(
            f"`{first['dataset']}` has more than one score for `{first['learner']}`, on lines "
            f"{listing(same['line'], most=4)}. Rename or remove one, or tell them apart by a column "
            "called `learner`, `fold` or `repeat`, or named under `columns`."
        )


def unify_spellings(cells: pd.DataFrame, notes: list[Note]) -> None:
    """Two names that look alike and never meet on a fold are one name, and its scores would be split."""
    for key in ("dataset", "learner"):
        names = (
            cells[key].value_counts(sort=False).sort_values(ascending=False, kind="stable").index.to_series()
        )
        cased = names.str.normalize("NFKC").str.casefold().str.split().str.join(" ")
        loose = cased.str.replace(r"[\s_-]|\.$", "", regex=True)
        for _, alike in names[loose.duplicated(keep=False)].groupby(loose):
            pair, rows = f"`{alike.iloc[0]}` and `{alike.iloc[1]}`", cells[key].isin(alike)
            if cells[rows].duplicated([other for other in KEYS if other != key]).any():
                text = f"{pair} both have scores, so they are kept as two {key}s."
                notes.append(Note(Kind.SIMILAR_NAMES, text))
            elif cased[alike].nunique() == 1:
                notes.append(Note(Kind.MERGED_SPELLINGS, f"{pair} are read as one {key}."))
                cells.loc[rows, key] = alike.iloc[0]
            else:
                raise UserError(f"{pair} seem to be one {key}. Spell them alike.")


def complete(cells: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Give every learner a cell on every fold that has any score. A cell that it lacked is a gap."""
    scored = cells["score"].notna()
    # "Beats every rival" must not pass over a learner that was tried and always failed.
    for key, counts in {"dataset": scored, "learner": scored | cells["tried"]}.items():
        if empty := [name for name, stays in counts.groupby(cells[key]).any().items() if not stays]:
            notes.append(Note(Kind.NO_SCORES, f"Left out, having no score at all: {listing(empty)}."))
            cells = cells[~cells[key].isin(empty)]
    place = ["dataset", "repeat", "fold"]
    folds = (
        cells.dropna(subset="score")
        .drop_duplicates(place)
        .drop(columns=["learner", "score", "sd", "tried", "line"])
    )
    check_size(0, 0, len(folds) * cells["learner"].nunique())
    every = folds.merge(cells[["learner"]].drop_duplicates(), "cross")
    cells = every.merge(cells[[*KEYS, "score", "sd"]], "left", KEYS)
    gaps = cells["score"].isna()
    failed = gaps.groupby([cells["learner"], cells["dataset"]]).any().groupby("learner")
    partly = failed.all() & ~gaps.groupby(cells["learner"]).all()
    if len(always := partly[partly]) and len(folds) > folds["dataset"].nunique():
        raise UserError(
            f"`{always.index[0]}` lacks folds that others have, on every dataset. Give all learners the "
            "same folds, or average over the folds first."
        )
    if gaps.any():
        counts = failed.sum().loc[lambda count: count > 0].sort_values(ascending=False, kind="stable")
        learners = listing((f"{name} ({count})" for name, count in counts.items()), most=5)
        text = (
            f"It has {counted(int(gaps.sum()), 'gap')}. These rank last on so many datasets: {learners}. No "
            "learner gains by a gap in any test."
        )
        notes.append(Note(Kind.GAPS, text))
    return cells.assign(status=np.where(gaps, "gap", "ok"))
