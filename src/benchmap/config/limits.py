"""How large a config and a table of results may be. Past these, a slip is likelier than a study."""

from benchmap.errors import UserError

CONFIG_BYTES = 4_000_000
DEPTH = 40
VALUES = 200_000
LEARNERS = 1_000
MEMBERS = 1_000
MEMBER_DEPTH = 10
SAMPLED = 10_000
COMBINATIONS = 10_000
TRIALS = 10_000
ABLATIONS = 100
SWEPT = 200
GROUPS = 50
SPLITS = 10_000

TABLE_BYTES = 500_000_000
TABLE_DATASETS = 20_000
TABLE_LEARNERS = 1_000
TABLE_SCORES = 5_000_000


def check(count: int, most: int, what: str, fix: str) -> None:
    if count > most:
        raise UserError(f"{count:,} {what} are over the limit of {most:,}. {fix}")
