"""The document, its sections, and the blocks that a section is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from benchmap.report.document.duel import Duel
from benchmap.report.document.inline import (
    EVERYWHERE,
    PAGE,
    PAPER,
    SCREEN,
    TYPESET,
    Mark,
    Medium,
    Reference,
    Text,
)
from benchmap.report.document.map import Map


@dataclass(frozen=True)
class Heading:
    text: Text
    media: Medium = SCREEN
    runs_in: bool = False
    """Whether the paper sets it at the start of the next paragraph."""


@dataclass(frozen=True)
class Paragraph:
    text: Text
    media: Medium = SCREEN
    file: str = ""
    """The stem of its own file in the paper, if the section inputs it."""


class Bullet(Paragraph):
    """An item of a list. Neighbouring bullets form one list."""


class Column:
    """A column of numbers, set flush right. Only the cells that a medium shows are formatted."""

    words = False

    def __init__(
        self,
        heading: Text,
        values: Iterable[Any],
        form: Callable[[Any], Text] | None = None,
        media: Medium = EVERYWHERE,
    ) -> None:
        """Without a `form`, the values are text already."""
        self.heading, self.values, self.form, self.media = heading, list(values), form, media

    def cell(self, row: int) -> Text:
        value = self.values[row]
        if not isinstance(value, str | tuple | list) and pd.isna(value):
            return "" if self.words else Mark.GAP
        return self.form(value) if self.form else value


class Words(Column):
    """A column of names or phrases, which are set flush left and may wrap."""

    words = True


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files in the paper, and part of its label and its id."""
    title: str
    """A few words, with no user's name if the paper shows the table."""
    columns: Sequence[Column]
    caption: Text = ""
    _: KW_ONLY
    files: str = ""
    """The results' files that it is made from, with spaces between them."""
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The unrounded values, which the paper gives as CSV."""
    media: Medium = PAGE
    rows: Mapping[Medium, Sequence[int]] = field(default_factory=dict)
    """The rows to show, for each medium that does not show them all."""
    keys: int = 1
    """How many leading columns name a row. Each part of a wide table in the paper repeats them."""
    footer: int = 0
    """How many rows at the end sum up the others."""
    folded: bool = False
    marked: str = ""
    """The first cell of the row that the page stresses."""
    whole: bool = False
    """Whether the paper must keep it in one float."""

    @property
    def keys_on_page(self) -> int:
        """`keys` does not count a first column that the paper leaves out."""
        return self.keys + (PAPER not in self.columns_in(PAGE)[0].media)

    def columns_in(self, medium: Medium) -> list[Column]:
        return [column for column in self.columns if medium in column.media]

    def rows_in(self, medium: Medium) -> Sequence[int]:
        return self.rows.get(medium, range(len(self.columns[0].values)))


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its files in the paper, and part of its label: lower-case letters and underscores."""
    title: str
    caption: str
    wide: bool
    """Whether it spans a page (6.5 in) rather than one of two columns (3.25 in)."""
    pdf: bytes
    svg: str
    media: Medium = TYPESET


def reference_to(block: Table | Figure) -> Reference:
    return Reference("Table" if isinstance(block, Table) else "Figure", block.name)


def in_brackets(block: Table | Figure | None) -> Text:
    return (" (", reference_to(block), ")") if block else ""


Block: TypeAlias = Heading | Paragraph | Table | Figure | Map | Duel


class Section:
    def __init__(self, name: str, title: str, blocks: Iterable[Block | None], files: str = "") -> None:
        """None stands for a block that the study lacks. `files` has the stems of the CSV files to name."""
        self.name, self.title, self.blocks = name, title, [block for block in blocks if block]
        self.files = [f"{stem}.csv" if "/" in stem else f"{name}/{stem}.csv" for stem in files.split()]

    def blocks_in(self, medium: Medium) -> list[Block]:
        """Return the blocks that the medium shows. A table without rows is not one of them."""
        blocks = [block for block in self.blocks if medium in block.media]
        return [block for block in blocks if not isinstance(block, Table) or block.rows_in(medium)]


@dataclass(frozen=True)
class Summary:
    findings: Sequence[Text]
    ranking: Table | None
    warnings: Sequence[Text]
    """The most serious come first, since the last may not fit."""
    folder: str
    files: Mapping[str, str]
    """The files to look at in that folder, each with what it holds."""


@dataclass(frozen=True)
class Paper:
    """What only the paper has."""

    experiments: Sequence[Block]
    """The section to print. The appendix gets every other table and figure."""
    macros: Mapping[str, Text]
    """The headline numbers by name, for the author's own sentences."""
    latex_names: Mapping[str, str]
    """The author's own LaTeX for some learners' labels."""
    name: str
    """What sets the macros and labels apart from another study's. It is usually empty."""


@dataclass(frozen=True)
class Document:
    subject: str
    """The learner that the report is about. It is empty if there is none."""
    opening: Text
    sections: Sequence[Section]
    paper: Paper
    details: Mapping[str, Any]
    """The JSON from which the page fills a dataset's panel."""

    def blocks_in(self, medium: Medium) -> list[Block]:
        return [block for section in self.sections for block in section.blocks_in(medium)]
