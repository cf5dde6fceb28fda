from benchmap.report.stage import replace_files


def test_an_earlier_runs_files_go_and_the_users_stay(tmp_path):
    replace_files(tmp_path, {"tables/old.tex": b"1", "main.tex": b"1"})
    (tmp_path / "tables/mine.tex").write_text("mine")
    replace_files(tmp_path, {"tables/new.tex": b"2", "main.tex": b"2"})
    found = {path.name: path.read_text() for path in tmp_path.rglob("*.tex")}
    assert found == {"new.tex": "2", "main.tex": "2", "mine.tex": "mine"}
