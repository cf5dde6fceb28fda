"""The one error that users are meant to see."""

import errno
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

ERROR_PREFIX = "Error: "
_LONGEST_MESSAGE = 500
YAML_WORDS = ("true", "yes", "on", "false", "no", "off", "null", "none")
"""The config's reader takes these words for a switch or for nothing, unless they are quoted."""
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class UserError(Exception):
    """Bad input. The message is one line: the place, the cause and the fix."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the place in front of any `UserError`. Also works as a decorator."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.strip().splitlines())


def describe(error: BaseException) -> str:
    """Return an exception's type and message on one line, without memory addresses."""
    try:
        message = str(error)[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
    except Exception:
        message = ""
    return one_line(re.sub(r" at 0x[0-9a-f]+", "", f"{type(error).__name__}: {message}")).removesuffix(":")


def is_shortage(error: BaseException) -> bool:
    """Return whether the error, or one behind it, is a lack of memory (a GPU's too), disk or open files."""
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return any(
        isinstance(each, MemoryError)
        or "OutOfMemory" in type(each).__name__
        or (isinstance(each, OSError) and each.errno in _SHORTAGES)
        for each in chain
    )


def listing(names: Iterable[object], most: int = 8) -> str:
    """Return the names joined by commas, cut short after `most`.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most} more" if len(texts) > most else shown


def quoted(names: Iterable[object]) -> str:
    return listing(f"`{name}`" for name in names)


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known word, or lists them all if none is near.

    >>> suggest("fols", ["folds", "repeats"])
    'Did you mean `folds`?'
    """
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean `{by_folded[nearest[0]]}`?"
    return f"Choose from: {listing(by_folded.values(), most=15) or 'none'}."


def config_line(key: str, value: object) -> str:
    """Return a key and its value in backticks, as YAML that can be pasted whatever the names hold.

    >>> print(config_line("drop", ["id", "no", "a, b"]), config_line("columns", {"score": "y.1"}))
    `drop: [id, "no", "a, b"]` `columns: {score: y.1}`
    """

    def written(item: object) -> str:
        if isinstance(item, dict):
            return f"{{{', '.join(f'{written(name)}: {written(each)}' for name, each in item.items())}}}"
        if isinstance(item, list):
            return f"[{', '.join(map(written, item))}]"
        text = str(item)
        if re.fullmatch(r"[A-Za-z_][\w./-]*", text, re.ASCII) and text.lower() not in YAML_WORDS:
            return text
        return re.sub(
            r"[\x7f-\xa0\u2028\u2029]",
            lambda found: f"\\u{ord(found[0]):04x}",
            json.dumps(text, ensure_ascii=False),
        )

    return f"`{key}: {written(value)}`"


def counted(number: int, noun: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "row"), counted(1200, "class")
    ('1 row', '1,200 classes')
    """
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def ordinal(number: int) -> str:
    """Return a place in a row.

    >>> [ordinal(number) for number in (1, 2, 3, 4, 11, 22, 113)]
    ['1st', '2nd', '3rd', '4th', '11th', '22nd', '113th']
    """
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if number % 100 in (11, 12, 13) else number % 10, "th")
    return f"{number:,}{ending}"
