import pytest

from benchmap.config import limits
from benchmap.config.load import load
from benchmap.config.syntax import parse
from benchmap.errors import UserError

IRIS = "datasets: {bundled: [iris]}\n"
CLEAN = """\
outdir: my results/één
datasets:
  files:
    - path: data/new.csv
      target: 'no' # it's a name
    - data/*.arff
learners:
  - name: mine
    estimator: svm_rbf
    params: {kernel: 'rbf', tol: 0.001, max_iter: 1000, shrinking: false, coef0: -1.0}
    search:
      C: [0.1, 1, 10]
"""


def params(text):
    return IRIS + f"learners:\n  - name: knn\n    params: {text}\n"


def learners(entries):
    return IRIS + "learners:\n" + "".join(f"  - {entry}\n" for entry in entries)


@pytest.mark.parametrize(
    "changes",
    [
        {"  ": "\t"},
        {": ": ":\t", " #": "\t#"},
        {": ": ":\xa0", "  ": "\xa0\xa0"},
        {"'no'": "“no”", "'rbf'": "\u2018rbf\u2019"},
        {"'no'": "„no“", "path": "\u200bpath"},
        {"/": "\\"},
        {"data/new.csv": r'"data\\new.csv"'},
        {"outdir": "```yaml\noutdir", "10]\n": "10]\n```\n"},
        {"outdir": "%YAML 1.2\n---\noutdir", "10]\n": "10]\n---\n# The end\n"},
        {"0.001": "1e-3", "1000": "1_000", "false": "Off", "10]": "010]", "-1.0": "−1.0"},
        {"'rbf'": "!!str rbf", "-1.0": "!!float -1", "[0.1": "!!python/tuple [0.1"},
        {"0.1, 1, 10": "0.1,1,10"},
        {"name: mine\n    estimator: svm_rbf": "<<: [{name: mine}, {name: other, estimator: svm_rbf}]"},
    ],
    ids=ascii,
)
def test_a_config_means_the_same_however_it_is_typed(study, changes):
    text = CLEAN
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    config = load(study.write("c.yaml", text))
    assert config.model_dump_json() == load(study.write("clean.yaml", CLEAN)).model_dump_json()
    assert (config.datasets.files[0].path, config.datasets.files[0].target) == ("data/new.csv", "no")


