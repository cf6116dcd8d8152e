"""However a study is written out, it gives its own trials or a refusal, and never other trials."""

import random
from collections import Counter

import numpy as np
import pytest

import irl
from tests.irl.sheets.random_studies import DAMAGE, FORMATS, LAYOUTS, QUIRKS, Study
from tests.irl.sheets.samples import routes

STUDIES_IN_A_BATCH = 40


def written_out(seed, n_damages):
    """Give a study, its source and the options that read it."""
    rng = random.Random(seed)
    study = Study.random(rng)
    table = rng.choice(LAYOUTS)(study, rng)
    is_damaged = n_damages > 0
    for damage in rng.sample(DAMAGE, len(DAMAGE)):
        if n_damages and damage(table, rng) is not False:
            n_damages -= 1
    for quirk in QUIRKS:
        if rng.random() < 0.3 and quirk_applies(quirk, table, is_damaged):
            quirk(table, rng)
    return study, rng.choice(FORMATS)(table, rng), table.options | {"array": study.array, "individual": "Animal"}


def quirk_applies(quirk, table, is_damaged):
    if quirk.__name__ == "shuffled_rows":  # where only times order the rows, shuffling wipes out the trace of a slip
        return not is_damaged or table.order in (None, "number")
    return all(isinstance(row.get(title, ""), str) for row in table.rows for title in table.visit_titles)


def trials_in(source, **options):
    trials = irl.read_trials(source, **options)
    rows = np.sort(np.concatenate(list(trials.ledger.values())))
    assert rows.tolist() == list(range(1, rows[-1] + 1)), "every row is accounted for once"
    return sorted(
        (who, *route.split("|")) for who, route in zip(trials.table["individual"], routes(trials, "|"), strict=True)
    )


@pytest.mark.parametrize("batch", range(4))
def test_quirks_change_nothing(batch):
    for seed in range(2 * batch * STUDIES_IN_A_BATCH, 2 * (batch + 1) * STUDIES_IN_A_BATCH, 2):
        study, source, options = written_out(seed, n_damages=0)
        assert trials_in(source, **options) == study.truth, seed


@pytest.mark.parametrize("batch", range(6))
def test_damage_gives_the_same_trials_or_a_refusal_and_skipping_invents_none(batch):
    n_saved_by_skipping = 0
    for seed in range(2 * batch * STUDIES_IN_A_BATCH + 1, 2 * (batch + 1) * STUDIES_IN_A_BATCH, 2):
        study, source, options = written_out(seed, n_damages=1)
        try:
            assert trials_in(source, **options) == study.truth, seed
            continue
        except irl.InputError:
            pass
        try:
            sound = trials_in(source, **options, skip_faulty=True)
        except irl.InputError:
            continue
        assert Counter(sound) < Counter(study.truth), seed
        n_saved_by_skipping += 1
    assert n_saved_by_skipping >= STUDIES_IN_A_BATCH / 4
