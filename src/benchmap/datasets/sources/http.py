"""Requests to a server that may stall, drip, fail or ask for a pause."""

import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import requests

from benchmap.datasets import limits
from benchmap.datasets.sources.missing import UnavailableError

_WAITS = (1, 4)
"""Seconds before the second attempt and the third."""
_LONGEST_PAUSE = 60
_MOST_FAILURES = 3
"""After this many downloads in a row have failed, the next get one attempt of `_FAIL_FAST_SECONDS`."""
_FAIL_FAST_SECONDS = 5
_BLOCK = 16_384

_WEB_PAGE = re.compile(rb"<(!doctype html|html|head|body|script|meta)\b", re.IGNORECASE)
_START = re.compile(rb"(\xef\xbb\xbf)?\s*<")

_Result = TypeVar("_Result")


class _UnreachableError(UnavailableError):
    def __init__(self, host: str, key: str, insecure: bool) -> None:
        fault = "offers no secure connection" if insecure else "does not answer"
        super().__init__(
            f"it is not in the cache, and {host} {fault}",
            f"Check the network or `{key}`, copy the `cache` folder from a machine that has "
            "run this study, or work offline with `datasets: {bundled: small}`.",
        )
        self.host = host


class _BusyError(UnavailableError):
    def __init__(self, status: int) -> None:
        state = "limits the rate of requests" if status == 429 else "is failing or busy"
        super().__init__(f"the server {state} (HTTP {status})")


@dataclass
class Server:
    """The server remembers its failures, so that a suite does not repeat the waits for each task."""

    timeout: float
    address_key: str
    """The config's key for the server's address, such as `datasets.pmlb.url`."""
    explain: Callable[[int, str, bool], UnavailableError | None]
    """It gives the source's own reason for a status and a body. The flag is set for a file's address."""
    params: dict[str, str] = field(default_factory=dict, repr=False)
    _failures: int = 0
    _unreachable: dict[str, _UnreachableError] = field(default_factory=dict)
    _pause: tuple[float, int] = (0, 0)
    """Until when the server wants no requests, and the status with which it said so."""

    @property
    def section(self) -> str:
        return self.address_key.rpartition(".")[0]

    def retrying(self, download: Callable[[], _Result]) -> _Result:
        waits = iter(() if self._failing_fast else _WAITS)
        while True:
            try:
                return download()
            except UnavailableError as error:
                host = error.host if isinstance(error, _UnreachableError) else None
                if (
                    error.is_retried
                    and host not in self._unreachable
                    and (wait := next(waits, None)) is not None
                ):
                    time.sleep(wait)
                    continue
                self._failures += error.temporary
                if isinstance(error, _UnreachableError):
                    self._unreachable[error.host] = error
                raise

    def succeeded(self) -> None:
        """Reset the count of failures. Call this when a whole dataset has come, not just a description."""
        self._failures = 0

    def get(self, url: str) -> bytes:
        """Return a short reply, which must come whole within the time-out."""
        with requests.Session() as session:
            content = self._request(session, url, stream=False).content
        self._refuse_web_page(content)
        return content

    def blocks(self, url: str) -> Generator[bytes]:
        """Yield a file in blocks, each of which must come within the time-out."""
        with requests.Session() as session:
            response, size = self._request(session, url, stream=True), 0
            if (stated := response.headers.get("Content-Length", "")).isdecimal():
                limits.check_bytes(int(stated))
            pieces = response.iter_content(_BLOCK)
            while block := self._in_time(url, partial(_block, pieces)):
                if not size:
                    self._refuse_web_page(block)
                limits.check_bytes(size := size + len(block))
                yield block

    def save(self, url: str, path: Path) -> None:
        with path.open("wb") as stream:
            stream.writelines(self.blocks(url))

    @property
    def _failing_fast(self) -> bool:
        return self._failures >= _MOST_FAILURES

    @property
    def _seconds(self) -> float:
        return min(self.timeout, _FAIL_FAST_SECONDS) if self._failing_fast else self.timeout

    def _request(self, session: requests.Session, url: str, stream: bool) -> requests.Response:
        if earlier := self._unreachable.get(_host(url)):
            raise earlier.with_traceback(None)
        until, status = self._pause
        if (left := until - time.monotonic()) > 0:
            if self._failing_fast:
                raise _BusyError(status)
            time.sleep(left)
        # The limit on reading only ends a thread that `_in_time` has given up on.
        seconds = (0.8 * self._seconds, 2 * self._seconds)
        response = self._in_time(
            url, partial(session.get, url, params=self.params, timeout=seconds, stream=stream)
        )
        response.encoding = "utf-8"
        if response.status_code != 200:
            if pause := _retry_after(response):
                self._pause = (time.monotonic() + min(pause, _LONGEST_PAUSE), response.status_code)
            status, body = response.status_code, self._in_time(url, lambda: response.text)
            if error := self.explain(status, body, stream):
                raise error
            if status in (408, 429) or (status >= 500 and status != 511):
                raise _BusyError(status)
            raise self._login_error(f"the request was turned away (HTTP {status})")
        return response

    def _refuse_web_page(self, content: bytes) -> None:
        if _START.match(content) and _WEB_PAGE.search(content[:_BLOCK]) and b"<oml:" not in content[:_BLOCK]:
            raise self._login_error("a web page came in place of the server's reply")

    def _login_error(self, what: str) -> UnavailableError:
        fix = f"Check `{self.address_key}`, and whether the network wants a login."
        return UnavailableError(what, fix, at_once=False)

    def _in_time(self, url: str, step: Callable[[], _Result]) -> _Result:
        """Run a step with a deadline. A socket's own time-out restarts with each byte of a slow reply."""
        try:
            return _started(step).result(self._seconds)
        except (TimeoutError, requests.ReadTimeout):
            raise UnavailableError(
                "the server stalled", f"Try again later, or raise `{self.section}.timeout`."
            ) from None
        # These errors' own texts hold the address, and so the API key.
        except requests.RequestException as error:
            # urllib3 gives a `reason` only where it could not connect at all.
            if error.args and hasattr(error.args[0], "reason"):
                # After a redirect, the host that failed is not the one that was asked.
                host = _host(getattr(error.request, "url", None) or url)
                insecure = isinstance(error, requests.exceptions.SSLError)
                raise _UnreachableError(host, self.address_key, insecure) from None
            broke = isinstance(error, requests.ConnectionError | requests.exceptions.ChunkedEncodingError)
            reason = "the download broke off" if broke else f"the request failed ({type(error).__name__})"
            raise UnavailableError(reason) from None


def _started(step: Callable[[], _Result]) -> Future[_Result]:
    """Run a step in a daemon thread. An executor's thread would keep the process alive until it ended."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(step())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _block(pieces: Iterator[bytes]) -> bytes:
    block = b""
    while len(block) < _BLOCK and (piece := next(pieces, b"")):
        block += piece
    return block


def _retry_after(response: requests.Response) -> float:
    """Return the seconds to wait by the Retry-After header, which holds seconds or a date."""
    stated = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        return (
            float(stated) if stated.isdecimal() else parsedate_to_datetime(stated).timestamp() - time.time()
        )
    return 0
