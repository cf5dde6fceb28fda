"""Splits CSV and its relatives into rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from statistics import median_low

from benchmap.datasets.dataset import RawTable
from benchmap.datasets.limits import Plan
from benchmap.datasets.readers import grid
from benchmap.errors import UserError

# In order of preference. Commas come late because they may be decimal marks.
_USUAL = [(separator, quote) for quote in "\"'" for separator in "\t;|,"]
_UNUSUAL = [(separator, '"') for separator in " \x01\x1f~^:"]
_SAMPLE_ROWS = 300
_SAMPLE_CHARACTERS = 2_000_000
_LINE = re.compile(r".*\n|.+")


def read(text: str, header: bool | None, separator: str | None, plan: Plan) -> RawTable:
    csv.field_size_limit(2**31 - 1)
    if hint := re.match(r'"?sep=(.)"?[^\w\n]*\n', text):
        text, separator = "\n" + text[hint.end() :], separator or hint[1]
    text = _standard_quotes(text)
    sample = _sample(text)
    separator, quote = (separator, '"') if separator else _dialect(sample)
    if separator == " ":
        text = re.sub(r"^ +| +$", "", text.replace("\t", " "), flags=re.MULTILINE)
        sample = _sample(text)
    if widths := [len(row) for _, row in _rows(sample, separator, quote) if any(row)]:
        rows_per_line = len(widths) / _lines(sample)
        plan.check(round(_lines(text) * rows_per_line) - 1, median_low(widths))
    table = grid.to_table(_checked_rows(text, separator, quote), header)
    table.decimal = "," if separator == ";" else None
    return table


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


def _rows(text: str, separator: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line on which it starts."""
    lines = (line[0] for line in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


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


def _checked_rows(text: str, separator: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows, and refuse an unclosed quote, which would take in the rows after it."""
    for number, row in _rows(text, separator, quote):
        if "\n" in (joined := separator.join(row)) and len(row) > 1 and separator != " ":
            lines = [line for line in joined.split("\n") if line]
            if len(lines) > 1 and all(line.count(separator) == len(row) - 1 for line in lines):
                raise UserError(f"line {number} opens a quote that runs over the next rows. Close it.")
        yield number, row
