"""Descriptions of suites, tasks and datasets, through the `openml` client.

The client has no time-out, writes in place, and deletes what it has cached when a request fails. So it gets
benchmap's session and a scratch folder, and does not fetch the large files.
"""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

import requests

from benchmap.config.schema import OpenML
from benchmap.datasets.sources.openml.cache import SCRATCH, Record
from benchmap.datasets.sources.openml.http import Server
from benchmap.datasets.sources.openml.missing import UnavailableError

_CLASSIFICATION = 1
# What the client raises on a reply that is cut short or is not what it asked for.
_MISREAD = (ExpatError, ElementTree.ParseError, LookupError, TypeError, ValueError, AttributeError)


@dataclass
class Client:
    options: OpenML
    server: Server
    key: str | None = None
    """The user's API key, once a description has been asked for."""

    def suite(self, suite_id: int, folder: Path) -> Record:
        with self._openml(folder) as openml:
            return {"tasks": [int(task) for task in openml.study.get_suite(suite_id).tasks or []]}

    def task(self, task_id: int, folder: Path) -> Record:
        # The client would also ask for the dataset's features, which OpenML may not have worked out.
        with self._openml(folder) as openml, patch.object(openml.tasks.functions, "get_dataset"):
            try:
                found = openml.tasks.get_task(task_id)
            except NotImplementedError:
                found = None
            if found is None or found.task_type_id.value != _CLASSIFICATION:
                raise UnavailableError("it is not a classification task", "Check the id.", temporary=False)
            procedure = found.estimation_procedure
            return {
                "dataset": int(found.dataset_id),
                "target": found.target_name,
                "procedure": procedure["type"],
                "parameters": procedure["parameters"],
                "url": str(procedure["data_splits_url"]),
            }

    def dataset(self, dataset_id: int, folder: Path) -> Record:
        with self._openml(folder) as openml:
            found = openml.datasets.get_dataset(dataset_id)
            description = Path(openml.config.get_cache_directory(), f"datasets/{dataset_id}/description.xml")
            listed = [found.row_id_attribute or "", *(found.ignore_attribute or [])]
            return {
                "name": found.name,
                "target": found.default_target_attribute,
                "ignored": [name for name in listed if name],
                "status": ElementTree.parse(description).findtext("{*}status"),
                "url": str(found.url),
                "stated_md5": found.md5_checksum and found.md5_checksum.lower(),
            }

    @contextmanager
    def _openml(self, folder: Path) -> Iterator[Any]:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-", suffix=SCRATCH) as scratch:
            with patch.dict(os.environ, OPENML_CACHE_DIR=scratch):
                import openml

            # The user's API key is for OpenML, not for a mirror.
            is_openml = self.options.server == OpenML.model_fields["server"].default
            self.key = openml.config.apikey if is_openml else None
            openml.config.set_root_cache_directory(scratch)
            try:
                with (
                    patch.multiple(openml.config, server=self.options.server.rstrip("/"), apikey=self.key),
                    patch.object(requests, "Session", self.server.session),
                    patch.object(logging, "warning"),  # It warns of every reply that is not gzipped.
                ):
                    yield openml
            except (openml.exceptions.PyOpenMLError, *_MISREAD) as error:
                if isinstance(error.__cause__, OSError):
                    raise error.__cause__ from None
                if "Unexpected entity type" in str(error):
                    reason = "it is a collection of runs, not a suite"
                    raise UnavailableError(reason, "Check the id.", temporary=False) from None
                raise UnavailableError(
                    "its description came cut short or garbled",
                    "Try again later, or check `datasets.openml.server`.",
                ) from None
