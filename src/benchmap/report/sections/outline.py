"""The whole document: its opening, its sections in order, and the list of files that ends the summary."""

import os
from collections.abc import Iterator, Mapping

from benchmap.errors import counted
from benchmap.report.document.blocks import (
    Block,
    Bullet,
    Document,
    Figure,
    Heading,
    Paragraph,
    Section,
    Table,
    Words,
)
from benchmap.report.document.inline import PAGE, TEXT, Text, code
from benchmap.report.sections import (
    ablations,
    bounds,
    datasets,
    leaderboard,
    macros,
    methods,
    occam,
    online,
    ordering,
    pairs,
    phrases,
    ranking,
    rankings,
    reference,
    scores,
    spots,
    subsets,
    verdict,
    warnings,
)
from benchmap.report.sections.context import Context
from benchmap.select.disclosure import is_kept

_FILES: dict[str, Text] = {
    "report/index.html": "all this with figures and tables, to open in a browser",
    "report/paper/main.tex": "the tables, figures and methods paragraph, for your paper",
    "manifest.json": ["the config, versions and hashes, for", code("benchmap verify")],
    "datasets/": "the cleaned datasets; notes.csv says what was left out or looks doubtful",
    "complexity/": "where the real datasets lie in the complexity space",
    "generate/": "the generated datasets, their worlds, and the coverage of that space",
    "evaluate/": "scores.csv, with a row for each fold",
    "compare/": "ranks, tests, effects and their sensitivity, for real and generated datasets apart",
    "reference/": "each published score and verdict beside the rerun's",
    "ledger/": "the ledger as it was tested, and any sealed datasets. Commit the one beside the config",
    "select/": "subsets.csv and audit.csv, SDSM's levels, and the sweet spots",
    "online/": "each policy's regret beside its bound, and round by round",
    "bounds/": "each measured gap beside its bounds",
    "ordering/": "the world that was found, the errors in it, and one dataset from it",
    "ablations/": "what each change did, and a folder like this one for each",
    "sweeps/": "scores.csv, with a row for each value, dataset and learner",
}


def document(study: Context, figures: Mapping[str, Figure], is_ablation: bool = False) -> Document:
    """Return the report. Its warnings come early on the page, but last in the text, to stay in view."""
    cautions, figure = list(warnings.warnings(study)), figures.get
    on_page: list[Paragraph] = [Bullet(text, PAGE) for text in cautions] or [Paragraph("None.", PAGE)]
    in_text: list[Block] = (
        [Heading("Warnings", TEXT), *(Bullet(text, TEXT) for text in cautions)] if cautions else []
    )
    comparison = [
        None if study.audit else Heading(_unranked(study), TEXT),
        *ranking.blocks(study),
        *leaderboard.tables(study),
        figure("leaderboard"),
        *rankings.blocks(study, figures),
        *map(figure, ["critical_difference", "pairwise", "simplex", "time", "score_time"]),
        *occam.blocks(study),
        *pairs.tables(study),
    ]
    selection = [*subsets.blocks(study, figures), *spots.blocks(study, figures)] if study.audit else []
    opening = [*verdict.paragraphs(study), *(Paragraph(text, PAGE) for text in findings(study) if text)]
    sections = [
        Section("findings", "Findings", opening),
        Section("warnings", f"Warnings ({len(cautions)})", on_page),
        Section("methods", "Methods", methods.paragraphs(study)),
        Section("datasets", "Datasets", datasets.tables(study), "index notes"),
        datasets.complexity(study, figures),
        scores.section(study),
        Section("compare", "Comparison", comparison, ranking.FILES),
        Section("reference", "Rerun", reference.blocks(study), reference.FILES),
        Section("select", "Dataset selection", selection, subsets.FILES),
        Section("online", "Online choice", online.blocks(study, figures), "regret curves"),
        Section("bounds", "Bounds", bounds.blocks(study.found.bounds), "bounds"),
        Section("ordering", "Ordering Machine", ordering.blocks(study), "result world errors"),
        Section(
            "ablations", "Ablations", ablations.blocks(study, figures), "summary components ranks verdicts"
        ),
        Section("sweeps", "Sweeps", rankings.sweep_blocks(study, figures), "summary scores"),
        Section("ending", "", [*in_text, *_files(study, is_ablation)]),
    ]
    numbers, details = dict(macros.macros(study)), datasets.details(study)
    return Document(study.main.champion, _sizes(study), sections, numbers, details)


def findings(study: Context) -> Iterator[Text]:
    """Yield the findings that follow the verdict: the whole pool first, and no subset without its audit."""
    if not study.audit:
        yield from [_unranked(study), reference.in_brief(study)]
        return
    yield from [phrases.spaced(*subsets.provisos(study)), reference.in_brief(study)]
    if study.ranked:
        yield from [ranking.outcome(study), ranking.near_majority(study), ranking.lead(study)]
    yield from subsets.in_brief(study)


def _unranked(study: Context) -> str:
    if len(study.main.ranks):
        return "Nothing is selected: the champion has no rival, as its own variants do not count."
    return "Nothing is ranked or selected: that needs two learners or more, and a dataset in the pool."


def _sizes(study: Context) -> Text:
    cells, sampled = study.found.scores, int(study.found.learners["sampled"].sum())
    counts = (
        f"{study.sizes['real']} real and {counted(study.sizes['generated'], 'generated dataset')}, "
        f"{counted(cells['learner'].nunique(), 'learner')}, {counted(len(cells), 'cell')}"
    )
    return [
        counts + (f", and {counted(sampled, 'sampled rival')}." if sampled else "."),
        phrases.copies(cells),
    ]


def _files(study: Context, is_ablation: bool) -> list[Heading | Table]:
    found, outdir = study.found, study.settings.outdir
    optional = {"online/": found.regret, "bounds/": found.bounds, "reference/": found.paired}
    optional |= {"ordering/": found.ordered, "ablations/": found.ablated, "sweeps/": found.swept}
    absent = {folder for folder, tables in optional.items() if tables is None}
    absent |= {"datasets/", "complexity/", "generate/", "evaluate/"} if found.index.empty else set()
    absent |= set() if study.audit and is_kept(study.audit) and not is_ablation else {"ledger/"}
    absent |= {"manifest.json"} if is_ablation else set()
    places = {place: what for place, what in _FILES.items() if place not in absent}
    heading = Heading(f"Files, in {min(os.path.relpath(outdir), str(outdir), key=len)}/", TEXT)
    return [heading, Table("files", "Files", [Words("", places), Words("", places.values())], media=TEXT)]
