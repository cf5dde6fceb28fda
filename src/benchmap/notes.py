"""Typed notes. Code that needs a fact tests a note's kind, and never its wording."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Kind(StrEnum):
    """The values of the column `kind` in the results. Users' files hold them, so none is ever renamed."""

    # How a file was read.
    ENCODING = auto()
    SHEET = auto()
    HEADER = auto()
    SKIPPED_TEXT = auto()
    RENAMED_COLUMN = auto()
    CHANGED_VALUES = auto()
    # What cleaning did to a dataset.
    DROPPED_COLUMNS = auto()
    DROPPED_ROWS = auto()
    COLUMN_TYPE = auto()
    MISSING_VALUES = auto()
    MERGED_SPELLINGS = auto()
    GIVEN_FOLDS = auto()
    SUBSAMPLE = auto()
    # What stays in a dataset and looks doubtful.
    CONTINUOUS_TARGET = auto()
    TINY_CLASSES = auto()
    SIMILAR_CLASSES = auto()
    SIMILAR_VALUES = auto()
    CONSTANT_COLUMNS = auto()
    UNIQUE_COLUMNS = auto()
    REPEATED_ROWS = auto()
    DUPLICATE = auto()
    RELATED = auto()
    OPENML_STATUS = auto()
    NO_CHECKSUM = auto()
    SUITE = auto()
    # Groups and leaks, which the paper reports.
    GROUP = auto()
    TIME = auto()
    TWINS = auto()
    TWINS_APART = auto()
    KEPT = auto()
    TARGET_COPY = auto()
    IDENTIFIER = auto()
    PUBLISHED = auto()
    # What qualifies a complexity measure, beside SUBSAMPLE and MISSING_VALUES.
    UNDEFINED = auto()
    LONE_ROWS = auto()
    DEPENDS_ON_UNITS = auto()
    SKIPPED_PAIRS = auto()
    # Why a bin of the complexity space is empty.
    IMPOSSIBLE = auto()
    NOT_REACHED = auto()
    NOT_TRIED = auto()
    # How a user's results table was read, beside the kinds for any file.
    SIZE = auto()
    LAYOUT = auto()
    SUMMARY = auto()
    POSSIBLE_SUMMARY = auto()
    SIMILAR_NAMES = auto()
    PERCENT = auto()
    NEGATED = auto()
    MIXED_METRICS = auto()
    STATUS = auto()
    ODD_SCORES = auto()
    NO_SCORES = auto()
    GAPS = auto()
    TEST_SHARE = auto()
    NO_TEST_SHARE = auto()
    UNMATCHED = auto()
    FROM_ERRORS = auto()
    OTHER_FOLDS = auto()


@dataclass(frozen=True)
class Note:
    """A remark for the user, with a kind for the code."""

    kind: Kind
    text: str
    columns: tuple[str, ...] = ()
    """The dataset's columns that a note on a group or a leak is about."""
