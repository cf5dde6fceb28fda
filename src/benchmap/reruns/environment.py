"""What a study runs on: the machine, the installed packages and benchmap itself."""

import json
import os
import platform
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from benchmap.files import checksum
from benchmap.seeds import digest

PACKAGE = Path(__file__).parents[1]
STOCK = Path(__file__).with_name("stock")
"""This folder has the config and profiles as released, since a user may edit those of a clone."""
_SOURCES = (".py", ".html", ".css", ".js", ".tex", ".bib")
_NAMED_FILE = re.compile(r"""(?m)^\s*(?:include|script|conda):\s*["']([^"']+)["']""")
_LOGGER = "snakemake_logger_plugin_benchmap"
_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(?:\[([^\]]*)\])?")

SearchPath = tuple[str, ...]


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


def search_path(folder: Path) -> SearchPath:
    """Return the folders where a learner finds packages, with those that its module may add itself."""
    within = sorted({str(found.parent) for found in folder.glob("*/*.dist-info")})
    return (str(folder), *sys.path, *within)


def packages(modules: Iterable[str], path: SearchPath) -> dict[str, str]:
    """Return the versions of benchmap, of the packages that hold `modules`, and of all they require."""
    found = dict(_with_requirements("benchmap", path))
    providers = _providers(path)
    for name in {name for module in modules for name in providers.get(module, [])}:
        found |= _with_requirements(name, path)
    # The files of an editable package are recorded as a learner's own code.
    editable = {name for name in found if _origin(name, path).get("dir_info", {}).get("editable")}
    return {name: found[name] for name in sorted(found) if name == "benchmap" or name not in editable}


def unpublished(names: Iterable[str], path: SearchPath) -> list[str]:
    """Return the packages that came from a folder or an address, which a version may not find."""
    return [name for name in names if name != "benchmap" and _origin(name, path)]


def _origin(name: str, path: SearchPath) -> dict:
    package = _distribution(name, path)
    return json.loads((package and package.read_text("direct_url.json")) or "{}")


def _distribution(name: str, path: SearchPath) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name, path=list(path))), None)


def _providers(path: SearchPath) -> dict[str, list[str]]:
    """Map each top-level module to the packages that hold it, in the first folder that has any."""
    return {module: names for folder in reversed(path) for module, names in _providers_in(folder).items()}


@cache
def _providers_in(folder: str) -> dict[str, list[str]]:
    """Map a folder's modules to their packages. `metadata.packages_distributions` would take seconds."""
    found: dict[str, list[str]] = {}
    for package in metadata.distributions(path=[folder]):
        listed = package.read_text("RECORD") or package.read_text("top_level.txt") or ""
        name = package.name
        for module in set(re.findall(r"(?m)^\w+(?=/|\.py,|\.[\w.-]*so,|$)", listed)):
            found.setdefault(module, []).append(name)
    return found


def _with_requirements(root: str, path: SearchPath) -> dict[str, str]:
    """Return the versions of a package and its requirements. Absent ones are for other platforms."""
    found, seen, waiting = {}, set(), [(root, "")]
    while waiting:
        name, extra = waiting.pop()
        name = re.sub(r"[-_.]+", "-", name).lower()
        if (name, extra) in seen or not (package := _installed(name, path)):
            continue
        seen.add((name, extra))
        found[name], requirements = package
        for requirement in requirements:
            only_for = re.findall(r"extra\s*==\s*['\"]([^'\"]*)", requirement)
            if extra in (only_for or [""]) and (wanted := _REQUIREMENT.match(requirement)):
                waiting += [(wanted[1], part) for part in ["", *re.findall(r"[\w.-]+", wanted[2] or "")]]
    return found


def _installed(name: str, path: SearchPath) -> tuple[str, list[str]] | None:
    return next(filter(None, (_installed_in(name, folder) for folder in path)), None)


@cache
def _installed_in(name: str, folder: str) -> tuple[str, list[str]] | None:
    if not (package := _distribution(name, (folder,))):
        return None
    project = workflow_folder() / "pyproject.toml"
    if name == "benchmap" and project.is_file():
        # A clone's metadata dates from its installation, and can lack what was added since.
        return package.version, tomllib.loads(project.read_text(encoding="utf-8"))["project"]["dependencies"]
    return package.version, package.requires or []
