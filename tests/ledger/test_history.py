from itertools import product

import numpy as np
import pytest
from scipy import stats

from benchmap.ledger.file import Entry, Seen
from benchmap.ledger.history import History
from benchmap.ledger.max_t import max_t

NAMES = list("abcdefghij")
RNG = np.random.default_rng(0)
RIVAL, *OWN = RNG.normal(0.8, 0.02, (5, 10)) + np.c_[[0, 0.02, 0.02, 0.02, 0.02]]


def look(own, variant="v", names=NAMES, rivals=None, about=None, **more):
    rivals = rivals or {"knn": RIVAL}
    datasets = {
        name: Seen(
            **{
                "data": f"data of {name}",
                "scores": [None if np.isnan(each[row]) else each[row] for each in [own, *rivals.values()]],
            }
            | (about or {}).get(name, {})
        )
        for row, name in enumerate(NAMES)
        if name in names
    }
    fields = {
        "champion": "mine",
        "metric": "accuracy",
        "rivals": {name: f"code of {name}" for name in rivals},
    }
    return Entry(event="look", variant=variant, datasets=datasets, **fields | more)


def facts(*looks, present=(), sealed=()):
    return History(list(looks), looks[-1]).facts({*present, *looks[-1].datasets}, sealed)


def greater(leads):
    return stats.wilcoxon(leads, alternative="greater").pvalue


def brute_force(leads):
    ranks = [np.zeros(len(row)) for row in leads]
    for own, row in zip(ranks, leads, strict=True):
        kept = np.nan_to_num(row) != 0
        own[kept] = np.sign(row[kept]) * stats.rankdata(np.abs(row[kept]))
        own /= np.linalg.norm(own)
    flips = product([-1, 1], repeat=leads.shape[1])
    return np.mean([max(own @ signs for own in ranks) >= ranks[-1].sum() - 1e-12 for signs in flips])


@pytest.mark.parametrize("seed", range(6))
def test_max_t_counts_every_flip_with_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    leads = rng.normal(1, 2, (4, 9)).round()
    leads[rng.random(leads.shape) < 0.1] = np.nan
    assert max_t(leads) == pytest.approx(brute_force(leads))


def test_sampled_flips_come_near_all_flips():
    leads = np.random.default_rng(0).normal(0.5, 1, (3, 14))
    assert max_t(leads) == pytest.approx(brute_force(leads), abs=0.015)


def test_the_best_of_equal_variants_is_rarely_significant():
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        leads = rng.normal(size=(10, 12)) + rng.normal(size=12)
        leads = leads[np.argsort((np.sign(leads) * stats.rankdata(np.abs(leads), axis=1)).sum(axis=1))]
        found.append([max_t(leads[-1:]), max_t(leads)])
    alone, allowing = (np.array(found) <= 0.05).mean(axis=0)
    assert alone > 0.15 and allowing < 0.08


def test_one_look_is_wilcoxons_test_against_the_hardest_rival():
    found = facts(look(OWN[0], rivals={"knn": RIVAL, "cart": OWN[1]}))
    assert found["p_ledger"] == pytest.approx(max(greater(OWN[0] - RIVAL), greater(OWN[0] - OWN[1])))
    assert (found["variants"], found["looks"], found["datasets_seen"], found["openings"]) == (1, 1, 10, 0)


def test_a_new_name_for_the_champion_or_a_rival_hides_no_variant():
    first = [look(own, str(number)) for number, own in enumerate(OWN[:3])]
    last = look(OWN[3], "3", champion="fresh").model_copy(update={"rivals": {"nearest": "code of knn"}})
    found = facts(*first, last)
    assert found["p_ledger"] == pytest.approx(brute_force(OWN - RIVAL)) != greater(OWN[3] - RIVAL)
    assert (found["variants"], found["variant_number"], found["rivals_removed"]) == (4, 4, "")


def test_a_rival_that_came_later_is_set_against_every_variant_and_one_that_left_is_named():
    found = facts(look(OWN[0], "0", rivals={"strong": OWN[2]}), look(OWN[1], "1"))
    assert found["p_ledger"] == pytest.approx(brute_force(OWN[:2] - RIVAL))
    assert found["rivals_removed"] == "strong"


def test_a_removed_dataset_stays_in_the_test_with_its_last_scores():
    kept = [NAMES[row] for row in np.argsort(OWN[0] - RIVAL)[2:]]
    found = facts(look(OWN[0]), look(OWN[0], names=kept))
    assert found["p_ledger"] == pytest.approx(greater(OWN[0] - RIVAL))
    assert (found["variants"], found["datasets_seen"], found["datasets_removed"]) == (1, 10, 2)
    found = facts(look(OWN[0]), look(OWN[1], "w", names=NAMES[1:]), present="a")
    assert found["p_ledger"] == pytest.approx(
        brute_force(np.array([OWN[0], [OWN[0][0], *OWN[1][1:]]]) - RIVAL)
    )
    assert (found["datasets_removed"], found["datasets_outside"]) == (0, 1)


def test_a_dataset_under_a_new_name_or_in_a_copy_counts_once():
    first = look(OWN[0], about={"j": {"copy_of": "a", "scores": []}, "i": {"data": "old"}}, names="abcdefgij")
    last = look(OWN[0], about={"h": {"data": "old"}}, names="bcdefghj")
    found = facts(first, last)
    assert (found["datasets_seen"], found["datasets_removed"]) == (8, 0)


