"""What a study runs on: the machine, the installed packages and benchmap itself."""

import json
import platform
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from benchmap.files import checksum
from benchmap.seeds import digest

PACKAGE = Path(__file__).parents[1]
_WORKFLOW = ("Snakefile", "config.yaml", "config.schema.json", "profiles", "scripts", "workflow")
_LOGGER = "snakemake_logger_plugin_benchmap"
_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(?:\[([^\]]*)\])?")


def workflow_folder() -> Path:
    packaged = PACKAGE / "_workflow"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


@cache
def own_files() -> dict[str, Path]:
    """benchmap's files by their place in its wheel, whether it runs from one or from a clone."""
    roots = {"benchmap": PACKAGE, _LOGGER: PACKAGE.with_name(_LOGGER)}
    roots |= {f"benchmap/_workflow/{name}": workflow_folder() / name for name in _WORKFLOW}
    found = {}
    for place, root in roots.items():
        for file in [root, *root.rglob("*")]:
            parts = file.relative_to(root).parts
            if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
                found["/".join([place, *parts])] = file
    return dict(sorted(found.items()))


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
    """Numerical libraries choose their instructions by it, which can change the last digits."""
    try:
        named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    except OSError:
        named = None
    return named[1] if named else platform.processor()


def packages(modules: Iterable[str]) -> dict[str, str]:
    """The versions of benchmap, of the packages that hold `modules`, and of all that these require."""
    found = dict(_with_requirements("benchmap"))
    for module in modules:
        for name in _providers().get(module, []):
            found |= _with_requirements(name)
    # The files of an editable package are recorded as a learner's own code.
    editable = {name for name in found if _origin(name).get("dir_info", {}).get("editable")}
    return {name: found[name] for name in sorted(found) if name == "benchmap" or name not in editable}


def unpublished(names: Iterable[str]) -> list[str]:
    """Those that were installed from a folder or an address, so that a version may not find them."""
    return [name for name in names if name != "benchmap" and _origin(name)]


@cache
def _origin(name: str) -> dict:
    return json.loads(metadata.distribution(name).read_text("direct_url.json") or "{}")


@cache
def _providers() -> dict[str, list[str]]:
    """`metadata.packages_distributions` makes an object of every installed file, which takes seconds."""
    found: dict[str, list[str]] = {}
    for package in metadata.distributions():
        listed = package.read_text("RECORD") or package.read_text("top_level.txt") or ""
        name = package.name
        for module in set(re.findall(r"(?m)^\w+(?=/|\.py,|\.[\w.-]*so,|$)", listed)):
            found.setdefault(module, []).append(name)
    return found


@cache
def _with_requirements(root: str) -> dict[str, str]:
    """A requirement that is not installed is one for another platform."""
    found, seen, waiting = {}, set(), [(root, "")]
    while waiting:
        name, extra = waiting.pop()
        name = re.sub(r"[-_.]+", "-", name).lower()
        if (name, extra) in seen or not (package := _installed(name)):
            continue
        seen.add((name, extra))
        found[name], requirements = package
        for requirement in requirements:
            only_for = re.findall(r"extra\s*==\s*['\"]([^'\"]*)", requirement)
            if extra in (only_for or [""]) and (wanted := _REQUIREMENT.match(requirement)):
                waiting += [(wanted[1], part) for part in ["", *re.findall(r"[\w.-]+", wanted[2] or "")]]
    return found


@cache
def _installed(name: str) -> tuple[str, list[str]] | None:
    try:
        package = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    project = workflow_folder() / "pyproject.toml"
    if name == "benchmap" and project.is_file():
        # A clone's metadata dates from its installation, and can lack what was added since.
        return package.version, tomllib.loads(project.read_text(encoding="utf-8"))["project"]["dependencies"]
    return package.version, package.requires or []
