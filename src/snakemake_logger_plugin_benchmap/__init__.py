"""Snakemake's console output, cut down to what a user needs. The whole of it is in .snakemake/log."""

import logging
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase

from benchmap.errors import ERROR_PREFIX
from benchmap.files import FULL_DISK, full_disk_advice

# Snakemake says these of a failed job, before and after the record that names its log,
# and of records that a crash left half-written, which it writes again.
_ECHOES = (
    "RuleException:\nCalledProcessError",
    "Exiting because a job execution failed",
    "WorkflowError:\nAt least one job did not complete",
    "Removing output files of failed job",
    "Shutting down, this might take some time",
    "Ignore corrupted or currently written metadata record",
)
_SCRIPT_END = re.compile(r"\.(\w+)\.py'?' (?:returned non-zero exit status (\d+)|died with <Signals\.(\w+))")
_OS_ERROR = re.compile(r"\[Errno (\d+)\] [^:\n]*(?:: '(.*?)')?")
_RESTART = re.compile(r"Trying to restart job (\d+)")
_LOG_LINES_SHOWN = 30


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._failed_rules: dict[int, str] = {}
        self._script_ends: dict[str, str] = {}
        self._disk_is_full = self._on_slurm = False
        # On a full disk, each line that Snakemake cannot add to its log would print a traceback.
        logging.raiseExceptions = False

    def emit(self, record: logging.LogRecord) -> None:
        event, message = getattr(record, "event", None), record.getMessage()
        settings = self.common_settings
        if ended := _SCRIPT_END.search(message):
            self._script_ends[ended[1]] = ended[2] or ended[3]
        restart = _RESTART.match(message)
        retried = restart and self._failed_rules.pop(int(restart[1]), None)
        self._on_slurm |= message.startswith("SLURM run ID")
        if event == "job_error":
            self._report_failure(vars(record))
        elif settings.verbose:
            self._show(self.format(record))
        elif settings.dryrun:
            if event != "workflow_started" and record.levelno >= logging.INFO:
                self._show(self.format(record))
        elif retried:
            self._show(f"Trying {retried} again{', with more memory and time' * self._on_slurm}.")
        elif self._on_slurm and event == "job_info":
            self._show(f"{vars(record)['rule_name']} started")
        elif self._on_slurm and event == "progress":
            self._show("{done} of {total} jobs done".format_map(vars(record)))
        elif (fault := _OS_ERROR.search(message)) and int(fault[1]) in FULL_DISK:
            self._show_full_disk(fault[2] or ".snakemake", int(fault[1]))
        elif message.startswith("Nothing to be done") or (
            record.levelno >= logging.WARNING and not message.startswith(_ECHOES)
        ):
            self._show(message)

    def _report_failure(self, details: dict[str, Any]) -> None:
        if details["jobid"] in self._failed_rules or self._disk_is_full:
            return
        rule = self._failed_rules[details["jobid"]] = details["rule_name"]
        # The job's own log comes before Slurm's.
        log = next(filter(Path.is_file, map(Path, details["log"])), None)
        lines = log.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:] if log else []
        end = next((end for script, end in self._script_ends.items() if rule.startswith(script)), "")
        explained = [line for line in lines if line.startswith(ERROR_PREFIX)]
        where = f" Its log is {log}." if log else ""
        if end.isdecimal() and int(end) in FULL_DISK:
            self._show_full_disk(Path(details["log"][0]).parents[1], int(end))
        elif explained:
            self._show(explained[-1])
            self._disk_is_full = any(os.strerror(code) in explained[-1] for code in FULL_DISK)
        elif (slurm := details.get("rule_msg") or "").startswith("SLURM"):
            self._show("\n".join([*lines, f"{rule} failed. {slurm.splitlines()[0]}{where}"]))
        elif end in ("SIGKILL", "SIGTERM", "SIGHUP"):
            cause = ", perhaps for lack of memory" * (end == "SIGKILL")
            self._show(f"{ERROR_PREFIX}{rule} was killed by {end}{cause}. The same command resumes.")
        else:
            self._show("\n".join([*lines, f"{rule} failed.{where}"]))

    def _show_full_disk(self, place: Path | str, code: int) -> None:
        """Name a full disk only once, since whatever fails after it fails for the same reason."""
        if not self._disk_is_full:
            self._show(f"{ERROR_PREFIX}{full_disk_advice(OSError(code, os.strerror(code), place))}")
        self._disk_is_full = True

    def _show(self, text: str) -> None:
        if text and text != "None":
            with suppress(OSError):
                print(text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)
