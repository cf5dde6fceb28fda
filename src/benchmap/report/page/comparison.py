"""The section on ranks and tests."""

from collections.abc import Iterator

from benchmap.report.page.blocks import COUNT, RANK, SCORE, SIZE, Column, Section, Table
from benchmap.report.page.material import Material
from benchmap.report.ranking import standings
from benchmap.report.views import copies_note, datasets_in, failure_rule, of_pool, omnibus_basis, record_rule

_FILES = "ranks omnibus pairwise effects bayes by_dataset groups limits sensitivity occam"
_PAIR = [Column("a", "Learner A"), Column("b", "Learner B")]


def comparison_sections(material: Material) -> Iterator[Section]:
    audit, ranks = material.audit, material.found.compared.ranks
    if "ranking" not in material.passages:
        return
    pools = list(ranks["pool"].unique())
    # With one kind of dataset, `all` repeats it.
    others = [pool for pool in pools if pool != audit.pool and material.found.scores["pool"].nunique() > 1]
    blocks: list[object] = [
        material.said("ranking"),
        _ranks(material, audit.pool),
        material.said("trust"),
        *material.figures("critical_difference", "pairwise", "simplex", "time"),
        material.said("razor"),
        _pairs(material),
        _omnibus(material),
        _sensitivity(material),
        *(_ranks(material, pool) for pool in others),
    ]
    yield Section("compare", "Comparison", blocks, _FILES)


def _ranks(material: Material, pool: str) -> Table:
    champion, options, main = material.audit.champion, material.settings.compare, pool == material.audit.pool
    frame = standings(material.found, pool, champion, options.rope)
    columns = [
        Column("learner", "Learner"),
        Column("mean_rank", "Mean rank", RANK),
        Column("rank_low", "From", RANK),
        Column("rank_high", "To", RANK),
        Column("mean_score", "Mean score", SCORE),
        Column("record", "w/t/l"),
        Column("p_adjusted", "p", material.p),
        Column("verdict", f"Against {champion}"),
    ]
    note = f"From and To bound the mean rank's {100 * (1 - options.alpha):g}% interval."
    if frame["failed"].any():
        columns.insert(5, Column("failed", "Failed on", COUNT))
        note += (
            " Where a learner failed it ranks last, and its mean is not all measured: it takes the dataset's "
            "worst score, or the majority class's if that is known and worse."
        )
        if not main:
            note += f" {failure_rule(of_pool(material.found.compared.limits, pool))}"
    if not main:
        note += copies_note(of_pool(material.found.compared.means, pool))
    if pool != "real":
        note += " Generated datasets are not independent draws from the world."
    datasets = datasets_in(pool, frame["datasets"].iloc[0])
    title = "" if main else f"Ranking on {'all ' * (pool == 'all')}{datasets}"
    name = "ranks" if main else f"ranks-{pool}"
    return Table(name, title, "compare/ranks.csv", columns, frame, note, folded=not main, marked=champion)


def _pairs(material: Material) -> Table:
    compared, audit, rope = material.found.compared, material.audit, material.settings.compare.rope
    keys = ["pool", "a", "b"]
    pairs = of_pool(compared.headline, audit.pool).merge(
        compared.effects.drop(columns=["effect", "failed_a", "failed_b"]), on=keys
    )
    own = (pairs["a"] == audit.champion) | (pairs["b"] == audit.champion)
    pairs = pairs.loc[own.sort_values(ascending=False, kind="stable").index]
    better = (pairs["favours"] == pairs["a"]).map({True: "A is better", False: "B is better"})
    better = better.mask(pairs["verdict"] == "small", better + f", by less than {rope:g}")
    sizes = {"effect": "A's mean lead", "effect_low": "From", "effect_high": "To"}
    sizes |= {"shift": "Its typical lead", "shift_low": "From", "shift_high": "To"}
    counts = {key: key.capitalize() for key in ("wins", "ties", "losses")}
    note = (
        "A has the better mean rank, and the wins are A's. The champion's pairs come first. The typical "
        "lead is Hodges and Lehmann's, over the datasets where the two differ, and is what the test is "
        "about. The intervals are not adjusted for the number of pairs, and p is. Undecided does not mean "
        "equal."
    )
    if pairs[["failed_a", "failed_b"]].any(axis=None):
        counts |= {"failed_a": "A failed", "failed_b": "B failed"}
        limits = of_pool(compared.limits, audit.pool)
        note += f" {record_rule(limits)} {failure_rule(limits)}"
    return Table(
        "pairs",
        "Pairs: Wilcoxon's test with Holm's correction",
        "compare/pairwise.csv and compare/effects.csv",
        [
            *_PAIR,
            *(Column(key, heading, SIZE) for key, heading in sizes.items()),
            *(Column(key, heading, COUNT) for key, heading in counts.items()),
            Column("p_adjusted", "p", material.p),
            Column("verdict", "Verdict"),
        ],
        pairs.assign(verdict=better.mask(pairs["verdict"] == "undecided", "undecided")),
        note,
        folded=True,
    )


def _omnibus(material: Material) -> Table:
    tests = of_pool(material.found.compared.omnibus, material.audit.pool)
    basis = omnibus_basis(tests, material.audit.pool)
    names = tests["test"].str.replace("iman_davenport", "Iman–Davenport").str.replace("_", " ")
    return Table(
        "omnibus",
        "Do the learners differ at all?",
        "compare/omnibus.csv",
        [Column("test", "Test"), Column("statistic", "Statistic", RANK), Column("p", "p", material.p)],
        tests.assign(
            test=names.str[0].str.upper() + names.str[1:],
            p=tests["p"].where(tests["statistic"] < float("inf")),
        ),
        "An F statistic is infinite, and has no p, when all datasets agree on one order."
        + f" The tests are of the learners that have any score{basis}." * bool(basis),
        folded=True,
    )


def _sensitivity(material: Material) -> Table:
    changes = material.found.compared.sensitivity
    outcomes = {"a_better": "A is better", "b_better": "B is better"}
    words = {"before": outcomes, "after": outcomes, "claim": {"pair": "verdict", "best": "best mean rank"}}
    return Table(
        "sensitivity",
        "Conclusions that change with the analysis",
        "compare/sensitivity.csv",
        [
            *(Column(key, key.capitalize()) for key in ("change", "variant", "claim")),
            *_PAIR,
            *(Column(key, key.capitalize()) for key in ("before", "after")),
            Column("p_adjusted", "p after", material.p),
        ],
        of_pool(changes, material.audit.pool).replace(words),
        folded=True,
    )