def test_a_family_counts_once_with_its_removed_member():
    about = {name: {"family": "f (family)"} for name in "abc"}
    found = facts(look(OWN[0], about=about), look(OWN[0], about=about, names=NAMES[1:]))
    leads = OWN[0] - RIVAL
    assert found["p_ledger"] == pytest.approx(greater([leads[:3].mean(), *leads[3:]]))
    assert (found["datasets_seen"], found["datasets_removed"]) == (8, 1)


def test_a_failure_of_the_champion_loses_and_a_rivals_is_left_out():
    own, rival = np.r_[np.nan, OWN[0][1:]], np.r_[RIVAL[:-1], np.nan]
    assert facts(look(own, rivals={"knn": rival}))["p_ledger"] == pytest.approx(
        greater([-1, *(own - rival)[1:-1]])
    )


def test_the_relative_scale_reaches_the_ledgers_test():
    leads = (OWN[0] - RIVAL) / np.maximum(1 - OWN[0], 1 - RIVAL)
    leads_by_variant = np.array([(OWN[1] - RIVAL) / np.maximum(1 - OWN[1], 1 - RIVAL), leads])
    assert facts(look(OWN[1], "w", scale="relative"), look(OWN[0], scale="relative"))[
        "p_ledger"
    ] == pytest.approx(brute_force(leads_by_variant))


@pytest.mark.parametrize(
    ("looks", "variants", "number"),
    [
        ([(0, "v", "s"), (0, "a comment", "s")], 1, 1),
        ([(0, "v", "s"), (0, "a comment", "s"), (1, "a comment", "another seed")], 1, 1),
        ([(0, "v", "s"), (1, "v", "s")], 2, 2),
        ([(0, "v", "s"), (1, "w", "s"), (0, "v", "s")], 2, 1),
        ([(0, "v", "s"), (1, "w", "s"), (2, "v", "another seed")], 2, 1),
        ([(0, "v", "s"), (1, "w", "another seed")], 2, 2),
    ],
)
def test_scores_decide_what_a_new_variant_is_and_else_the_source_does(looks, variants, number):
    found = facts(*(look(OWN[own], variant, protocol=protocol) for own, variant, protocol in looks))
    assert (found["variants"], found["variant_number"]) == (variants, number)


def test_a_failure_that_a_retry_mends_is_no_new_variant():
    assert facts(look(np.r_[np.nan, OWN[0][1:]]), look(OWN[0]))["variants"] == 1


def test_an_edit_that_changes_only_scores_on_newer_datasets_is_a_new_variant():
    edited = np.r_[OWN[0][:5], OWN[1][5:]]
    assert facts(look(OWN[0], names=NAMES[:5]), look(OWN[0]), look(edited, "w"))["variants"] == 2


def test_a_sweep_that_repeats_the_study_is_no_further_look():
    fewer = {"names": NAMES[2:]}
    assert facts(look(OWN[0]), look(OWN[0], study="sweeps/x", **fewer), look(OWN[0], **fewer))["looks"] == 1


def test_a_rival_that_becomes_the_champion_keeps_its_scores_on_a_removed_dataset():
    kept = [NAMES[row] for row in np.argsort(OWN[0] - RIVAL)[3:]]
    first = look(RIVAL, "code of knn", champion="knn", rivals={"mine": OWN[0]})
    found = facts(first, look(OWN[0], "code of mine", names=kept))
    assert found["p_ledger"] == pytest.approx(greater(OWN[0] - RIVAL)) and found["variants"] == 2


def test_a_rival_that_was_weakened_is_named_but_not_one_whose_scores_stayed():
    def edited(scores):
        return look(OWN[0], rivals={"knn": scores}).model_copy(update={"rivals": {"knn": "edited"}})

    assert facts(look(OWN[0]), edited(RIVAL - 0.1))["rivals_changed"] == "knn"
    assert facts(look(OWN[0]), edited(RIVAL))["rivals_changed"] == ""


@pytest.mark.parametrize(
    "change", [{"scale": "relative"}, {"about": {name: {"family": "f"} for name in "abc"}}]
)
def test_a_family_or_a_scale_that_is_chosen_after_the_scores_is_another_look(change):
    later = look(OWN[0], **change)
    found = facts(look(OWN[0]), later)
    assert (found["looks"], found["variants"]) == (2, 1) and found["p_ledger"] >= facts(later)["p_ledger"]


def test_going_back_to_fewer_datasets_undoes_no_look():
    few, every = look(OWN[0], names=NAMES[:6]), look(OWN[0])
    assert facts(few, every, few)["p_ledger"] == facts(few, every)["p_ledger"] != facts(every)["p_ledger"]


def test_a_sweep_over_the_champion_counts():
    found = facts(look(OWN[0], "w", study="sweeps/depth_1"), look(OWN[1]))
    assert (found["variants"], found["variant_number"], found["side_variants"]) == (2, 1, 1)
    assert found["p_ledger"] == pytest.approx(brute_force(OWN[:2] - RIVAL))


def test_each_variant_on_the_sealed_datasets_is_an_opening_that_their_test_pays_for():
    looks = [look(OWN[0], "0", names=NAMES[:4]), look(OWN[1], "1"), look(OWN[2], "2")]
    assert facts(*looks, sealed=NAMES[4:])["openings"] == 2
    assert History(looks, looks[-1]).test_on(NAMES[4:])[0] == pytest.approx(
        brute_force((OWN[1:3] - RIVAL)[:, 4:])
    )
