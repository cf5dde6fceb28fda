"""Datasets of the Penn Machine Learning Benchmarks, from the cache or else from the server."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmap.config.datasets import DataFile, Pmlb
from benchmap.datasets import limits
from benchmap.datasets.clean import clean
from benchmap.datasets.dataset import TARGET, Dataset
from benchmap.datasets.readers import formats
from benchmap.datasets.sources.http import Server
from benchmap.datasets.sources.missing import UnavailableError
from benchmap.datasets.sources.remote import RemoteSource

_KEY = "datasets.pmlb.url"


class PmlbSource(RemoteSource):
    def __init__(
        self,
        options: Pmlb,
        cache_folder: Path,
        missing: list[dict[str, Any]],
        plan: limits.Plan = limits.UNKNOWN,
    ) -> None:
        super().__init__(options, Server(options.timeout, _KEY, _explain), cache_folder, missing, plan)
        self.options = options

    def loaders(self) -> Iterator[Callable[[], Dataset | None]]:
        for name in self.options.names:
            yield partial(self.unless_missing, f"PMLB dataset {name}", partial(self.dataset, name))

    def dataset(self, name: str) -> Dataset:
        url, place = f"{self.options.url.rstrip('/')}/{name}/{name}.tsv.gz", f"dataset/{name}"
        record = self.cached(
            place, lambda folder: self.fetch_file(url, folder / "dataset.tsv.gz", _check_whole)
        )
        options = DataFile(path=name, target=TARGET, header=True, separator="\t")
        table = formats.read(self.root / place / record["file"], options, self.plan)
        return clean(table, options, name, f"PMLB dataset {name}")


def _check_whole(path: Path) -> None:
    """Unpack the download once, since gzip's own checksum is the only one that PMLB's files have."""
    with path.open("rb") as stream:
        if stream.read(8) == b"version ":
            fix = f"Set `{_KEY}` to an address that serves the files themselves."
            raise UnavailableError("a Git LFS pointer came in place of the file", fix, at_once=False)
    try:
        with gzip.open(path) as file:
            while file.read(2**24):
                limits.check_bytes(file.tell())
            if not file.tell():
                raise EOFError
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UnavailableError("the download is cut short, or is no gzip file") from None


def _explain(status: int, body: str, is_file: bool) -> UnavailableError | None:
    if status != 404:
        return None
    fix = f"Check the name, its capitals, and `{_KEY}`."
    return UnavailableError("the server has no such dataset (HTTP 404)", fix, temporary=False)
