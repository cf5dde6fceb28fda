import os
import shutil

import pytest

from docs import manual, stand_ins


@pytest.fixture
def needs_latex():
    if missing := [tool for tool in manual.LATEX_TOOLS if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("BENCHMAP_REQUIRE_REFERENCE") else pytest.skip)(f"no {missing[0]}")


@pytest.fixture
def project(study, monkeypatch):
    """A folder with the files that the manual names, but no config yet."""
    stand_ins.write_files(study)
    study.config = study.folder / "config.yaml"
    monkeypatch.chdir(study.folder)
    for name, value in study.environment.items():
        monkeypatch.setenv(name, value)
    return study
