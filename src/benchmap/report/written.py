"""The paper's folder, whose files vary from run to run. The runner imports this module, so keep it light."""

from pathlib import Path

from benchmap import outputs
from benchmap.files import checksum, replacing, write_text

_POOL_TABLES = ("ranks", "pairwise", "wins", "bayes", "occam", "leaderboard")
_TABLES = (
    *(f"{name}_{pool}" for name in _POOL_TABLES for pool in ("real", "generated", "all")),
    *(f"{name}_{pool}" for name in ("datasets", "scores") for pool in ("real", "generated")),
    *(f"subset_{method}" for method in ("edm", "sdsm", "split", "representative", "given")),
    *("learners", "audit", "ablations", "ablation_ranks", "regret", "bounds", "ordering"),
    *("excess", "metrics", "ranks_by", "components", "sweep_*", "reference_verdicts", "reference_scores"),
    *("main", "summary", "chosen_metrics"),
)
_FIGURES = (
    *("map", "critical_difference", "pairwise", "simplex", "time", "leaderboard", "excess"),
    *("sdsm", "audit", "sweet_spots", "regret", "ablations", "score_time", "budget", "sweep_*"),
)
PAPER_FILES = (
    *("experiments.tex", "appendix.tex", "time.tex"),
    *("preamble.tex", "macros.tex", "methods.tex", "verdict.tex", "references.bib", outputs.PAPER_LIST),
    *(f"tables/{name}.{ending}" for name in _TABLES for ending in ("tex", "csv")),
    *(f"figures/{name}.{ending}" for name in _FIGURES for ending in ("tex", "pdf")),
)
"""A pattern for every file that may come with main.tex. A run checks them, to replace no user's file."""


def replace_paper(outdir: Path, files: dict[str, bytes]) -> list[str]:
    """Write the paper's files, and return a warning for each file that had to be set aside.

    An earlier run's files are removed, so that no paper inputs a stale table. The user's own files stay.
    """
    folder, warnings = outdir / "report/paper", []
    recorded = outputs.recorded(folder / "main.tex")
    earlier = {path for path in recorded if folder in path.parents}
    for path in sorted(filter(Path.is_file, earlier | {folder / name for name in files})):
        if checksum(path) == recorded.get(path):
            path.unlink()
        elif path.read_bytes() != files.get(path.relative_to(folder).as_posix()):
            warnings.append(outputs.set_aside(path, outdir))
    write_text(folder / outputs.PAPER_LIST, "".join(f"{name}\n" for name in sorted(files)))
    for name, content in files.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
    return warnings
