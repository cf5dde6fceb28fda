"""A folder whose files vary from run to run, and the record of which ones the last run wrote."""

from pathlib import Path

from benchmap.files import replacing, write_text

_RECORD = ".written"


def written_in(folder: Path) -> list[str]:
    return (folder / _RECORD).read_text(encoding="utf-8").splitlines()


def replace_files(folder: Path, files: dict[str, bytes]) -> None:
    """A table of an earlier run must not stay where a paper would input it. The user's own files do stay."""
    record = folder / _RECORD
    earlier = set(written_in(folder)) if record.exists() else set()
    for path in list(folder.rglob("*")):
        if path.relative_to(folder).as_posix() in earlier - files.keys():
            path.unlink()
    write_text(record, "".join(f"{name}\n" for name in sorted(files)))
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
