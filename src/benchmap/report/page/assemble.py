"""The page: findings, warnings, then each stage, with its styles, script and data inside."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from benchmap.config.settings import ReportSettings
from benchmap.report.figures.picture import Picture
from benchmap.report.findings import Findings
from benchmap.report.page.blocks import Figure
from benchmap.report.page.chart import SIDE
from benchmap.report.page.comparison import comparison_sections
from benchmap.report.page.details import dataset_pools, dataset_scores, details
from benchmap.report.page.experiment import experiment_sections
from benchmap.report.page.extras import extra_sections
from benchmap.report.page.material import Material
from benchmap.report.page.subsets import subset_sections
from benchmap.report.summary import in_brief, passages

_STAGES = "datasets|complexity|generate|evaluate|compare|select|online|bounds|ordering|ablations"
# A warning that begins with a path and a colon is about the user's own table.
_FILE = rf"(?<![\w/])(?!^\S+:)((?:{_STAGES})/[a-z_]+\.csv)\b"
# Only our own keys and commands: other backticks may be part of a user's name.
_KEY = rf"`((?:{_STAGES})\.[a-z_.]+|max_rows|capacity: ties|split|benchmap [A-Za-z ]+|--[a-z-]+)`"


def page(found: Findings, settings: ReportSettings, pictures: list[Picture]) -> str:
    material = Material(found, settings, pictures, passages(found, settings), dataset_scores(found))
    makers = (experiment_sections, comparison_sections, subset_sections, extra_sections)
    sections = [section for make in makers for section in make(material)]
    # The page draws its own map. Any other figure that no section asked for ends its stage's.
    placed = {"map"} | {b.picture.name for each in sections for b in each.blocks if isinstance(b, Figure)}
    for section in sections:
        section.blocks.extend(
            Figure(p) for p in pictures if p.stage == section.stage and p.name not in placed
        )
    template = _environment().get_template("page.html")
    return template.render(
        material=material,
        brief=list(in_brief(found, settings)),
        sections=sections,
        numbers={name: number for number, name in enumerate(dataset_pools(found))},
        details=details(found, settings, material.scores),
        side=SIDE,
    )


def _linked(text: str) -> Markup:
    """The text escaped, with the results' files as links and the config's keys as code."""
    html = re.sub(_FILE, r'<a href="../\1">\1</a>', str(Markup.escape(text)))
    return Markup(re.sub(_KEY, r"<code>\1</code>", html))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("benchmap.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"linked": _linked, "kind": lambda block: type(block).__name__}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
