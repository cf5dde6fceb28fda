"""Splits CSV and its relatives into rows of cells."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from statistics import median_low

from benchmap.datasets.dataset import RawTable
from benchmap.datasets.limits import Plan
from benchmap.datasets.readers import grid, orange
from benchmap.errors import UserError, listing
from benchmap.notes import Kind, Note

# In order of preference. Commas come late because they may be decimal marks.
_USUAL = [(separator, quote) for quote in "\"'" for separator in "\t;|,"]
_UNUSUAL = [(separator, '"') for separator in " \x01\x1f~^:"]
_SAMPLE_ROWS = 300
_SAMPLE_CHARACTERS = 2_000_000
_C45_ENDING = r"\. *\|[^|,\n]*$"
_LINE = re.compile(r".*\n|.+")


def parser(text: str, header: bool | None, separator: str | None, plan: Plan) -> Callable[[], RawTable]:
    """Settle how the text is split, check its size, and return the function that reads it."""
    csv.field_size_limit(2**31 - 1)
    notes: list[Note] = []
    if hint := re.match(r'"?sep=(.)"?[^\w\n]*\n', text):
        text, separator = "\n" + text[hint.end() :], separator or hint[1]
    # Trying each separator on very long lines would take minutes.
    plan.check(0, min(map(_cells_at_a_glance, islice(_LINE.finditer(text), 10)), default=0))
    text = _standard_quotes(text)
    if separator in (None, ",") and _has_c45_endings(_sample(text)):
        text, separator = re.sub(f"(?m){_C45_ENDING}", "", text), ","
        notes.append(
            Note(Kind.SKIPPED_TEXT, "left out the full stop that ends each row, and the `|` remark after it")
        )
    separator, quote = (separator, '"') if separator else _dialect(_sample(text))
    if separator == " ":
        text = re.sub(r"^ +| +$", "", text.replace("\t", " "), flags=re.MULTILINE)
    sample = _sample(text)
    if widths := [len(row) for _, row in _rows(sample, separator, quote) if any(row)]:
        rows_per_line = len(widths) / _lines(sample)
        plan.check(round(_lines(text) * rows_per_line) - 1, median_low(widths))
    if separator == "\t" and _has_runs_of_tabs(text):
        text = re.sub("\t\t+", "\t", text)
        notes.append(
            Note(Kind.SKIPPED_TEXT, "several tabs in a row are read as one, which gives all rows one width")
        )
    # Only the rows hold on to the text, so that it is freed once they are read.
    rows, declared = orange.split_off(_checked_rows(text, separator, quote, notes))

    def read() -> RawTable:
        table = grid.to_table(rows, True if declared else header)
        orange.declare(table, declared)
        table.decimal = "," if separator == ";" else None
        table.notes += notes
        return table

    return read


def _cells_at_a_glance(line: re.Match[str]) -> int:
    return 1 + (max(map(line[0].count, "\t;|,")) or len(line[0].split()) - 1)


def _has_c45_endings(sample: str) -> bool:
    """Return whether rows end as in C4.5's files, with a full stop and a remark after a bar."""
    lines = [line for line in sample.split("\n") if line.strip() and not line.startswith("|")]
    ended = [line for line in lines if "," in line and line.count("|") == 1 and re.search(_C45_ENDING, line)]
    return len(ended) >= max(2, 0.9 * len(lines) - 1)


def _has_runs_of_tabs(text: str) -> bool:
    """Return whether lines differ in their number of tabs, but not in their number of values."""
    if "\t\t" not in text:
        return False
    tabs, values = set(), set()
    for line in _LINE.finditer(text):
        cells = line[0].strip().split("\t")
        if len(cells) > 1:
            tabs.add(len(cells))
            values.add(len(cells) - cells.count(""))
        if len(values) > 1:
            return False
    return len(tabs) > 1


def _lines(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


def _sample(text: str) -> str:
    """Return the first lines of the text, and at least ten however long they are."""
    end = 0
    for number, line in enumerate(islice(_LINE.finditer(text), _SAMPLE_ROWS)):
        if number >= 10 and end > _SAMPLE_CHARACTERS:
            break
        end = line.end()
    return text[:end]


def _rows(
    text: str, separator: str, quote: str, written: list[str] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line on which it starts. `written` holds its lines until the next is read."""
    taken = [] if written is None else written

    def lines() -> Iterator[str]:
        for line in _LINE.finditer(text):
            taken.append(line[0])
            yield taken[-1]

    number = 1
    for row in csv.reader(lines(), delimiter=separator, quotechar=quote, skipinitialspace=True):
        yield number, row
        number += len(taken)
        taken.clear()


def _standard_quotes(text: str) -> str:
    r"""Undo the \" of R and Spark, and the quotes of a spreadsheet that took each line for one cell."""
    lines = [line for line in _sample(text).split("\n") if line]
    if len(lines) > 1 and all(re.fullmatch(r'"(?:[^"]|"")*+"', line) for line in lines):
        return re.sub(r'^"(.*)"$', lambda line: line[1].replace('""', '"'), text, flags=re.MULTILINE)
    # Elsewhere a backslash may end a cell, as in "C:\", or stand before a doubled quote.
    if '\\"' in text and re.search(r'\\"[^"\s,;|]', text):
        return text.replace('\\"', '""')
    return text


def _dialect(sample: str) -> tuple[str, str]:
    """Return the separator and quote that give the most neighbouring rows one width."""

    def agreement(dialect: tuple[str, str]) -> float:
        if dialect[0] not in sample:
            return 0
        rows = [row for _, row in _rows(sample, *dialect) if "".join(row).strip()]
        widths = [len(row) for row in rows if not row[0].startswith("#")] or [len(row) for row in rows]
        # Commas in footnotes would speak for splitting at decimal commas.
        pairs = list(pairwise(widths[: max(len(widths) - 5, 8)]))
        return sum(above == below > 1 for above, below in pairs) / max(len(pairs), 1)

    scores = {dialect: agreement(dialect) for dialect in _USUAL}
    if max(scores.values()) < 0.4:
        scores |= {dialect: agreement(dialect) for dialect in _UNUSUAL}
    if not any(scores.values()):
        return next((dialect for dialect in _USUAL if dialect[0] in sample), _UNUSUAL[0])
    return max(scores, key=scores.__getitem__)


def _checked_rows(
    text: str, separator: str, quote: str, notes: list[Note]
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows. Refuse a stray quote, which would take in the rows after it."""
    written: list[str] = []
    between, mark = re.escape(separator), re.escape(quote)
    cell = rf" *+(?:{mark}(?:[^{mark}]|{mark}{mark})*+{mark}[ \t]*?|(?!{mark})[^{between}\n]*+)"
    standard, like_rows = re.compile(rf"{cell}(?:{between}{cell})*\n?"), []
    for number, row in _rows(text, separator, quote, written):
        if len(written) > 1:
            if not standard.fullmatch("".join(written)):
                raise UserError(f"line {number} opens a quote that runs over the next rows. Close it.")
            if all(line.count(separator) == len(row) - 1 for line in written):
                like_rows.append(number)
        yield number, row
    if like_rows:
        text = (
            f"quoted text runs over several lines that look like rows, from line {listing(like_rows, most=3)}"
        )
        notes.append(Note(Kind.COLUMN_TYPE, text))
