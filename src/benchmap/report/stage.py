"""The report stage. Text, tables and figures all come from one reading of the results."""

from pathlib import Path

from benchmap.config.settings import ReportSettings
from benchmap.files import replacing, write_text
from benchmap.report.figures.gallery import pictures
from benchmap.report.findings import Findings
from benchmap.report.page.assemble import page
from benchmap.report.paper.assemble import paper_files
from benchmap.report.summary import summary

_RECORD = ".written"


def write_report(found: Findings, settings: ReportSettings) -> str:
    """Write the stage's files, and return the summary."""
    folder, text, drawn = settings.outdir / "report", summary(found, settings), pictures(found, settings)
    replace_files(folder / "paper", paper_files(found, settings, drawn))
    write_text(folder / "index.html", page(found, settings, drawn))
    write_text(folder / "summary.txt", text)
    return text


def replace_files(folder: Path, files: dict[str, bytes]) -> None:
    """A table of an earlier run must not stay where a paper would input it. The user's own files do stay."""
    record = folder / _RECORD
    earlier = set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()
    for path in list(folder.rglob("*")):
        if path.relative_to(folder).as_posix() in earlier - files.keys():
            path.unlink()
    write_text(record, "".join(f"{name}\n" for name in sorted(files)))
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
