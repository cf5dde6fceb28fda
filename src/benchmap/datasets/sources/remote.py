"""What the sources that download share: the cache, its locks, and going on without a dataset."""

import errno
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from benchmap.config.datasets import OpenML, Pmlb
from benchmap.datasets import limits
from benchmap.datasets.sources import cache
from benchmap.datasets.sources.cache import Record
from benchmap.datasets.sources.http import Server
from benchmap.datasets.sources.missing import UNAVAILABLE, label, pinned
from benchmap.errors import UserError
from benchmap.files import checksum, replacing

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL)
_Result = TypeVar("_Result")


class _DiskError(UserError):
    """A failure to write to the cache. It is never skipped, since it would hit every download."""


class RemoteSource:
    def __init__(
        self,
        options: OpenML | Pmlb,
        server: Server,
        cache_folder: Path,
        missing: list[dict[str, Any]],
        plan: limits.Plan,
    ) -> None:
        """`missing` gains a row of missing.csv for each dataset that the study goes without."""
        self.cache_folder, self.missing, self.server, self.plan = cache_folder, missing, server, plan
        self.root, self._skips = cache.root(options, cache_folder), options.skip_unavailable
        self._pinned = pinned(cache_folder) if self._skips else {}
        self.name: str | None = None
        """The name of the dataset being loaded, once its description has come."""

    def unless_missing(
        self, source: str, load: Callable[[], _Result], suites: Sequence[str] = ()
    ) -> _Result | None:
        """Return what `load` gives, or None if it fails and `skip_unavailable` is set."""
        self.name = None
        if row := self._pinned.get(source):
            self.missing.append(row | {"part_of": ", ".join(suites) or None})
            return None
        try:
            return load()
        except _DiskError as error:
            raise UserError(f"{label(source, self.name)}: {error}") from None
        except UserError as error:
            if not self._skips:
                raise UserError(f"{label(source, self.name)}: {error} {self.how_to_go_on()}") from None
            reason = getattr(error, "reason", str(error).rstrip("."))
            self.leave_out(source, suites, reason, UNAVAILABLE, getattr(error, "temporary", False))
            return None

    def how_to_go_on(self) -> str:
        return f"To go on without it, set `{self.server.section}.skip_unavailable: true`."

    def leave_out(
        self, source: str, suites: Sequence[str], reason: str, kind: str, temporary: bool = False
    ) -> None:
        row = {"source": source, "dataset": self.name, "part_of": ", ".join(suites) or None}
        self.missing.append(row | {"reason": reason, "temporary": temporary, "kind": kind})

    def fetch_file(
        self, url: str, path: Path, check: Callable[[Path], object], retries: bool = True
    ) -> Record:
        """Download a file, and put it in the cache only once it has passed its check."""

        def download() -> None:
            with replacing(path) as temporary:
                self.server.save(url, temporary)
                check(temporary)

        if retries:
            self.server.retrying(download)
        else:
            download()
        self.server.succeeded()
        return {"file": path.name, "md5": checksum(path, "md5")}

    def cached(self, place: str, fetch: Callable[[Path], Record]) -> Record:
        """Return the record at KIND/ID. Call `fetch` with its folder only if it is absent or damaged."""
        folder = self.root / place
        if record := cache.read(folder):
            return record
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with _locked(folder):
                if not (record := cache.read(folder)):
                    cache.write(folder, record := fetch(folder))
                return record
        except OSError as error:
            raise _DiskError(
                f"cannot write to {self.cache_folder}: {error.strerror}. "
                "Make room there, or choose another `cache`."
            ) from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, and remove what a killed download left. A task is locked before its dataset."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / ".lock"))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            # Files are moved into place whole, so two studies would only download the same one twice.
            print(f"Warning: cannot lock {folder} ({error.strerror}).", file=sys.stderr)
        else:
            for path in folder.glob(".*.tmp"):
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink(missing_ok=True)
        yield
