"""The benchmap that is running, as a wheel. Installing one needs no build tools."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata

from benchmap.reruns.environment import own_files

_TAG = "py3-none-any"


def wheel() -> tuple[str, bytes]:
    """Its file name and content."""
    installed = metadata.distribution("benchmap")
    stem = f"benchmap-{installed.version}"
    files = {place: file.read_bytes() for place, file in own_files().items()}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        if text := installed.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    about = f"Wheel-Version: 1.0\nGenerator: benchmap\nRoot-Is-Purelib: true\nTag: {_TAG}\n"
    files[f"{stem}.dist-info/WHEEL"] = about.encode()
    record = [f"{place},sha256={_hash(content)},{len(content)}\n" for place, content in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for place, content in files.items():
            archive.writestr(place, content)
    return f"{stem}-{_TAG}.whl", buffer.getvalue()


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
