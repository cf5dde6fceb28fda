import subprocess
import sys

from benchmap.report.written import replace_files


def test_an_earlier_runs_files_go_and_the_users_stay(tmp_path):
    replace_files(tmp_path, {"tables/old.tex": b"1", "main.tex": b"1"})
    (tmp_path / "tables/mine.tex").write_text("mine")
    replace_files(tmp_path, {"tables/new.tex": b"2", "main.tex": b"2"})
    found = {path.name: path.read_text() for path in tmp_path.rglob("*.tex")}
    assert found == {"new.tex": "2", "main.tex": "2", "mine.tex": "mine"}


def test_the_report_imports_no_slow_library_that_it_does_not_use():
    """After a plain `import scipy`, a submodule is loaded only when it is first used."""
    slow = {"scipy.stats", "sklearn", "networkx"}
    code = f"import sys, benchmap.report.stage; print(*{slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
