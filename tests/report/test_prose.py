"""Every sentence of the section's results is tied to its tables, and those to SciPy."""

import re
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from made_up import in_words, made_up, with_curves
from papers import analysed, body, figures_in, imported, paper, sheet
from scipy import stats

from benchmap.compare.pools import compare_pools
from benchmap.report.figures import gallery
from benchmap.report.sections import ranking
from benchmap.report.sections.context import Context

PLACES = ["first", "second", "third", "fourth"]


def noisy(datasets, **levels):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.normal(level, 0.01, datasets) for name, level in levels.items()})


def failing():
    scores = noisy(14, mine=0.9, flaky=0.8, broken=np.nan, close=0.9)
    scores.loc[:1, "mine"] = scores.loc[5:7, "flaky"] = np.nan
    return scores


CASES = {
    "wins": noisy(14, mine=0.9, second=0.86, third=0.8),
    "wins by a little": noisy(14, mine=0.9).eval("rival = mine - 0.001 - index / 10000"),
    "wins only one-sided": noisy(6, mine=0.9, second=0.8, third=0.7),
    "loses": noisy(14, mine=0.8, best=0.9, worst=0.7),
    "mixed": noisy(14, mine=0.8, worst=0.7).eval("level = mine + (index - 6.25) / 1000"),
    "draw": noisy(14, mine=0.8, one=0.8, other=0.8),
    "all ties": noisy(14, mine=0.8).eval("one = mine\nother = mine"),
    "failures": failing(),
    "one dataset": noisy(1, mine=0.8, best=0.9, worst=0.7),
    "errors": noisy(14, mine=0.1, second=0.14, third=0.2),
}


def sentences(files, after=r"\subsection{Results}"):
    """The sentences without their LaTeX, and with each reference as the name of its table or figure."""
    text = files["experiments.tex"].replace(rb"\input{\benchmapHome time}", files.get("time.tex", b""))
    text = text.decode().partition(after)[2].partition(r"\subsection")[0]
    for pattern, plain in {
        r"\\(paragraph|input|end)\{.*\}|~\\benchmapCite\{.*?\}|\\benchmapBreak\{\}|\$": "",
        r"(Table|Figure)~\\ref\{benchmap-...-(\w+)\}": r"<\2>",
        r"\\ensuremath\{([\d.]+)\{\\times\}10\^\{(.*?)\}\}": r"\1e\2",
        r"\\ensuremath\{-\}": "-",
        r"\\ensuremath\{\\pm\}": "±",
        r"\\(?:texttt|mbox)\{(.*?)\}": r"\1",
        r"\\([%_])": r"\1",
    }.items():
        text = re.sub(pattern, plain, text)
    return [each for each in re.split(r"(?<=\.)\s+", text.strip()) if each]


def names_in(words):
    return set(re.split(", | and | or ", words)) if words else set()


def shows(printed, value):
    """Whether the printed number is the value, rounded to the digits that it has."""
    mantissa, _, power = printed.partition("e")
    return abs(float(printed) - value) <= 0.5001 * 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))


@cache
def study_of(case):
    """The paper of a case, with what its tables say."""
    scores = CASES[case].rename(index=lambda row: f"set{'abcdefghijklmn'[row]}x")
    reading = {"higher_is_better": case != "errors", "percent": False}
    wide = scores.drop(columns="broken", errors="ignore").rename_axis("dataset").reset_index()
    found, settings = imported(wide, "mine", **reading)
    if "broken" in scores:  # A table's empty column is no learner, but a learner can fail everywhere.
        lost = found.scores.query("learner == 'mine'").assign(learner="broken", score=np.nan, status="error")
        found, settings = analysed(pd.concat([found.scores, lost], ignore_index=True), champion="mine")
    files = paper(found, settings)
    table = sheet(files, "main").pivot(index="dataset", columns="learner", values="score")
    pd.testing.assert_frame_equal(table, scores, check_names=False, check_like=True)
    summary = sheet(files, "summary").set_index("learner")
    rivals = summary.drop("mine")
    significant = rivals["p_adjusted"] <= 0.05
    return SimpleNamespace(
        files=files,
        gains=table * (1 if reading["higher_is_better"] else -1),
        summary=summary,
        ranks=summary["mean_rank"],
        rivals=rivals,
        best_rival=rivals.iloc[0],
        beaten=set(rivals.index[significant & (rivals["favours"] == "mine")]),
        ahead=set(rivals.index[significant & (rivals["favours"] != "mine")]),
        unmet={name for name in rivals.index if table[["mine", name]].dropna().empty},
        audit=sheet(files, "audit").set_index("method").loc["sdsm"],
        full_audit=found.selected.audit.set_index("method").loc["sdsm"],
    )


