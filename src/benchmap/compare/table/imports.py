"""Results that users already have: checked, put in our units, and set beside those that the study ran."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmap.compare.table import headings, layout, sheets
from benchmap.compare.table.copies import with_copies
from benchmap.compare.table.headings import says
from benchmap.compare.table.joining import join
from benchmap.compare.table.layout import KEYS
from benchmap.compare.table.units import Clues, in_our_units
from benchmap.config import limits
from benchmap.config.analysis import Scores, Table
from benchmap.config.load import checked
from benchmap.config.schema import DataFile
from benchmap.config.settings import CompareSettings
from benchmap.datasets.columns import as_text
from benchmap.datasets.dataset import RawTable
from benchmap.datasets.readers import formats
from benchmap.errors import UserError, counted, listing, naming, suggest
from benchmap.files import expand_home
from benchmap.metrics import METRICS
from benchmap.notes import Kind, Note

COLUMNS = [
    "dataset", "pool", "learner", "repeat", "fold", "metric", "score", "status", "sd", "origin", "test_share",
    "copy_of",
]  # fmt: skip
_MOST_FOLDS = 10
"""More folds than this, in a single repeat, are likely those of several repeats numbered through."""


@dataclass(frozen=True)
class Gathered:
    scores: pd.DataFrame
    """Every cell that is compared. Folds pair up within one `origin` only."""
    notes: pd.DataFrame


def gather(
    run: pd.DataFrame, baselines: pd.DataFrame, settings: CompareSettings, index: pd.DataFrame | None = None
) -> Gathered:
    """`index` is that of the datasets, which names the copies among them."""
    cells = run.assign(
        origin="run", test_share=run["dataset"].map(baselines.set_index("dataset")["test_share"])
    )
    notes: list[Note] = []
    if source := settings.scores:
        # Beside the study's own scores, a table holds the study's metric.
        likely = not METRICS[run["metric"].iloc[0]].is_negated_loss if len(run) else None
        table = read_table(settings, notes, likely)
        with naming(source.path):
            cells = join(cells, table, source, notes) if len(run) else needing_two(table)
        check_champion(settings.champion, cells)
    cells = with_copies(cells, index, notes).reindex(columns=COLUMNS).sort_values(KEYS, ignore_index=True)
    rows = [(note.text, note.kind.value) for note in notes]
    return Gathered(cells, pd.DataFrame(rows, columns=["note", "kind"]))


def read_table(
    settings: CompareSettings, notes: list[Note], percent_if_unsure: bool | None = True
) -> pd.DataFrame:
    """With None, a doubt about percentages stops it. A check before the run has no need to settle that."""
    source = settings.scores
    assert source is not None
    with naming(source.path):
        raw = _read(settings.folder / expand_home(source.path), source, notes)
        cells = _from_raw(
            raw, source, Clues([Path(source.path).stem, source.sheet or ""], percent_if_unsure), notes
        )
    sizes = [
        f"{counted(cells[key].nunique(), key)} ({listing(cells[key].unique(), most=3)})" for key in KEYS[:2]
    ]
    notes.insert(0, Note(Kind.SIZE, f"It is read as {' and '.join(sizes)}."))
    return cells


def needing_two(cells: pd.DataFrame) -> pd.DataFrame:
    if cells["learner"].nunique() < 2:
        raise UserError(f"two learners are needed, and it has only `{cells['learner'].iloc[0]}`.")
    return cells


def check_champion(champion: str | None, cells: pd.DataFrame) -> None:
    if champion is not None and champion not in (names := list(cells["learner"].unique())):
        raise UserError(f"select.champion: `{champion}` is not a learner. {suggest(champion, names)}")


def from_frame(frame: pd.DataFrame, options: Table, notes: list[Note]) -> pd.DataFrame:
    """`COLUMNS`, with higher being better. The index of `frame` holds line numbers."""
    return with_copies(_from_raw(RawTable(frame), options, Clues([], None), notes), None, notes)


def _from_raw(raw: RawTable, options: Table, clues: Clues, notes: list[Note]) -> pd.DataFrame:
    texts = raw.frame
    if not raw.untyped:
        texts = texts.astype(object).map(as_text, na_action="ignore").astype("str").fillna("")
    texts, captions = sheets.with_one_header(texts, raw.header or list(texts), raw.above, options.drop, notes)
    _check_captions(captions, options)
    cells, titles = layout.lengthen(texts, options, notes)
    if cells["score"].isna().all():
        raise UserError("it holds no scores.")
    _number_folds(cells)
    _unify_spellings(cells, notes)
    _check_repeats(cells)
    clues = replace(clues, texts=[*titles, *captions, *clues.texts])
    cells["test_share"] = options.test_share or _test_shares(cells, notes)
    cells = _complete(in_our_units(cells, options, clues, notes), notes)
    return cells.assign(
        pool=np.where(cells["pool"].astype("str").str.lower() == "generated", "generated", "real"),
        metric="score" if options.higher_is_better else "negated score",
        origin="table",
    ).reindex(columns=COLUMNS)


def _test_shares(cells: pd.DataFrame, notes: list[Note]) -> pd.Series:
    """Too small a share would make the tests within each dataset far too sure.

    Ten folds may be ten of one cross-validation, two of five, or ten random splits. Only numbers for the
    repeats as well tell which. A single seed does not, as repeated cross-validation takes but one.
    """
    given = pd.to_numeric(cells["test_share"].astype("str").str.replace(",", "."), errors="coerce")
    if (wrong := cells["test_share"].notna() & ~given.between(0, 1, "neither")).any():
        first = cells[wrong].iloc[0]
        raise UserError(
            f"line {first['line']}: `{first['test_share']}` is no `test_share`. Write a share such as 0.2."
        )
    datasets = cells["dataset"]
    given = given.groupby(datasets).transform("max")
    folds = cells.groupby(["dataset", "repeat"], dropna=False)["fold"].transform("nunique")
    folds, repeats = (
        folds.groupby(datasets).transform("max"),
        cells["repeat"].groupby(datasets).transform("nunique"),
    )
    single = cells["counts_repeats"] & (repeats == 1) & (folds <= _MOST_FOLDS)
    shown = given.isna() & (folds > 1) & ((repeats > 1) | single)
    if shown.any():
        counts = listing(sorted(folds[shown].unique()))
        text = (
            f"By its repeats and folds, the tests within each dataset take it for {counts}-fold "
            "cross-validation (`test_share`)."
        )
        notes.append(Note(Kind.TEST_SHARE, text))
    if (unknown := given.isna() & ~shown & ((folds > 1) | (repeats > 1))).any():
        count = folds[unknown].max() if folds[unknown].max() > 1 else 5
        which = f" of {listing(datasets[unknown].unique(), most=4)}" * (not unknown.all())
        text = (
            f"It does not show how the folds{which} were made, so the tests within each dataset are left "
            "out. They need `test_share`, the share of a dataset in each test set. For "
            f"{count}-fold cross-validation, write `test_share: {1 / count:.4g}` under `scores`, beside "
            "its `path`."
        )
        notes.append(Note(Kind.NO_TEST_SHARE, text))
    return given.fillna((1 / folds).where(shown))


def _read(path: Path, source: Scores, notes: list[Note]) -> RawTable:
    if path.is_file():
        limits.check(
            path.stat().st_size, limits.TABLE_BYTES, "bytes", "Keep only the columns of names and scores."
        )
    how = source.model_dump(include={"path", "sheet", "separator", "encoding"})
    raw = formats.read(path, checked(DataFile, header=True, **how))
    if raw.guessed_encoding:
        notes.append(Note(Kind.ENCODING, "It is not Unicode, and was read as Windows-1252 (`encoding`)."))
    limits.check(len(raw.frame), limits.TABLE_SCORES, "rows", "Average over the folds.")
    # A dataset's repeated names are numbered. Here they are resolved by the header, or refused.
    kept = [note for note in raw.notes if note.kind != Kind.RENAMED_COLUMN or not raw.header]
    notes += [Note(note.kind, f"{note.text[0].upper()}{note.text[1:]}.") for note in kept]
    return raw


def _check_captions(captions: list[str], options: Table) -> None:
    """A title such as `Test error` is all that tells the direction of many a table."""
    text = " ".join(captions)
    lower = says(text, f"{headings.RATE}|(.* )?(log ?loss|rmse|brier)( .*)?")
    higher = says(text, f"{headings.GAIN}|(.* )?(f1|mcc)( .*)?")
    if lower and not higher and options.higher_is_better:
        raise UserError(
            f"its title `{text}` says that lower is better. Set `higher_is_better: false`, or reword it."
        )


def _number_folds(cells: pd.DataFrame) -> None:
    for key in ("repeat", "fold"):
        text = (
            cells[key].astype("str").str.lower().str.replace(r"[.,]0+$| ", "", regex=True).replace("", np.nan)
        )
        numbers = pd.to_numeric(text, errors="coerce")
        cells[key] = numbers if numbers.count() == text.count() else pd.Categorical(text).codes.astype(float)


def _check_repeats(cells: pd.DataFrame) -> None:
    repeated = cells[cells.duplicated(KEYS, keep=False)]
    if len(repeated):
        first = repeated.iloc[0]
        same = repeated[(repeated[KEYS].fillna(-1) == first[KEYS].fillna(-1)).all(axis=1)]
        raise UserError(
            f"`{first['dataset']}` has more than one score for `{first['learner']}`, on lines "
            f"{listing(same['line'], most=4)}. Rename or remove one, or tell them apart by a column "
            "called `learner`, `fold` or `repeat`."
        )


def _unify_spellings(cells: pd.DataFrame, notes: list[Note]) -> None:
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


def _complete(cells: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Every learner on every fold that anyone has a score for. What it lacks there is a gap."""
    scored = cells["score"].notna()
    # "Beats every rival" must not pass over a learner that was tried and always failed.
    for key, counts in {"dataset": scored, "learner": scored | cells["tried"]}.items():
        if empty := [name for name, stays in counts.groupby(cells[key]).any().items() if not stays]:
            notes.append(Note(Kind.NO_SCORES, f"Left out, having no score at all: {listing(empty)}."))
            cells = cells[~cells[key].isin(empty)]
    place = ["dataset", "repeat", "fold"]
    folds = cells.dropna(subset="score").drop_duplicates(place)[[*place, "pool", *layout.FACTS]]
    layout.check_size(0, 0, len(folds) * cells["learner"].nunique())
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
