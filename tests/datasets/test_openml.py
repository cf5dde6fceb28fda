import errno
import gzip
import hashlib
import io
import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from itertools import product

import pandas as pd
import pytest
from made_up import made_up
from replay import Replay, Reply
from scipy.io import arff as scipy_arff

from benchmap import unfinished
from benchmap.config.datasets import OpenML
from benchmap.datasets import store
from benchmap.datasets.collect import collect
from benchmap.datasets.sources import http, missing, remote
from benchmap.datasets.sources.openml import api, splits
from benchmap.datasets.sources.openml.source import OpenMLSource
from benchmap.errors import UserError
from benchmap.report.render.latex.inline import tex
from benchmap.report.sections import protocol, warnings
from benchmap.report.sections.context import Context
from benchmap.runner.settings import prepare

COLLECT = """
import pathlib, sys
from benchmap.datasets.collect import collect
from benchmap.runner.settings import prepare
collect(prepare(pathlib.Path(sys.argv[1])).settings["datasets"])
print(*{"sklearn"} & set(sys.modules))
"""


@pytest.fixture
def source(replay, tmp_path):
    return OpenMLSource(OpenML(server=replay.server, timeout=20), tmp_path / "cache", [])


def serve(replay, number, content):
    """Replace a dataset's file, and the checksum in its description."""
    data, description = f"/url/{number}", f"/api/data/{number}"
    checksums = [hashlib.md5(each).hexdigest().encode() for each in (replay.replies[data], content)]
    replay.replies |= {data: content, description: replay.replies[description].replace(*checksums)}


def made_up_splits(rows, repeats, folds):
    header = "@relation s\n@attribute type {TRAIN,TEST}\n"
    header += "".join(f"@attribute {name} numeric\n" for name in ("rowid", "repeat", "fold")) + "@data\n"
    return header + "".join(
        f"{'TEST' if (row // (repeat + 1)) % folds == fold else 'TRAIN'},{row},{repeat},{fold}\n"
        for repeat in range(repeats)
        for fold in range(folds)
        for row in range(rows)
    )


@pytest.mark.slow
def test_a_suite_runs_without_a_task_then_with_it_and_again_with_the_server_gone(replay, study):
    for number in (2, 17, 61):
        replay.add_dataset(number)
    replay.add_task(97)
    replay.add_task(1882, made_up_splits(898, repeats=10, folds=10))
    replay.add_suite(99, tasks=[1882, 97])
    wanted = {"server": replay.server, "suites": [99], "tasks": [97], "datasets": [5, 61]}
    datasets = {"openml": wanted | {"skip_unavailable": True}}
    study.configure(datasets=datasets, learners=["majority", "cart"])
    replay.replies["/url/17"] = [PAGE, replay.replies["/url/17"]]
    assert "Missing from the study: OpenML task 97 (credit-g). A web page" in " ".join(study.run("evaluate"))
    assert study.table("datasets/missing.csv")["source"].tolist() == ["OpenML dataset 5", "OpenML task 97"]

    study.run("select")
    assert study.table("datasets/missing.csv")["source"].tolist() == ["OpenML dataset 5"]
    assert set(study.table("evaluate/timings.csv").query("not cached")["dataset"]) == {"credit-g"}
    assert unfinished.reason(study.results, "datasets") is None

    scores = study.table("evaluate/scores.csv")
    assert scores.groupby("dataset").size().to_dict() == {"anneal": 200, "credit-g": 20, "iris": 20}
    assert study.table("select/audit.csv")["method"].tolist() == ["sdsm", "edm", "representative"]
    recorded = pd.DataFrame(scipy_arff.loadarff(io.StringIO(replay.splits(97)))[0])
    tested = recorded[recorded["type"] == b"TEST"].groupby("fold")["rowid"].agg(sorted)
    folds = study.table("evaluate/folds.parquet").query("dataset == 'credit-g'")
    assert [list(rows) for rows in folds["test"]] == list(tested)

    replay.stop()
    offline = study.collect(datasets={"openml": wanted | {"datasets": [61]}}, outdir="offline").index
    assert offline.to_csv(index=False) == (study.results / "datasets/index.csv").read_text()
    with pytest.raises(UserError, match=r"OpenML suite 99: it is not in the cache.*Check the network"):
        study.collect(datasets={"openml": wanted}, cache="empty")


