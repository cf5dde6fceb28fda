"""The benchmap that is running, as a wheel. Installing one needs no build tools."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import BinaryIO

from benchmap.reruns.environment import own_files

_TAG = "py3-none-any"
# The rest of the metadata is a clone's README and authors, which its user may have edited.
_HEADERS = ("Metadata-Version", "Name", "Version", "Requires-Python", "Requires-Dist", "Provides-Extra")


@cache
def wheel() -> tuple[str, bytes]:
    """Return the wheel's file name and content."""
    installed = metadata.distribution("benchmap")
    stem = f"benchmap-{installed.version}"
    files = {place: file.read_bytes() for place, file in own_files().items()}
    headers = [f"{key}: {value}\n" for key in _HEADERS for value in installed.metadata.get_all(key, [])]
    files[f"{stem}.dist-info/METADATA"] = "".join(headers).encode()
    for name in ("entry_points.txt", "licenses/LICENSE"):
        if text := installed.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    about = f"Wheel-Version: 1.0\nGenerator: benchmap\nRoot-Is-Purelib: true\nTag: {_TAG}\n"
    files[f"{stem}.dist-info/WHEEL"] = about.encode()
    record = [f"{place},sha256={_hash(content)},{len(content)}\n" for place, content in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    write_zip(buffer := io.BytesIO(), files.items())
    return f"{stem}-{_TAG}.whl", buffer.getvalue()


def write_zip(file: Path | BinaryIO, members: Iterable[tuple[str, bytes]]) -> None:
    """Write a zip file that holds no owner and no time."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
