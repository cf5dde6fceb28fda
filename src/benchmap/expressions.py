"""Conditions on datasets, such as `rows >= 500 and classes == 2`. They are parsed, and never run as code."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from typing import Any

from benchmap.errors import suggest

LONGEST = 2000
Kinds = Mapping[str, type]
"""For each column, `str` or `float`."""

_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else math.copysign(math.inf, a) if a else math.nan,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_FORM = "Compare columns with numbers or quoted text, and join comparisons by `and`, `or` and `not`."


def check(text: str, kinds: Kinds) -> str:
    """Return the text if it is a condition on these columns. Else raise a `ValueError` that says why not."""
    if len(text) > LONGEST:
        raise ValueError(f"it is over the limit of {LONGEST:,} characters.")
    try:
        _expect(bool, _parsed(text), kinds)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise ValueError(f"`{text}` is no condition. Write `==` for equality. {_FORM}") from None
    return text


def columns(text: str) -> set[str]:
    return {node.id for node in ast.walk(_parsed(text)) if isinstance(node, ast.Name)}


def holds(text: str, row: Mapping[str, Any]) -> bool:
    """Return whether a checked condition holds. It does not where a column that it names has no value.

    >>> [holds("not 2 < classes <= 5 or dataset in ['u']", {"classes": n, "dataset": "v"}) for n in (2, 3)]
    [True, False]
    """
    values = [row.get(name, math.nan) for name in columns(text)]
    is_known = not any(isinstance(value, float) and math.isnan(value) for value in values)
    return is_known and bool(_value(_parsed(text), row))


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text.strip().replace("\n", " "), mode="eval").body


def _expect(kind: type, node: ast.expr, kinds: Kinds) -> None:
    if _kind(node, kinds) is not kind:
        wanted = {bool: "a comparison", float: "a number", str: "text"}[kind]
        raise ValueError(f"`{ast.unparse(node)}` stands where {wanted} belongs. {_FORM}")


def _kind(node: ast.expr, kinds: Kinds) -> type:
    """Return the type of a node's value. Only the nodes that `_value` knows have one."""
    parts: list[ast.expr]
    match node:
        case ast.Name(name) if name not in kinds:
            raise ValueError(f"there is no column `{name}`. {suggest(name, kinds)} Text goes in quotes.")
        case ast.Name(name):
            return kinds[name]
        case ast.Constant(str()):
            return str
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return float
        case ast.Compare(left, signs, others) if all(type(sign) in _COMPARISONS for sign in signs):
            kind = _kind(left, kinds)
            for sign, other in zip(signs, others, strict=True):
                is_list = isinstance(other, ast.List | ast.Tuple) and len(others) == 1
                is_in = isinstance(sign, ast.In | ast.NotIn)
                for item in getattr(other, "elts", []) if is_in and is_list else [other]:
                    _expect(kind, item, kinds)
                if is_in and not is_list:
                    _expect(str, left, kinds)
            return bool
        case ast.BoolOp(_, parts):
            kind = bool
        case ast.UnaryOp(ast.Not() | ast.USub() as sign, part):
            kind, parts = bool if isinstance(sign, ast.Not) else float, [part]
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            kind, parts = float, [left, right]
        case _:
            raise ValueError(f"`{ast.unparse(node)}` is not allowed in a condition. {_FORM}")
    for part in parts:
        _expect(kind, part, kinds)
    return kind


def _value(node: ast.expr, row: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return row[name]
        case ast.Constant(int() as number):
            return float(number)
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [_value(item, row) for item in items]
        case ast.Compare(left, signs, others):
            sides = pairwise(_value(side, row) for side in [left, *others])
            return all(_COMPARISONS[type(sign)](*pair) for sign, pair in zip(signs, sides, strict=True))
        case ast.BoolOp(sign, parts):
            return (all if isinstance(sign, ast.And) else any)(_value(part, row) for part in parts)
        case ast.UnaryOp(sign, part):
            return not _value(part, row) if isinstance(sign, ast.Not) else -_value(part, row)
    assert isinstance(node, ast.BinOp)
    return _ARITHMETIC[type(node.op)](_value(node.left, row), _value(node.right, row))