@pytest.mark.parametrize(
    ("number", "shape", "note"),
    [(292, (85, 15), "deactivated"), (62, (101, 17), "`animal`"), (42585, (344, 7), None)],
)
def test_sparse_deactivated_and_ignored(replay, source, number, shape, note):
    replay.add_json_dataset(number)
    dataset = source.dataset(number)
    assert dataset.frame.shape == shape
    assert note in dataset.notes[0].text if note else not dataset.notes


def test_row_ids_and_ignored_columns_go_even_when_joined_by_commas(replay, source):
    replay.add_dataset(40945)
    extra = b"<oml:row_id_attribute>name</oml:row_id_attribute>"
    extra += b"<oml:ignore_attribute>boat,body</oml:ignore_attribute>"
    replay.replies["/api/data/40945"] = replay.replies["/api/data/40945"].replace(
        b"<oml:status>", extra + b"<oml:status>"
    )
    dataset = source.dataset(40945)
    assert (dataset.target, dataset.frame.shape[1]) == ("survived", 11)
    assert not {"name", "boat", "body"} & set(dataset.frame)


@pytest.mark.parametrize(("number", "message"), [(42074, "no default target"), (40589, "not one column")])
def test_a_dataset_without_one_target_is_refused(replay, source, number, message):
    replay.add_json_dataset(number)
    with pytest.raises(UserError, match=message):
        source.dataset(number)


def test_text_that_is_not_ascii_passes_the_checksum(replay, source, caplog):
    replay.add_dataset(61)
    serve(replay, 61, replay.replies["/url/61"].replace(b"Iris-", "Ïris-".encode()))
    assert source.dataset(61).frame["target"][0] == "Ïris-setosa"
    assert not caplog.records


def test_a_failed_task_leaves_its_cached_dataset_alone(replay, source):
    replay.add_dataset(17)
    replay.add_task(97)
    source.dataset(17)
    replay.stop()
    with pytest.raises(UserError, match="does not answer"):
        source.task(97)
    assert len(source.dataset(17).frame) == 1000


