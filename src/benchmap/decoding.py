"""Text from bytes, however it was saved."""

import unicodedata
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from benchmap.errors import UserError

_WESTERN = "windows-1252"


class Decoded(NamedTuple):
    text: str
    """It has Unix line ends and composed accents."""
    guessed: bool
    """Whether the file is not Unicode, and was taken for Windows-1252."""


def decode(content: bytes, encoding: str | None = None, fix: str = "Save it as UTF-8.") -> Decoded:
    """Decode as `encoding`, else as Unicode or Windows-1252. `fix` is the advice for any other file."""
    if encoding:
        try:
            text, guessed = content.decode(encoding), False
        except UnicodeError as error:
            raise UserError(f"it is not in the `encoding` {encoding} ({error}).") from None
    else:
        found = UnicodeDammit(content or b"\n", user_encodings=["utf-8", _WESTERN])
        text, name = found.unicode_markup or "", found.original_encoding or ""
        guessed = name == _WESTERN
        if found.contains_replacement_characters or not (guessed or name.startswith("utf")):
            raise UserError(f"it is not a text file in Unicode or Windows-1252. {fix}")
    if "\0" in text:
        raise UserError(f"it is not a text file, or it is UTF-16 without a byte-order mark. {fix}")
    text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return Decoded(unicodedata.normalize("NFC", text.rstrip("\x1a")), guessed)
