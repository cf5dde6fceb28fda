"""A user's table beside the scores that the study ran."""

import pandas as pd

from benchmap.datasets.columns import letters_of
from benchmap.errors import UserError, listing
from benchmap.metrics import is_users_metric, mentioned, metric_of
from benchmap.notes import Kind, Note


def join(run: pd.DataFrame, table: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    if both := sorted(set(run["learner"]) & set(table["learner"])):
        raise UserError(
            f"`{both[0]}` is also one of `learners`. Give that another `name`, or `drop` this one."
        )
    ours = list(run.loc[run["pool"] == "real", "dataset"].unique())
    table = table.assign(
        dataset=table["dataset"].replace(_our_names(table["dataset"], ours, notes)), pool="real"
    )
    shared = set(ours) & set(table["dataset"])
    if not shared:
        raise UserError(
            f"it shares no dataset with the study. It has {listing(table['dataset'].unique(), most=4)}, and "
            f"the study has {listing(ours, most=4) or 'no real ones'}. Use the same names."
        )
    for side, names in {"the table": table["dataset"].unique(), "the study": ours}.items():
        if alone := sorted(set(names) - shared):
            notes.append(Note(Kind.UNMATCHED, f"Not compared, being in {side} only: {listing(alone)}."))
    metric = run["metric"].iloc[0]
    if is_users_metric(metric):
        raise UserError(
            f"its scores cannot be checked against your own metric, {metric}. Choose a built-in one."
        )
    table = in_metric(table[table["dataset"].isin(shared)], metric, "scores", notes)
    text = (
        f"Its scores come from other folds than those of {listing(run['learner'].unique())}, and perhaps "
        "from other versions of the data, so differences between the two are less sure. They are taken for "
        f"{metric}."
    )
    notes.append(Note(Kind.OTHER_FOLDS, text))
    kept = run[run["dataset"].isin(shared) | (run["pool"] != "real")]
    return pd.concat([kept, table])


def in_metric(table: pd.DataFrame, metric: str, key: str, notes: list[Note]) -> pd.DataFrame:
    """Return a table's scores as those of the study's metric. `key` is the table's in the config."""
    is_loss = metric_of(metric).is_negated_loss
    _check_metric(table, metric, key)
    if is_loss and table["score"].max() > 0:
        raise UserError(
            f"the study's metric is {metric}. If these are losses, set `higher_is_better: false`."
        )
    if not is_loss and table["negated"].any():
        notes.append(Note(Kind.FROM_ERRORS, f"Its values are read as errors, so {metric} is 1 minus each."))
        table = table.assign(score=1 + table["score"])
    if not is_loss and not table["score"].dropna().between(-1, 1).all():
        raise UserError(
            f"its values cannot be {metric}, the study's metric. Check `percent` and `evaluate.metric`."
        )
    return table.assign(metric=metric)


def _check_metric(table: pd.DataFrame, metric: str, key: str) -> None:
    """Refuse scores that the table's own words show to be of another metric than the study's."""
    for known in table["known"].dropna().unique():
        if known.counterpart not in (metric, "any") and known not in mentioned(metric.removeprefix("neg_")):
            fix = (
                f"Write `metric: {known.counterpart}` under `evaluate`, or choose"
                if known.counterpart
                else "Choose"
            )
            raise UserError(
                f"it holds the {known.title}, and the study's metric is {metric}. {fix} other scores with "
                f"`{key}.metric`. If the heading is wrong, correct it."
            )
    if len(names := table["metric"].unique()) > 1:
        raise UserError(
            f"it holds several metrics ({listing(names)}), and the study one. Name it with `{key}.metric`."
        )


def _our_names(theirs: pd.Series, ours: list[str], notes: list[Note]) -> dict[str, str]:
    """Names that differ only in case and punctuation, where that leaves no doubt."""

    def by_letters(names: set[str]) -> dict[str, str]:
        letters = pd.Series({name: letters_of(name) for name in sorted(names)}, dtype="str")
        return {key: name for name, key in letters.drop_duplicates(keep=False).items()}

    loose, wanted = by_letters(set(theirs) - set(ours)), by_letters(set(ours) - set(theirs))
    renamed = {name: wanted[key] for key, name in loose.items() if key in wanted}
    if renamed:
        text = f"Matched by spelling: {listing(f'{old} = {new}' for old, new in renamed.items())}."
        notes.append(Note(Kind.MERGED_SPELLINGS, text))
    return renamed
