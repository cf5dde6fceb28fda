import codecs
import multiprocessing
import shutil
import subprocess

import pytest

from benchmap.errors import UserError
from benchmap.ledger import file
from benchmap.ledger.file import Entry, Seen

NAME = 'a "b",\nc\\ e\u0301 =1+1'


def look(number):
    datasets = {NAME: Seen(data="00e1", scores=[number / 1000, None])}
    return Entry(
        event="look", champion=NAME, variant=str(number), seed=0, rivals={"007": ""}, datasets=datasets
    )


def add(path, *numbers):
    for number in numbers:
        file.append(path, lambda _, number=number: [look(number)])


@pytest.fixture
def path(tmp_path):
    add(path := tmp_path / "study.ledger.csv", 1, 2)
    return path


def test_an_entry_is_one_line_that_is_added_once_and_comes_back_whole(path):
    before, stamp = path.read_bytes(), path.stat().st_mtime_ns
    add(path, 2, 1)
    assert path.stat().st_mtime_ns == stamp
    add(path, 3)
    assert path.read_bytes().startswith(before) and path.read_bytes().count(b"\n") == 4
    assert file.read(path) == [look(1), look(2), look(3)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: (text + "\n\n" + text).encode(),
    ],
)
def test_a_ledger_is_the_same_however_it_was_saved(path, saved):
    path.write_bytes(saved(path.read_text()))
    add(path, 2, 3)
    assert file.read(path) == [look(1), look(2), look(3)]


def test_a_last_line_that_was_cut_anywhere_is_kept_aside_and_can_be_added_again(path):
    whole = path.read_text()
    for lost in range(2, len(look(2).line()), 7):
        path.write_text(whole[:-lost])
        add(path, 2)
        assert file.read(path) == [look(1), look(2)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("0.001", "0.0.1"), "line 2: it is not a line of a ledger"),
        (lambda text: text.replace("0.001,", ""), "line 2: it is not a line of a ledger"),
        (lambda text: text.replace("1,look", "2,look", 1), r"line 2: a newer benchmap wrote it \(format 2\)"),
        (lambda text: text.replace("1,look", "#N/A,look", 1), "line 2: it is not a line of a ledger"),
        (lambda text: "x,y\n1,2\n", "line 1: it is not a line of a ledger"),
        (lambda text: "format,y\n5,2\n", "line 1: it is not a line of a ledger"),
        (lambda text: "my notes", "it is not a line of a ledger"),
    ],
)
def test_a_file_that_is_damaged_or_no_ledger_is_refused_and_left_alone(path, change, message):
    path.write_text(text := change(path.read_text()))
    with pytest.raises(UserError, match=f"study.ledger.csv: {message}"):
        add(path, 3)
    assert path.read_text() == text


def test_runs_at_the_same_time_lose_no_look(tmp_path):
    path, fork = tmp_path / "new.csv", multiprocessing.get_context("fork")
    runs = [fork.Process(target=add, args=(path, *range(first, 60, 4), 99)) for first in range(4)]
    for step in ("start", "join"):
        for run in runs:
            getattr(run, step)()
    assert sorted(int(each.variant) for each in file.read(path)) == [*range(60), 99]
    assert len(path.read_text().splitlines()) == 62


def test_a_write_that_dies_leaves_the_ledger_as_it_was(path, monkeypatch):
    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        add(path, 3)
    assert path.read_bytes() == before


def test_a_link_to_a_shared_ledger_stays_a_link(path):
    (link := path.with_name("link.csv")).symlink_to(path)
    add(link, 3)
    assert link.is_symlink() and len(file.read(path)) == 3


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("flags", [[], ["--diff3"], ["--union"]])
def test_a_merge_by_git_holds_the_looks_of_both_sides_even_unresolved(path, flags):
    base, theirs = (shutil.copy(path, path.with_name(name)) for name in ("base", "theirs"))
    add(path, 3)
    add(theirs, 4, 5)
    subprocess.run(["git", "merge-file", *flags, path, base, theirs], check=False)
    add(path, 6)
    assert file.read(path) == list(map(look, range(1, 7)))
