"""Requests to a server that may stall, drip, fail or ask for a pause."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

from benchmap.datasets.sources.openml.missing import UnavailableError

_WAITS = (1, 4)
"""Seconds before the second attempt and the third."""
_LONGEST_PAUSE = 60
_MOST_FAILURES = 3
"""After this many downloads in a row have failed, the next get one attempt of `_FAIL_FAST_SECONDS`."""
_FAIL_FAST_SECONDS = 5
_CONNECT_SECONDS = 4
_BLOCK = 16_384

_BUSY, _PRIVATE = "107", ("112", "602")
_WEB_PAGE = re.compile(rb"<(!doctype html|html|head|body|script|meta)\b", re.IGNORECASE)
_START = re.compile(rb"(\xef\xbb\xbf)?\s*<")

_Result = TypeVar("_Result")
# The client is made to use `Server.session` in this name's place.
_Session = requests.Session


class _LoginError(UnavailableError):
    def __init__(self, what: str) -> None:
        super().__init__(what, "Check `datasets.openml.server`, and whether the network wants a login.")


class _UnreachableError(UnavailableError):
    def __init__(self, host: str, insecure: bool = False) -> None:
        fault = "offers no secure connection" if insecure else "does not answer"
        super().__init__(
            f"it is not in the cache, and {host} {fault}",
            "Check the network or `datasets.openml.server`, copy the `cache` folder from a machine that has "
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
    _failures: int = 0
    _unreachable: dict[str, _UnreachableError] = field(default_factory=dict)
    _pause: tuple[float, int] = (0, 0)
    """Until when the server wants no requests, and the status with which it said so."""

    def retrying(self, download: Callable[[], _Result]) -> _Result:
        waits = iter(() if self._failing_fast else _WAITS)
        while True:
            try:
                return download()
            except UnavailableError as error:
                host = error.host if isinstance(error, _UnreachableError) else None
                helps = error.temporary and not isinstance(error, _LoginError)
                if helps and host not in self._unreachable and (wait := next(waits, None)) is not None:
                    time.sleep(wait)
                    continue
                self._failures += error.temporary
                if isinstance(error, _UnreachableError):
                    self._unreachable[error.host] = error
                raise

    def succeeded(self) -> None:
        """Reset the count of failures. Call this when a whole dataset has come, not just a description."""
        self._failures = 0

    def session(self) -> requests.Session:
        """Return a session whose `get` gives a good reply in time, or raises `UnavailableError`."""
        session = _Session()
        session.get = partial(self._get, session)  # type: ignore[method-assign]
        return session

    def save(self, url: str, path: Path, key: str | None = None) -> None:
        with self.session() as session, path.open("wb") as stream:
            response = session.get(url, params={"api_key": key or None}, stream=True)
            pieces = response.iter_content(_BLOCK)
            while block := self._in_time(url, partial(_block, pieces)):
                if not stream.tell():
                    _refuse_web_page(block)
                stream.write(block)

    @property
    def _failing_fast(self) -> bool:
        return self._failures >= _MOST_FAILURES

    @property
    def _seconds(self) -> float:
        return min(self.timeout, _FAIL_FAST_SECONDS) if self._failing_fast else self.timeout

    def _get(self, session: requests.Session, url: str, **settings: Any) -> requests.Response:
        if earlier := self._unreachable.get(_host(url)):
            raise earlier.with_traceback(None)
        until, status = self._pause
        if (left := until - time.monotonic()) > 0:
            if self._failing_fast:
                raise _BusyError(status)
            time.sleep(left)
        # The limit on reading only ends a thread that `_in_time` has given up on.
        limits = (min(_CONNECT_SECONDS, 0.8 * self._seconds), 2 * self._seconds)
        response = self._in_time(url, partial(session.request, "GET", url, timeout=limits, **settings))
        response.encoding = "utf-8"
        if response.status_code != 200:
            if pause := _retry_after(response):
                self._pause = (time.monotonic() + min(pause, _LONGEST_PAUSE), response.status_code)
            raise _refusal(response.status_code, self._in_time(url, lambda: response.text))
        if not settings.get("stream") and b"<oml:" not in response.content:
            _refuse_web_page(response.content)
        return response

    def _in_time(self, url: str, step: Callable[[], _Result]) -> _Result:
        """Run a step with a deadline. A socket's own time-out restarts with each byte of a slow reply."""
        try:
            return _started(step).result(self._seconds)
        except (TimeoutError, requests.ReadTimeout):
            raise UnavailableError(
                "the server stalled", "Try again later, or raise `datasets.openml.timeout`."
            ) from None
        # These errors' own texts hold the address, and so the API key.
        except requests.RequestException as error:
            # urllib3 gives a `reason` only where it could not connect at all.
            if error.args and hasattr(error.args[0], "reason"):
                raise _UnreachableError(_host(url), isinstance(error, requests.exceptions.SSLError)) from None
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


def _refuse_web_page(content: bytes) -> None:
    if _START.match(content) and _WEB_PAGE.search(content[:_BLOCK]):
        raise _LoginError("a web page came in place of OpenML's reply")


def _retry_after(response: requests.Response) -> float:
    """Return the seconds to wait by the Retry-After header, which holds seconds or a date."""
    stated = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        return (
            float(stated) if stated.isdecimal() else parsedate_to_datetime(stated).timestamp() - time.time()
        )
    return 0


def _refusal(status: int, body: str) -> UnavailableError:
    if stated := re.search(r"<oml:code>(\d+)</oml:code>\s*<oml:message>([^<]{0,200})", body):
        code, message = stated[1], " ".join(stated[2].split()).rstrip(".")
        if code == _BUSY:
            return UnavailableError(f"OpenML's database is busy (code {code})")
        if code in _PRIVATE:
            fix = "Put your API key in the `openml` client's config file."
            return UnavailableError("it is private", fix, temporary=False)
        if status == 412:
            reason = f"OpenML refuses it: {message} (code {code})"
            return UnavailableError(reason, "Check the id.", temporary=False)
    if status in (408, 429) or (status >= 500 and status != 511):
        return _BusyError(status)
    # OpenML names its own refusals, so this may well be a proxy's or a portal's.
    return _LoginError(f"the request was turned away (HTTP {status})")
