"""The commands and flags in running text and in tables, given to the parsers that would get them."""

import re
import shlex
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest

from benchmap import api, cli
from benchmap.runner import command
from docs import manual

CODE = {span.content for page in manual.PAGES for span in manual.spans(page) if span.type == "code_inline"}
PLACEHOLDERS = {"N": "2", "X": "0.1", "TARGET": "compare", "CONFIG": "config.yaml", "F": "config.yaml"}


def starting_with(pattern):
    return pytest.mark.parametrize("text", sorted(text for text in CODE if re.match(pattern, text)))


def readings(text):
    """Return a usage line with each optional part, once with its first alternative and once with its last."""
    chosen = {re.sub(r"\[(.*?)\]", lambda part, at=at: part[1].split("|")[at], text) for at in (0, -1)}
    return [[PLACEHOLDERS.get(word, word) for word in shlex.split(line) if word != "..."] for line in chosen]


class ParsedError(Exception):
    """The command got as far as calling the library."""


def parse_benchmap(words):
    def called(*arguments, **_):
        raise ParsedError(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["benchmap", *words])
        patch.setattr(cli, "api", SimpleNamespace(**dict.fromkeys(vars(api), called)))
        with pytest.raises(ParsedError) as parsed:
            cli.main()
    if words[0] == "run":
        parse_snakemake(command._split(parsed.value.args[0])[1])


def parse_snakemake(words):
    assert {*command.parse(words)[1].targets} <= {*api.TARGETS}


@pytest.fixture
def help_of(monkeypatch, capsys):
    def printed(*words):
        monkeypatch.setattr(sys, "argv", ["benchmap", *words, "--help"])
        with pytest.raises(SystemExit) as left:
            cli.main()
        assert left.value.code == 0
        return capsys.readouterr().out

    return printed


@pytest.fixture(autouse=True)
def _in_a_folder_with_profiles(tmp_path, monkeypatch):
    (tmp_path / "profiles").symlink_to(manual.ROOT / "profiles")
    (tmp_path / "mine").symlink_to(manual.ROOT / "profiles/slurm")
    monkeypatch.chdir(tmp_path)


@starting_with(r"benchmap \S+$")
def test_a_command_exists(text, help_of):
    assert help_of(*text.split()[1:]).startswith(f"usage: {text}")


@starting_with(r"benchmap \S+ ")
def test_benchmap_takes_the_arguments(text):
    for words in readings(text):
        parse_benchmap(words[1:])


@starting_with("snakemake ")
def test_snakemake_takes_the_arguments(text):
    for words in readings(text):
        parse_snakemake(words[1:])


@starting_with(r"--?[a-z]")
def test_a_flag_is_benchmaps_or_snakemakes(text, help_of):
    [(flag, *values)] = readings(text)
    commands = re.search(r"{(.*?)}", help_of())[1].split(",")
    if not any(flag in re.findall(r"--?[\w-]+", help_of(name)) for name in commands):
        assert flag in command.parse([])[0]._option_string_actions
        if values:
            parse_snakemake([flag, *values])


@starting_with(r"make( |$)")
def test_make_has_the_target(text):
    done = subprocess.run([*text.split(), "--dry-run"], cwd=manual.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@starting_with(r"pip install .*\[")
def test_the_extra_exists(text):
    project = tomllib.loads((manual.ROOT / "pyproject.toml").read_text())["project"]
    assert {*re.search(r"\[(.*)\]", text)[1].split(",")} <= {*project["optional-dependencies"]}


@starting_with(r"python \S+\.py")
def test_the_script_exists(text):
    assert (manual.ROOT / text.split()[1]).is_file()


@pytest.mark.parametrize("text", ["rnu", "run compar", "run --wach", "plan --fast", "verify", "diff old"])
def test_a_wrong_command_would_be_noticed(text):
    with pytest.raises((SystemExit, AssertionError)):
        parse_benchmap(text.split())
