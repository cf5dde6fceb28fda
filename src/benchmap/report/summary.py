"""The text that ends a run: the ranking, the subsets with their audit, warnings, and where the files are."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pandas as pd

from benchmap.config.settings import ReportSettings
from benchmap.errors import counted
from benchmap.report import ranking, selection
from benchmap.report.cautions import cautions
from benchmap.report.changes import changes
from benchmap.report.findings import Findings
from benchmap.report.gaps import gaps
from benchmap.report.prose import bullet
from benchmap.report.razor import razor
from benchmap.report.regret import regret
from benchmap.report.views import copies_note, occupied, of_pool
from benchmap.rounding import p_is
from benchmap.select.disclosure import no_win

if TYPE_CHECKING:
    from benchmap.ordering.machine import Ordered


_FOLDERS = {
    "datasets": "the cleaned datasets; notes.csv says what was left out or looks doubtful",
    "complexity": "where the real datasets lie in the complexity space",
    "generate": "the generated datasets, and the coverage of that space",
    "evaluate": "scores.csv, with a row for each fold",
    "compare": "ranks, tests, effects and their sensitivity, for real and generated datasets apart",
    "select": "subsets.csv and audit.csv, SDSM's levels, and the sweet spots",
    "online": "each policy's regret beside its bound, and round by round",
    "bounds": "each measured gap beside its bounds",
    "ordering": "the world that was found, the errors in it, and one dataset from it",
    "ablations": "what each change did, and a folder like this one for each",
}
_FILES = {
    "report/index.html": "all this with figures and tables, to open in a browser",
    "report/paper/main.tex": "the tables, figures and methods paragraph, for your paper",
}
_MANIFEST = {"manifest.json": "the config, versions and hashes, for `benchmap verify`"}
_UNRANKED = "Nothing is ranked or selected: that needs two learners or more, and a dataset in the pool."


def summary(found: Findings, settings: ReportSettings, is_ablation: bool = False) -> str:
    sections = [*passages(found, settings).values(), _files(found, settings, is_ablation)]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def passages(found: Findings, settings: ReportSettings) -> dict[str, list[str]]:
    """The summary's parts by name, in its order. The page sets these same lines among its tables."""
    parts: dict[str, Iterable[str]] = {"sizes": _sizes(found, settings)}
    audits, alpha = selection.audits(found.selected), settings.compare.alpha
    if first := audits.get("sdsm"):
        if first.learners > 1:
            parts["ranking"] = ranking.ranking(found, first, settings)
            parts["trust"] = ranking.trust(found, first, settings)
        for method in filter(audits.__contains__, selection.TITLES):
            parts[method] = selection.subset(found.selected, audits[method], settings)
        parts["full_pool"] = selection.full_pool(first, alpha)
        parts["datasets_and_learners"] = selection.datasets_and_learners(
            found.selected, first.champion, alpha
        )
    else:
        parts["unranked"] = [_UNRANKED]
    if len(families := of_pool(found.occam, first.pool if first else settings.select.pool)):
        parts["razor"] = razor(families, alpha)
    if found.regret is not None:
        parts["regret"] = regret(found.regret)
    if found.bounds is not None:
        parts["gaps"] = gaps(found.bounds)
    if found.ordered:
        parts["ordering"] = _ordering(found.ordered, alpha)
    if found.ablated:
        parts["changes"] = changes(found.ablated, alpha)
    if warnings := list(map(bullet, cautions(found, settings))):
        parts["warnings"] = ["Warnings", *warnings]
    return {name: list(lines) for name, lines in parts.items()}


def in_brief(found: Findings, settings: ReportSettings) -> Iterator[str]:
    """The findings in a few sentences: the whole pool first, and no subset without its audit."""
    audits, alpha = selection.audits(found.selected), settings.compare.alpha
    if not (first := audits.get("sdsm")):
        yield _UNRANKED
        return
    yield f"{selection.claim(first, alpha)} (one-sided {p_is(first.p_full_pool, alpha)})."
    if provisos := " ".join(selection.provisos(first, alpha)):
        yield provisos
    if first.learners > 1:
        yield ranking.outcome(found, first, settings)
        yield ranking.lead(found, first, settings)
    for method, chooser in {"given": "you", "sdsm": "SDSM"}.items():
        if (audit := audits.get(method)) and audit.datasets < audit.pool_datasets:
            yield (
                f"{no_win(audit)} On the {counted(audit.datasets, 'dataset')} that {chooser} chose, "
                f"{audit.champion} {selection.margin(audit)}. {selection.allowing_for_choice(audit, alpha)}"
            ).lstrip()


def _sizes(found: Findings, settings: ReportSettings) -> Iterator[str]:
    datasets = (found.scores if len(found.scores) else found.index).drop_duplicates("dataset")
    real, generated = (int((datasets["pool"] == pool).sum()) for pool in ("real", "generated"))
    sizes = [counted(found.scores["learner"].nunique(), "learner"), counted(len(found.scores), "cell")]
    sampled = int(found.learners["sampled"].sum())
    rivals = f", and {counted(sampled, 'sampled rival')}" if sampled else ""
    counts = f"{real} real and {counted(generated, 'generated dataset')}, {', '.join(sizes)}{rivals}."
    yield counts + copies_note(found.scores)
    if len(found.coverage) and len(found.index):
        yield _coverage(found.coverage, settings)


def _coverage(coverage: pd.DataFrame, settings: ReportSettings) -> str:
    before, after = occupied(coverage)
    axes = " × ".join(settings.generate.axes)
    text = f"The real datasets occupy {before} of the {len(coverage):,} bins of {axes}"
    return f"{text}; with the generated ones, {after}." if after > before else f"{text}."


def _ordering(ordered: "Ordered", alpha: float) -> Iterator[str]:
    result, world = ordered.result.iloc[0], ordered.world[ordered.world["w"] != 0]
    changes = ", ".join(f"{row.parameter.replace('_', ' ')} {row.value:g}" for row in world.itertuples())
    errors = ", ".join(f"{row.learner} {row.error:.3f}" for row in ordered.errors.itertuples())
    yield f"The simplest world found for {result.champion}"
    yield bullet(f"Two Gaussian classes, {f'with {changes}' if changes else 'in one feature'}.")
    outcome = "beats" if result.wins else "is not shown to beat"
    yield bullet(
        f"Errors on {result.draws} fresh draws: {errors}. It {outcome} every rival there "
        f"({p_is(ordered.errors['p'].max(), alpha)}). A world built for a learner is no evidence about real "
        "data."
    )


def _files(found: Findings, settings: ReportSettings, is_ablation: bool) -> Iterator[str]:
    optional = {
        "online": found.regret,
        "bounds": found.bounds,
        "ordering": found.ordered,
        "ablations": found.ablated,
    }
    empty = {stage for stage, tables in optional.items() if tables is None}
    empty |= {"datasets", "complexity", "generate", "evaluate"} if found.index.empty else set()
    yield f"Files, in {min(os.path.relpath(settings.outdir), str(settings.outdir), key=len)}/"
    places = _FILES if is_ablation else _FILES | _MANIFEST
    places = places | {f"{name}/": what for name, what in _FOLDERS.items() if name not in empty}
    yield from (f"  {place:<22} {what}" for place, what in places.items())
