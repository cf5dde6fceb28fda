"""The columns that say how a run ended. Only a known success gives a score."""

import pandas as pd

from benchmap.compare.table import entries, headings
from benchmap.compare.table.headings import says
from benchmap.errors import UserError, config_line, counted, listing
from benchmap.metrics import words
from benchmap.notes import Kind, Note

_STATUS = r"((run|job|trial|task|exit|fit|training|experiment) )?(status|state)"
_SUCCESS = (
    r"((status|state|trial state|run status|status type) )?(ok|okay|success(ful)?|succeeded|finished"
    r"|completed?|done|passed|true)"
)
_NO_SUCCESS = (
    r"running|pending|queued|scheduled|killed|abort(ed)?|cancell?ed|memout|preempted|pruned|gap|false"
)
_TRUE, _FALSE = ("true", "t", "yes", "y", "1", "1 0"), ("false", "f", "no", "n", "0", "0 0")
_GOOD_FLAG = r"((is|has) )?(success(ful)?|succeeded|ok|completed?|finished|done)"
_BAD_FLAG = r"((is|was|has) )?(imputed|failed|crashed|timed out|timeout)"


def failures(frame: pd.DataFrame, dropped: list[str], notes: list[Note]) -> dict[str, pd.Series]:
    """Return each such column by its name, as whether each row is no result."""
    found = {}
    for name, column in frame.items():
        is_status = says(name, _STATUS) or headings.owner(name, _STATUS, list(frame)) is not None
        if not is_status and not says(name, f"{_GOOD_FLAG}|{_BAD_FLAG}"):
            continue
        said = column.map({value: words(value) for value in column.unique()})
        is_blank = entries.are_gaps(column) & ~entries.are_failures(column)
        if is_status and not column.str.contains(r"^[0-9]*[.,][0-9]*[1-9]").any():
            failed = ~is_blank & ~said.str.fullmatch(_SUCCESS)
            _check_known(column, said[~is_blank], [*dropped, name])
        elif says(name, ".*imputed") and (
            said[~is_blank].isin(_FALSE + _TRUE).all() or said.isin(_FALSE).any()
        ):
            failed = ~is_blank & ~said.isin(_FALSE)
        elif not is_status and said[~is_blank].isin(_TRUE + _FALSE).all():
            failed = said.isin(_TRUE if says(name, _BAD_FLAG) else _FALSE)
        else:
            continue
        found[name] = failed
        if failed.any():
            text = (
                f"In {counted(int(failed.sum()), 'row')}, `{name}` is "
                f"{listing(column[failed].unique(), most=4)}, so "
                f"they give no score. If that is wrong, write {config_line('drop', [*dropped, name])}."
            )
            notes.append(Note(Kind.STATUS, text))
    return found


def _check_known(column: pd.Series, said: pd.Series, to_drop: list[str]) -> None:
    """Refuse a status in words or numbers that do not show which runs succeeded."""
    is_failure = said.str.fullmatch(_NO_SUCCESS) | entries.are_failures(column[said.index])
    if not said.str.fullmatch(_SUCCESS).any() and not is_failure.all():
        raise UserError(
            f"`{column.name}` is {listing(column[said.index].unique(), most=4)}, and never a known "
            "success. Write `ok` for each run that succeeded. "
            f"If all did, write {config_line('drop', to_drop)}."
        )
