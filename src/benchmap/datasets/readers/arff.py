"""One reader for ARFF, dense or sparse, and for KEEL's dialect of it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from benchmap.datasets import limits
from benchmap.datasets.dataset import RawTable, distinct_names
from benchmap.errors import UserError, naming
from benchmap.notes import Kind, Note

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A quote opens only at the start of a value, so O'Brien needs none.
_QUOTED_VALUE = rf"(?<![^\s,{{])(?:{_QUOTED})"
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED_VALUE}|[^%])*")
_FIELD = re.compile(rf"((?:{_QUOTED_VALUE}|[^,])*)(,|$)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.+)")
_MISSING = ("?", "<null>", "")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATES = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d",
    "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p",
    "EEE": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "XXX": "%z",
}  # fmt: skip


@dataclass
class _Attribute:
    name: str
    kind: str
    levels: dict[str, int] = field(default_factory=dict)
    date_format: str | None = None
    omitted: float = 0.0
    """What a sparse row means by leaving the value out."""

    def number(self, token: str) -> float:
        """Return a token as a number: its value, its level's code, or its date's day."""
        if token in _MISSING:
            return math.nan
        text = _unquote(token) if token[0] in "'\"" else token
        if self.kind == "string":
            return self.levels.setdefault(text, len(self.levels))
        try:
            if self.kind == "nominal":
                return self.levels[text]
            return float(text) if self.kind == "numeric" else _days(text, self.date_format)
        except KeyError:
            raise UserError(f"`{text}` is not among the declared values of `{self.name}`.") from None
        except ValueError:
            raise UserError(f"`{text}` does not fit `{self.name}`, which is declared {self.kind}.") from None

    def column(self, numbers: np.ndarray) -> np.ndarray | pd.Categorical:
        if self.kind in ("numeric", "date"):
            return numbers
        return pd.Categorical.from_codes(np.nan_to_num(numbers, nan=-1).astype(int), list(self.levels))


@dataclass
class _Header:
    attributes: list[_Attribute] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


def looks_like_arff(text: str) -> bool:
    return re.search(r"^[ \t]*@attribute\s", text[:1_000_000], re.IGNORECASE | re.MULTILINE) is not None


def read(text: str, plan: limits.Plan = limits.UNKNOWN) -> RawTable:
    _check_size(text, plan)
    lines = _content_lines(text)
    header = _read_header(lines)
    attributes = header.attributes
    omitted = np.array([attribute.omitted for attribute in attributes])
    rows = dict(lines)
    if not rows:
        raise UserError("there are no rows after @data.")
    plan.check(len(rows), len(attributes))
    values = np.empty((len(rows), len(attributes)))
    for position, (number, line) in enumerate(rows.items()):
        try:
            sparse = line[0] == "{"
            values[position] = _sparse_row(line, attributes, omitted) if sparse else _row(line, attributes)
        except UserError as error:  # `naming` would take longer than a short row does.
            raise UserError(f"line {number}: {error}") from None

    dated = [attribute.name for attribute in attributes if attribute.kind == "date"]
    notes = [Note(Kind.COLUMN_TYPE, f"the dates in `{name}` became days since 1970") for name in dated]
    names = distinct_names([attribute.name for attribute in attributes], notes)
    columns = zip(names, attributes, values.T, strict=True)
    frame = pd.DataFrame({name: a.column(numbers) for name, a, numbers in columns}, index=list(rows))
    if len(header.outputs) > 1:
        ignored = dict.fromkeys(header.outputs, "another of the @outputs")
        return RawTable(frame, target=",".join(header.outputs), ignored=ignored, notes=notes)
    unused = [name for name in names if header.inputs and name not in header.inputs + header.outputs]
    if not header.outputs and len(unused) == 1:
        header.outputs = unused
    target = header.outputs[0] if header.outputs else None
    return RawTable(frame, target=target, ignored=dict.fromkeys(unused, "not among the @inputs"), notes=notes)


def _check_size(text: str, plan: limits.Plan) -> None:
    """Check the fewest rows and columns that the text can hold, which takes no parsing."""
    if data := re.search(r"(?im)^[ \t]*@data\b", text):
        ends, blanks, comments = (text.count(mark, data.end()) for mark in ("\n", "\n\n", "\n%"))
        columns = len(re.findall(r"(?im)^[ \t]*@attribute\s", text[: data.start()]))
        plan.check(max(ends - 2 * blanks - comments - text.endswith("\n"), 0), columns)


def _content_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        if "%" in line and (content := _BEFORE_COMMENT.match(line)):
            line = content[0]
        if line := line.strip():
            yield number, line


def _read_header(lines: Iterator[tuple[int, str]]) -> _Header:
    header = _Header()
    for number, line in lines:
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        with naming(f"line {number}"):
            match keyword.lower():
                case "@data":
                    if rest or not header.attributes:
                        raise UserError("@data needs a line of its own, after the attributes.")
                    return header
                case "@attribute":
                    header.attributes.append(_read_attribute(rest, lines))
                case "@inputs" | "@input":
                    header.inputs += [_unquote(name) for name in _fields(rest) if name]
                case "@outputs" | "@output":
                    header.outputs += [_unquote(name) for name in _fields(rest) if name]
                case "@relation":
                    pass
                case _:
                    raise UserError(f"expected @attribute or @data, not `{line[:40]}`.")
    raise UserError("there is no @data line. The file may be cut short.")


def _read_attribute(text: str, lines: Iterator[tuple[int, str]]) -> _Attribute:
    parts = _ATTRIBUTE.fullmatch(text)
    if parts is None:
        raise UserError("an attribute needs a name and a type.")
    name, kind = _unquote(parts[1]).strip(), parts[2]
    if kind.startswith("{"):
        while not kind.endswith("}"):
            _, more = next(lines, (0, "@"))
            if more.startswith("@"):
                raise UserError(f"the values of `{name}` have no closing brace.")
            kind += more
        return _nominal(name, kind[1:-1])
    word, rest = [*re.split(r"[\s\[(]+", kind, maxsplit=1), ""][:2]
    match word.lower():
        case "numeric" | "real" | "integer":
            return _Attribute(name, "numeric")
        case "string":
            return _Attribute(name, "string", omitted=math.nan)
        case "date":
            return _Attribute(name, "date", date_format=_date_format(_unquote(rest)) if rest else None)
    raise UserError(f"the type of `{text[:60]}` is not numeric, nominal, string or date.")


def _nominal(name: str, declared: str) -> _Attribute:
    tokens = [token for token in _fields(declared) if token]
    if len(tokens) == 1:
        tokens = _WORD.findall(tokens[0])
    levels = dict.fromkeys(_unquote(token) for token in tokens if token not in _MISSING)
    omitted = 0.0 if tokens and tokens[0] not in _MISSING else math.nan
    return _Attribute(name, "nominal", {level: code for code, level in enumerate(levels)}, omitted=omitted)


def _row(line: str, attributes: list[_Attribute]) -> list[float]:
    tokens = _fields(line)
    if len(tokens) == 1:
        tokens = _WORD.findall(line)
    while len(tokens) > len(attributes) and not tokens[-1]:
        tokens.pop()
    if len(tokens) > len(attributes) and tokens[-1].startswith("{"):
        raise UserError("rows with weights are not supported. Remove the weights.")
    # A line that was cut just after a comma would otherwise pass as one with a missing value.
    count = len(tokens) - (not tokens[-1])
    if count != len(attributes):
        raise UserError(f"the row has {count} values, but {len(attributes)} attributes are declared.")
    return list(map(_Attribute.number, attributes, tokens))


def _sparse_row(line: str, attributes: list[_Attribute], omitted: np.ndarray) -> np.ndarray:
    line = line.rstrip(", \t")
    if not line.endswith("}"):
        raise UserError("the sparse row has no closing brace.")
    if re.search(r"\}\s*,\s*\{[^{}]*\}$", line):
        raise UserError("rows with weights are not supported. Remove the weights.")
    row = omitted.copy()
    for pair in filter(None, _fields(line[1:-1])):
        index, token = [*pair.split(maxsplit=1), ""][:2]
        if not token or not index.isdecimal() or int(index) >= len(attributes):
            raise UserError(f"`{pair}` is not an index below {len(attributes)} followed by a value.")
        row[int(index)] = attributes[int(index)].number(token)
    return row


def _fields(text: str) -> list[str]:
    """Split at commas outside quotes. The quotes stay, since a quoted ? is a value."""
    if "'" not in text and '"' not in text:
        return [token.strip() for token in text.split(",")]
    tokens = []
    for found in _FIELD.finditer(text):
        tokens.append(found[1].strip())
        if not found[2]:
            break
    return tokens


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    inner = token[1:-1]
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), inner) if "\\" in inner else inner


def _date_format(java: str) -> str:
    def translate(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0].strip("'")
        if found[0] not in _JAVA_DATES:
            raise UserError(f"`{found[0]}` in the date format `{java}` is not supported.")
        return _JAVA_DATES[found[0]]

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java)


def _days(text: str, date_format: str | None) -> float:
    moment = datetime.strptime(text, date_format) if date_format else datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400
