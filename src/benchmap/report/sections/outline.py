"""The whole document: its sections in order."""

from collections.abc import Iterator, Mapping

from benchmap.report.document.blocks import (
    Bullet,
    Document,
    Figure,
    Paper,
    Paragraph,
    Section,
)
from benchmap.report.document.inline import PAGE, Text
from benchmap.report.document.notes import with_code
from benchmap.report.sections import (
    ablations,
    bounds,
    datasets,
    duel,
    leaderboard,
    looks,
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
    worlds,
)
from benchmap.report.sections.context import Context
from benchmap.report.sections.experiments.outline import experiments


def document(study: Context, figures: Mapping[str, Figure]) -> Document:
    names, figure = datasets.users_names(study), figures.get
    cautions = [with_code(text, names) for text in warnings.warnings(study)]
    on_page: list[Paragraph] = [Bullet(text, PAGE) for text in cautions] or [Paragraph("None.", PAGE)]
    comparison = [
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
        Section("worlds", "Worlds", worlds.blocks(study, figures), "generate/worlds"),
        scores.section(study),
        Section("compare", "Comparison", comparison, ranking.FILES),
        Section("duel", "Two learners", duel.blocks(study), "compare/pairwise compare/effects compare/bayes"),
        Section("ledger", "Ledger", looks.blocks(study), "looks select/audit"),
        Section("reference", "Rerun", reference.blocks(study), reference.FILES),
        Section("select", "Dataset selection", selection, subsets.FILES),
        Section("online", "Online choice", online.blocks(study, figures), "regret curves"),
        Section("bounds", "Bounds", bounds.blocks(study.found.bounds), "bounds"),
        Section("ordering", "Ordering Machine", ordering.blocks(study), "result world errors"),
        Section(
            "ablations", "Ablations", ablations.blocks(study, figures), "summary components ranks verdicts"
        ),
        Section("sweeps", "Sweeps", rankings.sweep_blocks(study, figures), "summary scores"),
    ]
    config = study.settings.config
    latex_names = {each.name: each.latex for each in config.learners if each.latex}
    paper = Paper(
        experiments(study, figures), dict(macros.macros(study)), latex_names, config.report.name or ""
    )
    return Document(study.main.champion, phrases.sizes(study), sections, paper, datasets.details(study))


def findings(study: Context) -> Iterator[Text]:
    """Yield the findings that follow the verdict: the whole pool first, and no subset without its audit."""
    if not study.audit:
        yield from [phrases.unranked(study), reference.in_brief(study)]
        return
    yield from [phrases.spaced(*subsets.provisos(study)), reference.in_brief(study)]
    if study.ranked:
        yield from [ranking.outcome(study), ranking.near_majority(study), ranking.lead(study)]
    yield from subsets.in_brief(study)