def outcomes(gains):
    """Each rival's Holm-corrected p and the side that it favours, by SciPy. There must be no failure."""
    leads = gains.drop(columns="mine").rsub(gains["mine"], axis="index").round(12)
    p = leads.apply(
        lambda lead: stats.wilcoxon(lead[lead != 0], method="exact").pvalue if lead.any() else 1.0
    )
    holm = (p.sort_values() * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
    return pd.DataFrame({"p": holm, "side": np.sign(leads.median()) * (holm <= 0.05)})


def without_one(gains):
    """The rivals whose outcome changes, and the learners that come to lead, if one dataset is left out."""
    before, rivals, leaders = outcomes(gains)["side"], set(), set()
    overall = gains.rank(axis=1, ascending=False).mean()
    for dataset in gains.index:
        after, ranks = (
            outcomes(gains.drop(dataset))["side"],
            gains.drop(dataset).rank(axis=1, ascending=False).mean(),
        )
        rivals |= {name for name in before.index if after[name] != before[name]}
        best = ranks[overall == overall.min()].min()
        leaders |= {ranks.idxmin()} if ranks.min() < best - 1e-9 else set()
    return rivals, leaders


def fewest(study):
    return next(count for count in range(1, 99) if 2 / 2**count * len(study.rivals) <= 0.05)


def friedman(study, words, p):
    is_known = study.gains.notna().all(axis=None) and len(study.gains) > 1 and study.ranks.nunique() > 1
    return (words == "shows") == (float(p) <= 0.05) and (
        not is_known or shows(p, stats.friedmanchisquare(*study.gains.T.to_numpy()).pvalue)
    )


def left_out(study, rivals, leaders):
    return study.gains.isna().any(axis=None) or (names_in(rivals), names_in(leaders)) == without_one(
        study.gains
    )


def places_without_one(study, best, worst):
    ranks = study.gains.rank(axis=1, ascending=False, na_option="bottom")
    places = [ranks.drop(dataset).sum().rank(method="min")["mine"] for dataset in ranks.index]
    return (int(best), int(worst)) == (min(places), max(places))


N = r"(-?[\d.]+(?:e-\d+)?)"
# Each sentence must match one of these, whose function says whether the tables bear it out.
CLAIMS = {
    r"<main> gives the scores\.|<summary> gives the ranking\.": lambda s: "tables/summary.tex" in s.files,
    rf"The best mean rank, {N}, is (?:that of|shared by) (.*)\.": lambda s, rank, who: (
        shows(rank, s.ranks.min()) and names_in(who) == set(s.ranks.index[s.ranks == s.ranks.min()])
    ),
    rf"All the learners have the same mean rank, {N}\.": lambda s, rank: all(shows(rank, r) for r in s.ranks),
    rf"The champion is (\w+) of (\d+), with {N}\.": lambda s, place, count, rank: (
        PLACES.index(place) == (s.ranks < s.ranks["mine"]).sum() > 0
        and int(count) == len(s.ranks)
        and shows(rank, s.ranks["mine"])
    ),
    rf"Its best-ranked rival, (\w+), has {N}\.": lambda s, who, rank: (
        s.ranks["mine"] == s.ranks.min() and who == s.best_rival.name and shows(rank, s.best_rival.mean_rank)
    ),
    rf"Friedman's test (shows|does not show) that the learners differ \(p = {N}(?:, on .*)?\)\.": friedman,
    rf"On (\d+) real datasets?, mine (beats|is not shown to beat) every rival \(one-sided p = {N}\)\.": (
        lambda s, count, verb, p: (
            int(count) == len(s.gains)
            and shows(p, s.audit.p_claim)
            and (verb == "beats") == (float(p) <= 0.05)
        )
    ),
    r"Pair by pair, the champion is (?:significantly better than (.*?))?(?:, and )?"
    r"(?:significantly worse than (.*))?\.": lambda s, beaten, ahead: (
        (names_in(beaten), names_in(ahead)) == (s.beaten, s.ahead)
    ),
    r"Pair by pair, the champion does not differ significantly from any rival, which does not show .*": (
        lambda s: not s.beaten | s.ahead
    ),
    r"The difference from (.*) is not significant, which does not show .*": lambda s, who: (
        names_in(who) == set(s.rivals.index) - s.beaten - s.ahead - s.unmet
    ),
    r"Its mean lead over (\w+) is within ±0.01, and so is small\.": lambda s, who: (
        abs((s.gains["mine"] - s.gains[who]).mean()) < 0.01
    ),
    r"It cannot be compared with (.*): on no dataset do both have a score\.": lambda s, who: (
        names_in(who) == s.unmet
    ),
    r"The claim about every rival can hold even so: .*": lambda s: (
        s.audit.p_claim <= 0.05 and s.beaten != set(s.rivals.index)
    ),
    rf"Against its best-ranked rival, (\w+), it wins on (\d+) datasets?, ties on (\d+) and loses on (\d+) "
    rf"\(p = {N}\)\.": lambda s, who, wins, ties, losses, p: (
        who == s.best_rival.name
        and [int(wins), int(ties), int(losses)] == list(s.best_rival[["wins", "ties", "losses"]])
        and shows(p, s.best_rival.p_adjusted)
    ),
    rf"Its typical lead is {N}(?: \(95% interval: {N} to {N}\))?\.": lambda s, *printed: all(
        shows(number, value) if number else np.isnan(value)
        for number, value in zip(printed, s.best_rival[["shift", "shift_low", "shift_high"]], strict=True)
    ),
    r"To be significant .* claim needs (\d+) datasets and a pairwise test needs (\d+); we have (\d+)\.": (
        lambda s, for_claim, needed, count: (
            0.5 ** int(for_claim) <= 0.05 < 0.5 ** (int(for_claim) - 1)
            and (int(needed), int(count)) == (fewest(s), len(s.gains))
        )
    ),
    r"So no pairwise test could have been significant\.": lambda s: fewest(s) > len(s.gains),
    r"No score is missing\.": lambda s: s.gains.notna().all(axis=None),
    r"Failed or without a score: (.*)\.": lambda s, who: (
        {name: int(count) for name, count in re.findall(r"(\w+) on (\d+)", who)}
        == {name: count for name, count in s.gains.isna().sum().items() if count}
    ),
    r"A failure ranks last\.|A pair is tested on .*|Another rule for the failures .*": (
        lambda s: s.gains.isna().any(axis=None)
    ),
    r"Leaving out one dataset (?:can change the outcome against (.*)|changes the outcome against no rival),"
    r" and (?:can give the best mean rank to (.*)|puts no other learner on top)\.": left_out,
    r"Leaving out one dataset (?:can give the best mean rank to (.*)|puts no other learner on top)\.": (
        lambda s, leaders: len(s.gains) < fewest(s) and left_out(s, "", leaders)
    ),
    r"The champion's place then ranges from (\d) to (\d)\.": places_without_one,
    rf"On a subset that was chosen without regard to who wins, its margin is {N}\.": lambda s, margin: shows(
        margin, sheet(s.files, "audit").set_index("method").at["representative", "margin"]
    ),
    r"We found no near-copies among the datasets, going by their names\.": lambda s: len(s.gains) > 1,
    r"Our evidence is the whole pool .*|The champion's margin on a set of datasets is .*": (
        lambda s: len(s.gains) > s.audit.datasets
    ),
    r"To show .*, we also give a subset of (\d+): (.*)\.": lambda s, count, which: (
        names_in(which) == set(sheet(s.files, "subset_sdsm")["dataset"]) and int(count) == s.audit.datasets
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_tables_bear_out_every_sentence(case):
    study = study_of(case)
    said, disclosure = sentences(study.files), re.split(r"(?<=\.) ", study.full_audit.disclosure)
    if len(study.gains) > study.audit.datasets:
        assert said[-len(disclosure) - 1 : -1] == disclosure
        del said[-len(disclosure) - 1 : -1]
    for sentence in said:
        (claim,) = [each for each in CLAIMS if re.fullmatch(each, sentence)] or [None]
        assert claim, f"nothing checks: {sentence}"
        assert CLAIMS[claim](study, *re.fullmatch(claim, sentence).groups()), sentence
    whole = "".join(content.decode() for path, content in study.files.items() if path.endswith(".tex"))
    assert not re.search(r"\b(nan|NaN|inf|None|NA)\b|at least 0 |\b1 (datasets|rivals|learners)", whole)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("wins", "mine beats every rival .* significantly better than second and third\\."),
        ("errors", "mine beats every rival .* significantly better than second and third\\."),
        ("wins by a little", "is within ±0.01"),
        ("wins only one-sided", "mine beats every rival .* could have been significant.* can hold even so"),
        ("loses", "is not shown to beat .* better than worst, and significantly worse than best\\."),
        ("mixed", "is not shown to beat .* better than worst\\. The difference from level is not"),
        ("draw", "is not shown to beat .* does not differ significantly from any rival"),
        ("failures", "is not shown to beat .* cannot be compared with broken.* flaky on 3 datasets"),
        ("one dataset", "is not shown to beat .* we have 1\\. So no pairwise test"),
    ],
)
def test_each_case_is_told_as_it_is(case, words):
    assert re.search(words, " ".join(sentences(study_of(case).files)))


@pytest.mark.parametrize("case", [case for case in CASES if case != "failures"])
def test_the_summary_table_agrees_with_scipy_and_prints_its_values(case):
    study = study_of(case)
    ranks, tests = study.gains.rank(axis=1, ascending=False).mean(), outcomes(study.gains)
    for cells, row in zip(body(study.files, "summary"), study.summary.itertuples(), strict=True):
        assert row.mean_rank == pytest.approx(ranks[row.Index])
        assert figures_in(" ".join(cells[1:3])) == [round(row.mean_rank, 2), round(row.mean_score, 3)]
        if row.Index != "mine":
            lead = study.gains["mine"] - study.gains[row.Index]
            assert figures_in(cells[3]) == [(lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum()]
            assert figures_in(cells[6]) == pytest.approx([tests.at[row.Index, "p"]], rel=5e-3)
            assert ("Worse" in cells[6]) - ("Better" in cells[6]) == tests.at[row.Index, "side"]
            halves = np.add.outer(*[lead.to_numpy()] * 2)[np.triu_indices(len(lead))] / 2
            assert figures_in(cells[4]) == pytest.approx([np.median(halves)], abs=5e-5) or not lead.any()


def test_costs_metrics_sweeps_and_ablations_are_told_from_their_tables():
    found, settings = with_curves(*made_up())
    figure = gallery.Figure("budget", "", "", False, b"", "")
    files = paper(found, settings, figure)
    said = " ".join(sentences(files))

    def first(rows):
        return rows.sort_values("mean_rank")["learner"].iloc[0]

    budget = found.ranked.budget.query("pool == 'real'")
    assert "each number of random trials (<budget>)" in said
    for words, trials in {"none": 0, "5": 5}.items():
        assert f"With {words}, {first(budget[budget['trials'] == trials])} comes first" in said
    by_mcc = sheet(files, "metrics").query("metric == 'mcc'")
    assert f"in Matthews correlation, {first(by_mcc)} comes first" in said
    seconds = found.timings.query("pool == 'real'").groupby("learner")["fit_seconds"].mean() + 0.001
    times = re.search(rf"takes {N} s on average, against {N} s for learner_2 and {N} s for the median", said)
    assert list(map(float, times.groups())) == pytest.approx([*seconds[:2], seconds[1:].median()], rel=0.05)
    last = sheet(files, "sweep_noise").query("learner == 'learner_1'").iloc[-1]
    change = re.search(rf"From 0 to 0.2, .*? changes by {N} \(95% interval: {N} to {N}\)", said)
    assert all(map(shows, change.groups(), last[["change", "change_low", "change_high"]]))
    part = sheet(files, "components").iloc[0]
    record = re.search(
        rf"wins on (\d+) datasets? and loses on (\d+), and is significantly worse \(p = {N}\)", said
    )
    assert all(map(shows, record.groups(), part[["wins", "losses", "p_adjusted"]])) and part["change"] < 0


def test_what_speaks_against_the_champion_is_said():
    found, settings = made_up()
    cells = found.scores.query("pool == 'real' and status == 'ok'")
    cells = cells.assign(score=cells["score"] - 0.2 * (cells["learner"] == "learner_1"))
    own = cells.query("learner == 'learner_1'").groupby("dataset")["score"].mean().sort_values()
    seconds = found.timings["learner"].map({"learner_1": 2, "learner_2": 1, "learner_3": 3})
    found = replace(
        found,
        compared=compare_pools(cells, None, settings.compare, "learner_1", 0, ["real"]),
        baselines=found.baselines.assign(majority=own[:2].mean()),
        timings=found.timings.assign(fit_seconds=seconds),
    )
    said = sentences(paper(found, settings))
    assert f"On {own.index[0]}, the champion scores worse than a learner that ignores the features." in said
    assert "learner_2 is both faster and better ranked." in said


def test_a_place_among_fewer_learners_says_so_and_an_ablation_says_what_it_compared():
    found, settings = with_curves(*made_up())
    ranked = replace(found.ranked, metrics=found.ranked.metrics.query("learner != 'learner_2'"))
    summary = found.ablated.summary.assign(leader=["learner_1", "a = b", "learner_1"], verdicts=[2, 0, 2])
    files = paper(replace(found, ranked=ranked, ablated=replace(found.ablated, summary=summary)), settings)
    said = " ".join(sentences(files))
    assert "correlation, learner_1 comes first of the 2 that have a value." in said
    assert b"among the 2 learners that we ran" in files["tables/metrics.tex"]
    assert (
        "at 0, learner_1 comes first of the 2 that have a value." in said and "happened to learner_3." in said
    )
    assert "is that of a and b, and no pairwise test is common to both studies." in said
    assert "stays with learner_1, and the outcome changes in 0 of the 2 pairwise tests" in said


def test_a_rival_without_a_time_gets_none():
    found, settings = made_up()
    untimed = found.timings.assign(fit_seconds=found.timings.query("learner == 'learner_1'")["fit_seconds"])
    files = paper(replace(found, timings=untimed), settings)
    assert re.search(rf"the champion takes {N} s on average\.", " ".join(sentences(files)))
    assert "nan" not in in_words(ranking.blocks(Context(replace(found, timings=untimed), settings)))


@pytest.mark.parametrize("case", CASES)
def test_each_term_is_defined_before_the_results_use_it(case):
    before = " ".join(sentences(study_of(case).files, r"\subsection{Set-up}"))
    definitions = [
        "which we call the champion",
        "its rival",
        "mean rank",
        "lead over a rival on a dataset is",
    ]
    definitions += ["call a difference significant if", "The typical lead is"]
    assert [words for words in definitions if words not in before] == []
    assert before.index("champion") == before.index("call the champion") + len("call the ")
