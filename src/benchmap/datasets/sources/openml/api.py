"""OpenML's XML API: the descriptions of suites, tasks and datasets, and the meaning of its errors."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from benchmap.config.datasets import OpenML
from benchmap.datasets.sources.cache import Record
from benchmap.datasets.sources.http import Server
from benchmap.datasets.sources.missing import UnavailableError

OTHER_TYPE = "other_type"
"""The record of a task that is not one of classification has only this key, which names its type."""
_CLASSIFICATION = "1"
_BUSY, _BAD_KEY, _PRIVATE, _UNKNOWN_ID = "107", "103", ("112", "602"), ("111", "151", "601")
_CHECK_THE_ID = "Check the id."


class Api:
    def __init__(self, options: OpenML) -> None:
        self._address = options.server.rstrip("/")
        # The user's API key is for OpenML, not for a mirror.
        key = _api_key() if options.server == OpenML.model_fields["server"].default else None
        self.server = Server(
            options.timeout, "datasets.openml.server", _explain, {"api_key": key} if key else {}
        )
        self._described: dict[str, Record] = {}

    def suite(self, suite: int | str) -> Record:
        return self._describe(f"study/{suite}", _suite)

    def task(self, number: int) -> Record:
        return self._describe(f"task/{number}", _task)

    def dataset(self, number: int) -> Record:
        return self._describe(f"data/{number}", _dataset)

    def stated_size(self, number: int) -> tuple[int, int] | None:
        """Return a dataset's rows and columns, if OpenML has worked them out and says so at once."""
        with suppress(UnavailableError):
            size = self._parsed(f"data/qualities/{number}", _size)
            return size["rows"], size["columns"]
        return None

    def _describe(self, path: str, parse: Callable[[Element], Record]) -> Record:
        if path not in self._described:
            self._described[path] = self.server.retrying(partial(self._parsed, path, parse))
        return self._described[path]

    def _parsed(self, path: str, parse: Callable[[Element], Record]) -> Record:
        content = self.server.get(f"{self._address}/{path}")
        try:
            return parse(ElementTree.fromstring(content.lstrip()))
        except (ElementTree.ParseError, LookupError, ValueError, OverflowError):
            raise UnavailableError(
                "its description came cut short or garbled",
                "Try again later, or check `datasets.openml.server`.",
            ) from None


def _texts(element: Element, path: str) -> list[str]:
    found = element.iterfind("/".join(f"{{*}}{step}" for step in path.split("/")))
    return [text for each in found if (text := (each.text or "").strip())]


def _optional(element: Element, path: str) -> str | None:
    return next(iter(_texts(element, path)), None)


def _suite(reply: Element) -> Record:
    number, tasks = int(_texts(reply, "id")[0]), [int(task) for task in _texts(reply, "tasks/task_id")]
    if _optional(reply, "main_entity_type") == "run":
        raise UnavailableError("it is a collection of runs, not a suite", _CHECK_THE_ID, temporary=False)
    if not tasks:
        raise UnavailableError("it has no tasks", _CHECK_THE_ID, temporary=False)
    return {"tasks": tasks, "id": number}


def _task(reply: Element) -> Record:
    if _texts(reply, "task_type_id")[0] != _CLASSIFICATION:
        return {OTHER_TYPE: _texts(reply, "task_type")[0]}
    procedure = reply.findall("{*}input/{*}estimation_procedure")[0]
    return {
        "dataset": int(_texts(reply, "input/data_set/data_set_id")[0]),
        "target": _texts(reply, "input/data_set/target_feature")[0],
        "procedure": _texts(procedure, "type")[0],
        "parameters": {each.get("name"): each.text or "" for each in procedure.iterfind("{*}parameter")},
        "url": _texts(procedure, "data_splits_url")[0],
    }


def _dataset(reply: Element) -> Record:
    md5 = _optional(reply, "md5_checksum")
    return {
        "name": _texts(reply, "name")[0],
        "target": _optional(reply, "default_target_attribute"),
        "ignored": [*_texts(reply, "row_id_attribute"), *_texts(reply, "ignore_attribute")],
        "status": _optional(reply, "status"),
        "url": _texts(reply, "url")[0],
        "parquet_url": _optional(reply, "parquet_url"),
        "stated_md5": md5 and md5.lower(),
    }


def _size(reply: Element) -> Record:
    values = {_optional(each, "name"): _optional(each, "value") or "" for each in reply}
    return {
        "rows": int(float(values["NumberOfInstances"])),
        "columns": int(float(values["NumberOfFeatures"])),
    }


def _key_file() -> Path:
    """Return the config file of the `openml` client, in which OpenML's own instructions put the API key."""
    if sys.platform != "linux":
        return Path.home() / ".openml/config"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "openml/config"


def _api_key() -> str | None:
    with suppress(OSError):
        if found := re.search(
            r"(?im)^\s*apikey\s*[=:][ \t]*['\"]?(\w+)", _key_file().read_text(errors="replace")
        ):
            return found[1]
    return None


def _explain(status: int, body: str, is_file: bool) -> UnavailableError | None:
    """Say whose fault a refusal is. Only a few codes mean that the user's id is wrong."""
    if stated := re.search(r"<oml:code>(\d+)</oml:code>\s*<oml:message>([^<]{0,200})", body):
        code, message = stated[1], " ".join(stated[2].split()).rstrip(".")
        if code == _BAD_KEY:
            fix = f"Correct or remove `apikey` in {_key_file()}."
            return UnavailableError(f"OpenML refuses your API key (code {code})", fix, at_once=False)
        if code in _PRIVATE:
            fix = f"Write `apikey = YOUR-KEY` in {_key_file()}."
            return UnavailableError("it is private", fix, temporary=False)
        if code in _UNKNOWN_ID:
            return UnavailableError(
                f"OpenML refuses it: {message} (code {code})", _CHECK_THE_ID, temporary=False
            )
        cause = "'s database is busy" if code == _BUSY else f" fails to serve it: {message}"
        return UnavailableError(f"OpenML{cause} (code {code})")
    if status == 412 or (status == 404 and is_file):
        return UnavailableError(f"OpenML fails to serve it (HTTP {status})")
    return None
