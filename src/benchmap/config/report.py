"""The config's `report`: how the paper shows the results."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from benchmap.config.section import Names, Section, Text, listed_once
from benchmap.metrics import study_metric

MetricName = Annotated[Text, AfterValidator(study_metric)]


def _whole_latex(text: str) -> str:
    """Refuse LaTeX that would swallow the cells beside it, since its errors would name some other place."""
    depth = 0
    for sign in re.findall(r"\\.|[\\{}%&#\x00-\x1f]", text):
        depth += {"{": 1, "}": -1}.get(sign, 0)
        if sign < " ":
            raise ValueError("it has a control character. Put it on one line, in single quotes.")
        if sign in ("\\", "%", "&", "#"):
            raise ValueError(f"it has a bare `{sign}`. Write that as LaTeX does in text.")
        if depth < 0:
            break
    if depth:
        raise ValueError("its braces do not match.")
    return text


def _letters(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{1,30}", text):
        raise ValueError("write up to 30 letters from a to z, since it becomes part of LaTeX's commands.")
    return text


Latex = Annotated[Text, AfterValidator(_whole_latex)]


class Report(Section):
    order: Names = Field(
        [],
        description="Learners and datasets that come first in the tables of scores, in this order. By "
        "default the champion comes first, the others follow by mean rank, and datasets go by name.",
    )
    transpose: bool = Field(False, description="Give the main table a row for each learner, not a column.")
    digits: int | None = Field(
        None, ge=0, le=6, description="Decimals of the paper's scores. By default 3, or as their size needs."
    )
    deviations: bool | None = Field(
        None, description="Whether the main table has standard deviations. By default, it does if they fit."
    )
    metrics: Annotated[
        list[MetricName] | None, BeforeValidator(listed_once, json_schema_input_type=list[str] | str)
    ] = Field(
        None,
        description="Which of `evaluate.metrics` the experiments section shows beside `evaluate.metric`. By "
        "default, all. The appendix has the others.",
    )
    labels: dict[Text, Text] = Field(
        {}, description="A `label` for each learner that has no keys of its own, such as those of `scores`."
    )
    why_datasets: Text | None = Field(
        None, description="Your reason for choosing these datasets. The experiments section prints it."
    )
    name: Annotated[Text, AfterValidator(_letters)] | None = Field(
        None,
        description="A word that sets this study's macros and labels apart, so that [two "
        "studies](paper.md#two-studies-in-one-paper) can go into one paper.",
    )
