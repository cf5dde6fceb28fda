"""The types and roles that Orange declares: in two rows under the names, or in prefixes such as `cD#`."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from benchmap.datasets.dataset import RawTable
from benchmap.notes import Kind, Note

Row = tuple[int, list[str]]

_DISCRETE = re.compile(r"d|discrete|categorical|\S+( \S+)+")
_TYPE = re.compile(rf"{_DISCRETE.pattern}|c|continuous|numeric|s|string|text|t|time|basket|")
_ROLES = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S*)( +|$))*")
_PREFIX = re.compile(r"([cmiw]?)([CDST]?)#.+")


def split_off(rows: Iterator[Row]) -> tuple[Iterator[Row], list[tuple[str, str]]]:
    """Return the rows without those of types and roles, and each column's type and roles if there are any."""
    top = list(islice(rows, 3))
    names, types, roles = ([cell.strip() for cell in row] for _, row in [*top, *[(0, [])] * 3][:3])
    is_typed = any(kind in ("c", "d", "continuous", "discrete") for kind in types)
    has_roles = not any(roles) or bool({"class", "meta", "ignore"} & set(" ".join(roles).split()))
    fits = (
        1 < len(types) <= len(names)
        and all(map(_TYPE.fullmatch, types))
        and all(map(_ROLES.fullmatch, roles))
    )
    if len(top) == 3 and is_typed and has_roles and fits:
        return chain(top[:1], rows), list(zip_longest(types, roles, fillvalue=""))
    return chain(top, rows), []


def declare(table: RawTable, declared: list[tuple[str, str]]) -> None:
    """Give the table the target, the categories and the unused columns that it declares."""
    if declared:
        table.notes.append(Note(Kind.HEADER, "lines 2 and 3 are read as Orange's types and roles"))
    else:
        prefixes = map(_PREFIX.fullmatch, table.header)
        declared = [(found[2].lower(), found[1]) if found else ("", "") for found in prefixes]
        if not any(role for _, role in declared):
            return
    classes = []
    for name, (kind, roles) in zip(table.frame, declared, strict=False):
        flags = {role[0] for role in roles.split() if "=" not in role}
        if "c" in flags:
            classes.append(name)
        elif flags or kind in ("s", "string", "text"):
            table.ignored[name] = "Orange marks it as no feature"
        if _DISCRETE.fullmatch(kind):
            table.categorical.append(name)
    if len(classes) > 1:
        table.ignored |= dict.fromkeys(classes, "another of Orange's class columns")
    table.target = ",".join(classes) or None
