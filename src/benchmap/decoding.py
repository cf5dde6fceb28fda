"""Text from bytes, however it was saved."""

import codecs
import unicodedata

from benchmap.errors import UserError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decode(content: bytes, encoding: str | None = None) -> str:
    """Decode as `encoding`, else as Unicode or Windows-1252, with Unix line ends and composed accents."""
    try:
        text = content.decode(encoding or _encoding(content))
    except UnicodeError as error:
        if encoding:
            raise UserError(f"it is not in the `encoding` {encoding} ({error}).") from None
        # Each line is decoded alone, since a file that was joined or edited elsewhere holds both encodings.
        text = "".join(map(_decode_line, content.splitlines(keepends=True)))
    if "\0" in text:
        raise UserError("it is not a text file: it holds zero bytes. Save it again as text.")
    text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.rstrip("\x1a"))


def is_unicode(content: bytes) -> bool:
    try:
        content.decode(_encoding(content))
    except UnicodeError:
        return False
    return True


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="backslashreplace")


def _encoding(content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:200]
    if start[1::2].count(0) > len(start) // 4:
        return "utf-16-le"
    if start[::2].count(0) > len(start) // 4:
        return "utf-16-be"
    return "utf-8"
