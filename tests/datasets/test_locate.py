import unicodedata
from pathlib import Path

import pytest

from benchmap.config.datasets import DataFile
from benchmap.datasets.sources import files as user_files
from benchmap.errors import UserError


@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("file", "asked"),
    [
        ("mes données/été 1.csv", "mes données/été 1.csv"),
        ("mes données/été 1.csv", "mes données/é*.csv"),
        ("run [2]/a.csv", "run [2]/a.csv"),
        ("run [2]/a.csv", "run [2]/*.csv"),
        ("a1.csv", "a[12].csv"),
        ("~draft.csv", "~draft.csv"),
    ],
)
def test_a_file_is_found_however_its_name_is_spelt(tmp_path, on_disk, file, asked):
    folder = tmp_path / "study [é]"
    path = folder / unicodedata.normalize(on_disk, file)
    path.parent.mkdir(parents=True)
    path.write_text("the one")
    (found,) = user_files.expand([DataFile(path=asked)], folder)
    assert (folder / found.path).read_text() == "the one"
    assert unicodedata.normalize("NFC", user_files.portable([found.path], folder)[found.path]) == file


def test_a_windows_path_gets_a_hint(tmp_path):
    with pytest.raises(UserError, match="Write / between folders"):
        user_files.expand([DataFile(path="data\\é.csv")], tmp_path)


def test_a_place_never_names_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/users/alice")
    places = user_files.portable(["~/data.csv", "/mnt/data.csv"], Path("/study"))
    assert list(places.values()) == ["external/home/data.csv", "external/mnt/data.csv"]
