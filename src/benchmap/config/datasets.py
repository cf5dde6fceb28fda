"""The config's key `datasets`: the user's files, and the public sources."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from benchmap.config.columns import OnIndex
from benchmap.config.section import Names, Section, Text, listed, listed_once

# These names become folders of the cache and parts of addresses.
PublicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.+-]*$", max_length=200)]


def _suite(value: Any) -> Any:
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    if not re.fullmatch(r"[1-9][0-9]*|[A-Za-z][A-Za-z0-9_.-]{0,99}", str(value)):
        raise ValueError(f"`{value}` is no suite's id or alias. Write 99 or OpenML-CC18, for example.")
    return value


def _texts(value: Any) -> Any:
    return listed_once([str(item) if isinstance(item, int) else item for item in listed(value)])


def _files(value: Any) -> Any:
    return [{"path": item} if isinstance(item, str) else item for item in listed_once(value)]


Ids = Annotated[list[PositiveInt], BeforeValidator(listed_once, json_schema_input_type=list[int] | int)]


class DataFile(Section):
    path: Text = Field(
        description="A CSV, TSV, Parquet, xlsx, ARFF, KEEL or LIBSVM file, or a pattern of them."
    )
    test: Text | None = Field(
        None,
        description="A file of test rows. The two are one dataset with one split, which trains on `path`.",
    )
    name: Text | None = Field(None, description="The dataset's name. By default, the file's stem.")
    target: Text | None = Field(
        None,
        description="The class column. By default the declared one, else a column named target, "
        "class or label, else the last, unless that is [in doubt](datasets.md#the-target).",
    )
    drop: Names = Field([], description="Columns to leave out, such as identifiers.")
    keep: Names = Field(
        [], description="Columns that only look like [leaks](datasets.md#leaks). The paper names them."
    )
    group: Text | None = Field(
        None, description="A column of subjects or sites. Rows of one group stay in one fold."
    )
    fold: Text | None = Field(
        None, description="A column that gives each row's test fold. Rows marked -1 are never tested."
    )
    time: Text | None = Field(
        None,
        description="A column of dates or numbers. Each fold is tested after all the rows that it trains on.",
    )
    positive: Text | None = Field(
        None, description="The class that two-class metrics score. By default, the rarer of two."
    )
    categorical: Names = Field(
        [], description="Columns to read as categories, as written, although they hold numbers or dates."
    )
    missing: Annotated[list[str], BeforeValidator(listed, json_schema_input_type=list[str] | str)] | None = (
        Field(None, description="What marks a missing value, such as -999, instead of the usual spellings.")
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, for a file that leaves it in doubt."
    )
    day_first: bool | None = Field(
        None, description="Whether 01/02/2024 is in February, for a file that leaves it in doubt."
    )
    separator: str | None = Field(
        None, pattern=r'^[^"\r\n]$', description="The character between cells. By default it is detected."
    )
    encoding: Text | None = Field(
        None, description="Such as cp1251 or shift_jis, for text that is neither Unicode nor Windows-1252."
    )
    sheet: Text | None = Field(
        None, description="The sheet of an xlsx file. By default, the first with data."
    )
    header: bool | None = Field(
        None,
        description="Whether the table begins with column names. Without them they are x1, x2 and so on.",
    )

    @field_validator("positive", mode="before")
    @classmethod
    def _take_a_number(cls, label: Any) -> Any:
        return str(label) if isinstance(label, int | float) else label

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            " ".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"there is no encoding `{encoding}`. Use a name such as cp1251.") from None
        return encoding

    @model_validator(mode="after")
    def _check_splitting(self) -> Self:
        given = [key for key in ("group", "fold", "test", "time") if getattr(self, key)]
        if len(given) > 1 and given != ["test", "time"]:
            raise ValueError(f"give `{given[0]}` or `{given[1]}`, not both.")
        return self

    @property
    def paths(self) -> list[str]:
        return [self.path, self.test] if self.test else [self.path]


class Remote(Section):
    """The keys of any source that downloads."""

    timeout: float = Field(60, gt=0, description="Seconds to wait for a server that has gone silent.")
    skip_unavailable: bool = Field(
        False, description="Go on without datasets that cannot be had. The report says which are missing."
    )


class OpenML(Remote):
    datasets: Ids = Field([], description="Dataset ids. They are split like any other dataset.")
    tasks: Ids = Field([], description="Classification task ids. They keep the task's own splits.")
    suites: Annotated[
        list[Annotated[int | str, BeforeValidator(_suite)]],
        BeforeValidator(listed_once, json_schema_input_type=list[int | str] | int | str),
    ] = Field([], description="Suites by id or alias, such as 99 or OpenML-CC18: their classification tasks.")
    exclude: Annotated[
        list[Text], BeforeValidator(_texts, json_schema_input_type=list[int | str] | int | str)
    ] = Field([], description="What to leave out, by the dataset's name, its id or the task's id.")
    server: str = Field(
        "https://www.openml.org/api/v1/xml",
        pattern=r"^https?://",
        description="The address of the XML API, for a mirror.",
    )

    @property
    def names_any(self) -> bool:
        return bool(self.datasets or self.tasks or self.suites)


class Pmlb(Remote):
    names: Annotated[list[PublicName], BeforeValidator(_texts, json_schema_input_type=list[str] | str)] = (
        Field([], description="The datasets' names, such as spambase.")
    )
    url: str = Field(
        "https://github.com/EpistasisLab/pmlb/raw/master/datasets",
        pattern=r"^https?://",
        description="The address under which each lies as NAME/NAME.tsv.gz, for a mirror.",
    )


def _pmlb(value: Any) -> Any:
    return value if isinstance(value, dict | Pmlb) else {"names": value}


class Datasets(Section):
    bundled: Names = Field(
        [], description="Names of datasets that need no network, `small` for 29 of them, or `all` for 38."
    )
    openml: OpenML = Field(OpenML(), description="Datasets to download from OpenML.")
    pmlb: Annotated[Pmlb, BeforeValidator(_pmlb, json_schema_input_type=Pmlb | list[str] | str)] = Field(
        Pmlb(), description="Datasets to download from PMLB: a list of names, or the keys below."
    )
    files: Annotated[
        list[DataFile], BeforeValidator(_files, json_schema_input_type=list[DataFile | str] | str)
    ] = Field([], description="Your own files: each a path, or a mapping with the keys below.")
    max_rows: int | None = Field(
        None, ge=10, description="Larger datasets are cut to a stratified subsample of this size."
    )
    where: OnIndex | None = Field(
        None,
        description="Keep only the datasets that meet [a condition](datasets.md#conditions), such as `rows "
        ">= 500`.",
    )
