from benchmap import outputs
from benchmap.report.written import replace_paper


def test_an_earlier_runs_files_go_and_the_users_stay(tmp_path):
    folder = tmp_path / "report/paper"
    assert not replace_paper(tmp_path, {"tables/old.tex": b"1", "tables/edited.tex": b"1", "main.tex": b"1"})
    outputs.record(folder / "main.tex")
    for name in ("mine", "edited", "taken"):
        (folder / f"tables/{name}.tex").write_text(name)
    warnings = replace_paper(tmp_path, {"tables/taken.tex": b"2", "main.tex": b"2"})

    def texts(place):
        return {path.name: path.read_text() for path in place.rglob("*.tex")}

    assert texts(folder) == {"taken.tex": "2", "main.tex": "2", "mine.tex": "mine"}
    assert texts(tmp_path / "logs") == {"edited.tex": "edited", "taken.tex": "taken"} and len(warnings) == 2