ROWS = 200
PAGE = b"<!DOCTYPE html><html><body>Log in</body></html>"
SUITE, TASK, SPLITS, DESCRIPTION, DATA = PATHS = (
    "/api/study/99", "/api/task/97", "/data_splits_url/97", "/api/data/17", "/url/17",
)  # fmt: skip
QUALITIES = "/api/data/qualities/17"
# Each makes a faulty reply of a good body. The words are those of the error.
FAULTS = {
    "500": (lambda body: Reply(b"oops", 500), "HTTP 500"),
    "502 that is XML": (lambda body: Reply(b"<html><p>Bad gateway</p></html>", 502), "HTTP 502"),
    "429": (lambda body: Reply(b"slow down", 429), "limits the rate"),
    "short of its length": (lambda body: Reply(body, upto=len(body) // 2), "broke off"),
    "no reply": (lambda body: Reply(body, upto=-1), "broke off"),
    "cut, with no length": (
        lambda body: Reply(body, headers={"Content-Length": None}, upto=len(body) // 2),
        "cut short|checksum",
    ),
    "empty": (lambda body: Reply(), "cut short|checksum"),
}


@pytest.fixture
def suite(replay, study):
    """Collects suite 99, whose one task is the first rows of credit-g unless a test gives it more."""
    replay.add_dataset(17)
    head, mark, rows = replay.replies[DATA].partition(b"@data")
    serve(replay, 17, head + mark + b"\n".join(rows.split(b"\n")[: ROWS + 1]) + b"\n")
    replay.add_task(97, made_up_splits(ROWS, repeats=1, folds=2), folds=2)
    replay.add_suite(99, tasks=[97])

    def collect(bundled=(), **options):
        options = {"server": replay.server, "suites": [99]} | options
        return study.collect(datasets={"openml": options, "bundled": list(bundled)})

    return collect


def cached(study):
    files = [path for path in (study.folder / ".cache").rglob("*") if path.is_file() and path.name != ".lock"]
    return {path: (path.read_bytes(), path.stat().st_ino) for path in files}


@pytest.mark.parametrize(
    ("fault", "path"),
    [*product(FAULTS, [TASK, DATA]), *product(["cut, with no length"], [SUITE, SPLITS, DESCRIPTION])],
)
def test_a_fault_is_tried_three_times_and_named_and_leaves_nothing_behind(replay, suite, waits, fault, path):
    spoil, words = FAULTS[fault]
    good = replay.replies[path]
    replay.replies[path] = [spoil(good)] * 4 + [good]
    with pytest.raises(UserError, match=words) as error:
        suite()
    named = {SUITE: "suite 99", TASK: "task 97", DESCRIPTION: "task 97"}.get(path, "task 97 (credit-g)")
    assert str(error.value).startswith(f"OpenML {named}: ") and "skip_unavailable" in str(error.value)
    assert (replay.requests.count(path), waits) == (3, [1, 4])
    assert suite().index["rows"].tolist() == [ROWS]
    assert replay.requests.count(path) == 5


@pytest.mark.parametrize(
    ("path", "upto", "then"),
    [
        (SUITE, -1, "stall"),
        (DATA, 20_000, "stall"),
        (TASK, -1, "drip"),
        (TASK, 0, "drip"),
        (SPLITS, 0, "drip"),
    ],
)
def test_a_server_that_stalls_or_drips_is_given_up_on(replay, suite, monkeypatch, path, upto, then):
    monkeypatch.setattr(http, "_WAITS", ())
    replay.replies[path] = Reply(replay.replies[path], upto=upto, then=then)
    with pytest.raises(UserError, match=r"stalled.*`datasets.openml.timeout`"):
        suite(timeout=0.7)
    assert replay.requests[-1] == path


@pytest.mark.parametrize("path", PATHS)
def test_a_login_page_is_named_and_not_tried_again(replay, suite, path):
    replay.replies[path] = [PAGE, replay.replies[path]]
    with pytest.raises(UserError, match=r"web page.*login"):
        suite()
    assert suite().index["rows"].tolist() == [ROWS]


@pytest.mark.parametrize(
    ("path", "code", "words", "temporary"),
    [
        (DESCRIPTION, 107, "database is busy", True),
        (DESCRIPTION, 111, "code 111", False),
        (DESCRIPTION, 112, "private", False),
        (DATA, 113, "code 113", True),
        (DESCRIPTION, 103, "API key", True),
        (TASK, 151, "code 151", False),
        (SUITE, 601, "code 601", False),
        (SUITE, 602, "private", False),
    ],
)
def test_of_openmls_own_errors_only_its_own_faults_are_tried_again(
    replay, suite, path, code, words, temporary
):
    replay.replies[path] = replay.error(code)
    [row] = suite(["zoo"], skip_unavailable=True).missing.itertuples()
    assert words in row.reason and row.temporary == temporary
    assert replay.requests.count(path) == (3 if temporary and code != 103 else 1)


@pytest.mark.parametrize(
    ("stated", "pause"), [("20", 20), ("86400", 60), ("Fri, 01 Jan 2100 00:00:00 GMT", 60), ("soon", 1)]
)
def test_retry_after_is_honoured_up_to_a_minute(replay, suite, waits, stated, pause):
    replay.replies[DATA] = [Reply(status=429, headers={"Retry-After": stated}), replay.replies[DATA]]
    assert len(suite().index) == 1 and sum(waits) == pause


@pytest.mark.parametrize(
    ("reply", "requests", "seconds"),
    [
        (None, 0, 5),
        (Reply(status=503), 3 * 3 + 69, 3 * 5),
        (Reply(status=429, headers={"Retry-After": 60}), 3 * 3, 8 * 60),
    ],
)
def test_a_server_that_is_down_does_not_cost_its_waits_72_times(
    replay, suite, waits, reply, requests, seconds
):
    suite()
    tasks = list(range(1, 73))
    replay.replies |= {f"/api/task/{task}": reply for task in tasks}
    replay.requests.clear()
    if reply is None:
        replay.stop()
    found = suite(tasks=tasks, skip_unavailable=True)
    assert (list(found.index["dataset"]), found.missing["temporary"].sum()) == (["credit-g"], 72)
    assert (len(replay.requests), sum(waits)) == (requests, seconds)


def test_broken_tasks_do_not_block_those_after_them(replay, suite):
    replay.add_suite(99, tasks=[1, 2, 3, 4, 97])
    replay.replies |= {f"/api/task/{task}": Reply(status=500) for task in (1, 2, 3, 4)}
    found = suite(skip_unavailable=True)
    assert list(found.index["dataset"]) == ["credit-g"]
    assert list(found.missing["part_of"]) == ["OpenML suite 99"] * 4


def test_gzipped_and_redirected_replies_are_read(replay, suite):
    for path in PATHS:
        replay.replies[f"/moved{path}"] = Reply(
            gzip.compress(replay.replies[path]), headers={"Content-Encoding": "gzip"}
        )
        replay.replies[path] = Reply(status=302, headers={"Location": f"/moved{path}"})
    assert suite().index["rows"].tolist() == [ROWS]


@pytest.mark.parametrize("is_default", [False, True])
def test_the_api_key_goes_to_the_default_server_only_and_into_no_message(
    replay, suite, study, monkeypatch, is_default
):
    monkeypatch.setattr(api, "_key_file", lambda: study.write("config", "apikey = abc123\n"))
    if is_default:
        monkeypatch.setattr(OpenML.model_fields["server"], "default", replay.server)
    replay.requests.clear()
    replay.replies[SPLITS] = Reply(status=403)
    with pytest.raises(UserError, match="HTTP 403") as error:
        suite()
    assert {"abc123" in request for request in replay.requests} == {is_default}
    assert "abc123" not in str(error.value)


def test_a_study_with_nothing_left_stops(replay, suite):
    replay.stop()
    with pytest.raises(UserError, match=r"No dataset is left.*suite 99.*does not answer"):
        suite(skip_unavailable=True)


@pytest.mark.parametrize(
    ("procedure", "lines_lost"), [("crossvalidation", 1), ("crossvalidation", ROWS), ("holdout", ROWS)]
)
def test_splits_that_end_early_at_a_line_are_refused(replay, suite, procedure, lines_lost):
    repeats, folds = (1, 2) if procedure == "crossvalidation" else (2, 1)
    lines = made_up_splits(ROWS, repeats, folds).splitlines()
    replay.add_task(97, "\n".join(lines[:-lines_lost]), procedure, repeats, folds)
    with pytest.raises(UserError, match=r"splits cannot be used: (repeat 0, fold 1|there are 1 of 2)"):
        suite()


@pytest.mark.parametrize(
    ("name", "fetched"),
    [
        ("suite/99/record.json", [SUITE]),
        ("task/97/record.json", [TASK, SPLITS]),
        ("task/97/datasplits.arff", [TASK, SPLITS]),
        ("dataset/17/record.json", [DESCRIPTION]),
        ("dataset/17/dataset.arff", [DESCRIPTION, QUALITIES, DATA]),
    ],
)
def test_only_the_damaged_part_of_the_cache_is_fetched_again(replay, suite, study, name, fetched):
    first = suite().index
    [path] = study.folder.glob(f".cache/openml/*/*/{name}")
    whole = path.read_bytes()
    for damaged in (whole[: whole.rfind(b"\n", 0, len(whole) // 2)], b"[]", whole.replace(b"7", b"8", 1)):
        path.write_bytes(damaged)
        replay.requests.clear()
        assert suite().index.equals(first) and replay.requests == fetched
        assert path.read_bytes() == whole


def test_a_good_copy_outlives_a_failed_attempt_to_mend_its_record(replay, suite, study):
    suite()
    [record] = study.folder.glob(".cache/openml/*/*/task/97/record.json")
    record.write_text("{")
    before = cached(study)
    replay.replies[SPLITS] = replay.replies[SPLITS][:2000]
    with pytest.raises(UserError, match="splits cannot be used"):
        suite()
    assert cached(study) == before


@pytest.mark.parametrize("room", [0, 10_000])
def test_a_full_disk_is_not_skipped_nor_blamed_on_the_server(suite, study, room):
    """A limit on the size of files fails a write part of the way, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    suite(["zoo"], suites=[], datasets=[1], skip_unavailable=True)
    options = study.settings["datasets"].datasets.openml
    [load] = OpenMLSource(
        options.model_copy(update={"datasets": [17]}), study.folder / ".cache", []
    ).loaders()
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(UserError, match=r"cannot write to .*\.cache: File too large. Make room"):
            load()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not cached(study) and len(load().frame) == ROWS


def test_a_study_waits_for_anothers_download_and_takes_over_when_that_is_killed(replay, suite, study):
    good = replay.replies[DATA]
    replay.replies[DATA] = [Reply(good, upto=20_000, then="stall"), good]
    study.configure(datasets={"openml": {"server": replay.server, "suites": [99]}}, outdir="other")
    other = subprocess.Popen([sys.executable, "-c", COLLECT, study.config])
    try:
        assert replay.stalled.wait(100)
        with ThreadPoolExecutor() as pool:
            ours = [pool.submit(collect, prepare(study.config).settings["datasets"]) for _ in range(2)]
            assert not wait(ours, timeout=0.5).done and replay.requests.count(DATA) == 1
            assert list(study.folder.rglob(".*.tmp"))
            other.kill()
            assert [each.result().index["rows"].tolist() for each in ours] == [[ROWS]] * 2
    finally:
        other.kill()
        other.wait()
    assert replay.requests.count(DATA) == 2 and not list(study.folder.rglob(".*.tmp"))


def test_a_cached_suite_is_read_without_scikit_learn(suite, study):
    suite()
    assert subprocess.check_output([sys.executable, "-c", COLLECT, study.config], text=True).strip() == ""


def test_a_suites_other_tasks_are_left_out_and_named(replay, suite):
    regression = replay.replies[TASK].replace(b"<oml:task_type_id>1<", b"<oml:task_type_id>2<")
    replay.replies["/api/task/5"] = regression.replace(b"Supervised Classification", b"Supervised Regression")
    replay.add_suite(99, tasks=[5, 97])
    found = suite()
    assert list(found.index["dataset"]) == ["credit-g"]
    [row] = found.missing.itertuples()
    assert (row.source, row.kind, row.temporary) == ("OpenML task 5", "other_task", False)
    assert "Supervised Regression" in row.reason
    with pytest.raises(UserError, match="task 5: it is not a classification task"):
        suite(tasks=[5])


@pytest.mark.parametrize("name", ["credit-g", 17, 97])
def test_what_is_excluded_is_never_downloaded(replay, suite, name):
    found = suite(["zoo"], exclude=[name])
    assert list(found.index["dataset"]) == ["zoo"] and list(found.missing["kind"]) == ["excluded"]
    assert not {DATA, SPLITS} & set(replay.requests)
    replay.stop()
    assert suite(["zoo"], exclude=[name]).missing.equals(found.missing)


def test_an_exclusion_that_matches_nothing_is_refused(suite):
    with pytest.raises(UserError, match=r"exclude: `credit_g` is none .* Did you mean `credit-g`"):
        suite(exclude=["credit_g"])


def test_an_alias_gives_the_suite_and_its_id(replay, suite):
    replay.replies["/api/study/OpenML-CC18"] = replay.replies[SUITE]
    found = suite(suites=["OpenML-CC18"])
    assert found.index.equals(suite().index)
    assert "it is part of OpenML-CC18, which is OpenML's suite 99" in list(found.notes["note"])


def test_a_stated_size_over_the_limit_is_refused_before_the_download(replay, suite):
    qualities = (replay.recorded / "xml/data/17/qualities.xml").read_bytes()
    replay.replies[QUALITIES] = qualities.replace(b">1000.0<", b">50000000.0<").replace(
        b">1000<", b">50000000<"
    )
    with pytest.raises(UserError, match=r"50,000,000 rows of 21 columns.*`exclude: \[credit-g\]`"):
        suite()
    assert DATA not in replay.requests


@pytest.mark.parametrize(("path", "status"), [(SPLITS, 412), (SPLITS, 404), (DATA, 404)])
def test_a_refusal_with_no_code_is_the_servers_fault(replay, suite, path, status):
    replay.replies[path] = [Reply(status=status)] * 4 + [replay.replies[path]]
    with pytest.raises(UserError, match=rf"OpenML fails to serve it \(HTTP {status}\). Try again later"):
        suite()
    assert len(suite().index) == 1


def test_a_dead_host_behind_a_redirect_does_not_block_the_server(replay, suite, reference):
    (gone := Replay(reference / "data/openml")).stop()
    replay.add_dataset(61)
    replay.replies["/url/61"] = Reply(status=302, headers={"Location": f"{gone.address}/file"})
    found = suite(datasets=[61], skip_unavailable=True)
    assert list(found.index["dataset"]) == ["credit-g"]
    assert f"{gone.address.removeprefix('http://')} does not answer" in found.missing["reason"][0]


def test_a_disk_without_locks_gets_a_warning(suite, monkeypatch, capsys):
    def refuse(path):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(remote, "FileLock", refuse)
    assert len(suite().index) == 1 and "cannot lock" in capsys.readouterr().err


def test_splits_are_parsed_once_and_in_blocks_of_any_size(replay, suite, study, monkeypatch):
    replay.add_task(97, made_up_splits(ROWS, repeats=3, folds=4), repeats=3, folds=4)
    monkeypatch.setattr(splits.csv, "ReadOptions", partial(splits.csv.ReadOptions, block_size=1000))
    first = suite().index
    expected = {str(repeat): [row // (repeat + 1) % 4 for row in range(ROWS)] for repeat in range(3)}
    assert store.read(study.results / first["layout"][0]).to_dict("list") == expected
    monkeypatch.delattr(splits, "_layout")
    assert suite().index.equals(first)


@pytest.mark.parametrize("copy", ["recorded", "changed", "cut", "absent"])
def test_a_parquet_copy_is_used_only_if_it_gives_the_arff_files_dataset(replay, study, monkeypatch, copy):
    replay.add_dataset(40945)
    datasets = {"openml": {"server": replay.server, "datasets": [40945]}}
    expected = study.collect(datasets=datasets, cache="arff").index

    monkeypatch.setattr("benchmap.datasets.sources.openml.source._PARQUET_CELLS", 1)
    monkeypatch.setattr(api.Api, "stated_size", lambda self, number: (1309, 14))
    recorded = (replay.recorded / "xml/data/40945/dataset_40945.pq").read_bytes()
    changed = pd.read_parquet(io.BytesIO(recorded)).eval("age = age + 1").to_parquet()
    bodies = {"recorded": recorded, "changed": changed, "cut": recorded[:-20], "absent": Reply(status=404)}
    replay.replies["/parquet_url/40945"] = bodies[copy]
    assert study.collect(datasets=datasets).index.equals(expected)
    [stored] = study.folder.glob(".cache/openml/*/*/dataset/40945/dataset.*")
    assert stored.suffix == (".parquet" if copy == "recorded" else ".arff")


def test_the_report_names_what_is_missing_and_claims_no_whole_suite():
    found, settings = made_up()
    config = type(settings.config)(datasets={"openml": {"suites": [14, 99, 218]}})
    settings = settings.model_copy(update={"config": config})
    rows = [
        ("OpenML suite 218", None, None, "it is private", False),
        ("OpenML task 3", "k_r & <b>", "OpenML suite 99", "the server stalled", True),
        ("OpenML task 6", None, "OpenML suite 99", "the server stalled", True),
    ]
    found = replace(
        found, missing=pd.DataFrame([(*row, missing.UNAVAILABLE) for row in rows], columns=missing.COLUMNS)
    )
    assert list(warnings.warnings(Context(found, settings)))[:2] == [
        "Missing from the study: OpenML suite 218. It is private.",
        "Missing from the study: OpenML task 3 (k_r & <b>), OpenML task 6. For each, the server stalled. "
        "The next run tries again.",
    ]
    said = re.sub(r"~?\\benchmap\w+\{[^}]*\}", "", tex([*protocol.data(Context(found, settings))]))
    assert "OpenML's suite 14 supplied tasks." in said
    assert "does not cover all of OpenML's suite 99: it lacks 2 of its tasks." in said
    assert re.search(r"obtain or use OpenML's suite 218, task 3 \(k\\_r \\& .*\) and task 6\.", said)