def test_text_is_left_as_it_is(study):
    text = """{a: '1\t2', b: "say “so”, ", c: 1:30, d: 2024-03-14, e: '0,5',
        path: a\\b, f: [0,1], g: , h: “1”}"""
    assert load(study.write("c.yaml", params(text))).learners[0].params == {
        "a": "1\t2", "b": "say “so”, ", "c": "1:30", "d": "2024-03-14", "e": "0,5", "path": "a\\b",
        "f": [0, 1], "g": None, "h": "1",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("      C", "\tC"), "line 12 is indented with a tab"),
        (CLEAN.replace("data/new.csv", r'"data\new.csv"'), "line 4: the path .* Write / for each backslash"),
        (CLEAN.replace("data/new.csv", r'"data\churn.csv"'), "line 4 is not valid YAML.* write / for each"),
        (CLEAN.replace("data/new.csv", r"D:\data\a.csv"), "line 4: .* write /mnt/d/data/a.csv"),
        (CLEAN.replace("data/*", "*"), "line 6 is not valid YAML.* Quote text"),
        (CLEAN.replace("'no' # it's a name", '"no'), "from line 5. Close the quote"),
        (CLEAN.replace("1.0}", "1.0"), "from line 10. Close the bracket"),
        (CLEAN.replace("    estimator", "   estimator"), "line 9 is not valid YAML.* indentation"),
        (CLEAN + "---\nseed: 1\n", "line 14: a second document"),
        (CLEAN + "seed: \x1b1", "line 13 holds the control character U.001B"),
        (CLEAN + "cache: !ENV HOME", "line 13: the tag `!ENV`"),
        (CLEAN + "evaluate: {timeout: 1:30}", "evaluate.timeout: should be a valid number.*1:30"),
        (params("\n      p: 0,5"), "line 5: `0,5` would be text"),
        (params("\n      p: (100, 50)"), r"line 5: `\(100, 50\)` would be text"),
        (params("{p: [(10, 5), (20,)]}"), r"line 4: `\(10` would be text"),
        (params("{p: 0,5}"), "line 4: `5` has no value"),
        (params("{p:1 }"), "line 4: `p:1` has no value"),
        (params("{p: [0,1, 0,5]}"), "line 4: `0,1` may be one number or two"),
        (params("{p: [1,000]}"), "line 4: `1,000` may be one number or two"),
        ("# Nothing yet\n---\n", "it needs keys"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_what_is_in_doubt_is_refused_with_its_line(study, text, message):
    with pytest.raises(UserError, match=message):
        load(study.write("c.yaml", text))


def combiners(levels, members):
    entries = [
        f"{{name: v{n}, estimator: vote_sum, members: {[f'v{n + 1}'] * members}}}" for n in range(levels)
    ]
    return learners([*entries, f"{{name: v{levels}, estimator: knn}}"])


def searching(*sizes):
    return learners([{"name": "knn", "search": {f"p{n}": list(range(size)) for n, size in enumerate(sizes)}}])


SIZED = {
    "`learners`": (limits.LEARNERS, lambda n: learners(f"{{name: k{i}, estimator: knn}}" for i in range(n))),
    "`members`": (limits.MEMBERS, lambda n: combiners(1, n)),
    "levels": (limits.MEMBER_DEPTH, lambda n: combiners(n, 1)),
    "`sample`": (limits.SAMPLED, lambda n: learners(["lda", {"name": "knn", "sample": n}])),
    "`search`": (limits.COMBINATIONS // 100, lambda n: searching(100, n)),
    "`evaluate.repeats`": (limits.SPLITS // 5, lambda n: IRIS + f"evaluate: {{repeats: {n}}}"),
    "`ablations`": (limits.ABLATIONS, lambda n: IRIS + f"ablations: { {i: {'seed': i} for i in range(n)} }"),
}


@pytest.mark.parametrize("key", SIZED)
def test_a_limit_can_be_reached_and_is_named_when_passed(study, key):
    most, config = SIZED[key]
    load(study.write("c.yaml", config(most)))
    with pytest.raises(UserError, match=f"(?=.*limit).*{key}"):
        load(study.write("c.yaml", config(most + 1)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IRIS + "#" * limits.CONFIG_BYTES, "bytes are over the limit"),
        (params("[" + "1, " * 1_000_000 + "}"), "200,000 values"),  # The wrong bracket is never reached.
        (params("[" * 50 + "]" * 50), "nests deeper"),
        (params("[" * 600 + "]" * 600), "nests deeper"),
        (params("&a {p: *a}"), "nests deeper"),
        (params("&a {<<: *a}"), "nests deeper"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(35)),
            "200,000 values",
        ),
        (combiners(9, 9), "1,000 `members`"),
    ],
    ids=["bytes", "items", "deep", "deeper", "alias in itself", "merged into itself", "aliases", "members"],
)
def test_a_config_that_would_swell_is_refused(study, text, message):
    with pytest.raises(UserError, match=message):
        load(study.write("c.yaml", text))


def test_marks_of_gaps_and_a_tab_need_no_quotes():
    found = parse("missing: [NULL, ?, NA]\nseparator: \\t\n")
    assert found == {"missing": ["NULL", "?", "NA"], "separator": "\t"}
    for written in ("[?]", "[ ? ]", "[\n  ?\n]", "\n  - ?", "['?']"):
        assert parse(f"missing: {written}") == {"missing": ["?"]}
    assert parse("target: 'a,?,b'  # [?]") == {"target": "a,?,b"}
