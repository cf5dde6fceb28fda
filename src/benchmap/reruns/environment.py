"""What a study runs on: the machine, the installed packages and benchmap itself."""

import json
import os
import platform
import re
import sys
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from benchmap.files import checksum
from benchmap.seeds import digest

PACKAGE = Path(__file__).parents[1]
STOCK = Path(__file__).with_name("stock")
"""This folder has the config and profiles as released, since a user may edit those of a clone."""
_SOURCES = (".py", ".html", ".css", ".js", ".tex", ".bib")
_NAMED_FILE = re.compile(r"""(?m)^\s*(?:include|script|conda):\s*["']([^"']+)["']""")
_LOGGER = "snakemake_logger_plugin_benchmap"
_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(?:\[([^\]]*)\])?")


def workflow_folder() -> Path:
    packaged = PACKAGE / "_workflow"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


@cache
def own_files() -> dict[str, Path]:
    """Return benchmap's files by their place in its wheel, whether it runs from one or from a clone."""
    found = {
        str(file.relative_to(PACKAGE.parent)): file
        for root in (PACKAGE, PACKAGE.with_name(_LOGGER))
        for file in root.rglob("*")
        if file.suffix in _SOURCES or (file.suffix == ".yaml" and STOCK in file.parents)
        if not any(part.startswith((".", "_workflow")) for part in file.relative_to(root).parts)
    }
    folder = workflow_folder()
    for root, files in {
        folder: [folder / "config.schema.json", *_with_named_files(folder / "Snakefile", folder)],
        STOCK: list(STOCK.rglob("*.yaml")),
    }.items():
        found |= {f"benchmap/_workflow/{file.relative_to(root)}": file for file in files}
    return dict(sorted(found.items()))


def _with_named_files(rules: Path, folder: Path) -> Iterator[Path]:
    """Yield a file of rules and all that it runs. Other files in those folders are a user's."""
    yield rules
    for name in _NAMED_FILE.findall(rules.read_text(encoding="utf-8")):
        file = Path(os.path.normpath(rules.parent / name))
        if folder in file.parents and file.is_file():
            yield from _with_named_files(file, folder) if file.suffix == ".smk" else [file]


@cache
def own_hash() -> str:
    return digest({place: checksum(file) for place, file in own_files().items()})


def own_version() -> str:
    return metadata.version("benchmap")


def machine() -> dict[str, str]:
    return {
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        "architecture": platform.machine(),
        "processor": _processor(),
    }


def _processor() -> str:
    """Name the processor. Numerical libraries choose instructions by it, which changes last digits."""
    try:
        named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    except OSError:
        named = None
    return named[1] if named else platform.processor()


class _Package(NamedTuple):
    version: str
    requirements: list[str]
    modules: set[str]
    origin: dict[str, Any]
    """The origin is empty unless the package was installed from a folder or an address."""


def packages(modules: set[str], folder: Path) -> tuple[dict[str, str], list[str]]:
    """Return the versions of benchmap, of the packages that hold `modules`, and of all they require.

    Return also those that came from a folder or an address, which a version may not find.
    """
    # A learner's module may add a folder of the study to the path by itself.
    within = sorted({str(found.parent) for found in folder.glob("*/*.dist-info")})
    installed, providers = dict[str, _Package](), dict[str, list[str]]()
    for place in reversed([str(folder), *sys.path, *within]):
        here = _installed_in(place)
        installed |= here
        providers |= {m: names for m in modules if (names := [n for n in here if m in here[n].modules])}
    needed = _with_requirements(["benchmap", *chain(*providers.values())], installed) - {"benchmap"}
    # The files of an editable package are recorded as a learner's own code.
    names = sorted(name for name in needed if not installed[name].origin.get("dir_info", {}).get("editable"))
    versions = {name: installed[name].version for name in sorted([*names, "benchmap"])}
    return versions, [name for name in names if installed[name].origin]


@cache
def _installed_in(folder: str) -> dict[str, _Package]:
    """Read a folder's packages once each. `metadata.packages_distributions` would take seconds."""
    found: dict[str, _Package] = {}
    project = workflow_folder() / "pyproject.toml"
    for package in metadata.distributions(path=[folder]):
        about = package.metadata
        name = _normalised(about["Name"] or "")
        requirements = about.get_all("Requires-Dist") or package.requires
        if name == "benchmap" and project.is_file():
            # A clone's metadata dates from its installation, and can lack what was added since.
            requirements = tomllib.loads(project.read_text(encoding="utf-8"))["project"]["dependencies"]
        listed = package.read_text("RECORD") or package.read_text("top_level.txt") or ""
        modules = set(re.findall(r"(?m)^\w+(?=/|\.py,|\.[\w.-]*so,|$)", listed))
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        found.setdefault(name, _Package(about["Version"], requirements or [], modules, origin))
    return found


def _with_requirements(roots: list[str], installed: dict[str, _Package]) -> set[str]:
    """Return the packages and their requirements. Those that are not installed are for other platforms."""
    seen, waiting = set(), [(root, "") for root in roots]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) in seen or name not in installed:
            continue
        seen.add((name, extra))
        for requirement in installed[name].requirements:
            only_for = re.findall(r"extra\s*==\s*['\"]([^'\"]*)", requirement)
            if extra in (only_for or [""]) and (wanted := _REQUIREMENT.match(requirement)):
                extras = ["", *re.findall(r"[\w.-]+", wanted[2] or "")]
                waiting += [(_normalised(wanted[1]), each) for each in extras]
    return {name for name, _ in seen}


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
