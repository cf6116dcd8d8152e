"""Many layouts in one file, lists of baited platforms, and arrays checked against their routes. All is simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irl
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.platforms import PlatformArray, polygon
from tests.irl.sheets.samples import written

SITES = pd.DataFrame(
    [(plot, n, n * scale, n * n) for plot, size, scale in [("a", 3, 1), ("b", 4, 2), ("big", 1200, 1), ("c", 20, 1)]
     for n in range(1, size + 1)],
    columns=["plot", "id", "x", "y"],
)  # fmt: skip
TOURS = pd.DataFrame({"plot": ["A", "b", "a", "c"], "route": ["1-2-3", "4-3-2-1", "3-1-2", "1-20"]})


def read(routes, array, **options):
    return irl.read_trials(pd.DataFrame(routes), array=array, route="route", **options)


def foods(trials):
    return [trials.tasks[task].layout.array.food for task in trials.table.sort_values("row")["task"]]


def test_a_file_of_layouts_is_like_an_array_for_each():
    chosen = {"array_column": "plot", "where": {"plot": ["a", "b"]}}
    each = {plot: SITES[SITES["plot"] == plot] for plot in "ab"}
    expected = read(TOURS, each, **chosen)
    for sites in (SITES, written(SITES.sort_values("id", kind="stable").to_csv(index=False))):
        trials = read(TOURS, sites, **chosen)
        assert [task.layout.array for task in trials.tasks] == [task.layout.array for task in expected.tasks]
        assert trials.table.equals(expected.table) and trials.table["steps"].tolist() == [2, 2, 3]


@pytest.mark.parametrize(
    ("plots", "options", "message"),
    [
        (["a", "c"], {"array_column": "plot"}, "^Layout c is too large .* --where"),
        (["a", "big"], {"array_column": "plot"}, "1,200 platforms; the limit is 1000"),
        (["a", "d"], {"array_column": "plot"}, "row 3: .* no layout 'd'. The layouts are a, b, big, c"),
        (["a", ""], {"array_column": "plot"}, "row 3: .* empty"),
        (["a", "b"], {}, "several layouts.* --array-column 'plot'"),
        (["a", "b"], {"array_column": "route"}, "no column 'route' to say which layout"),
    ],
)
def test_what_a_file_of_layouts_cannot_give_is_refused(plots, options, message):
    with pytest.raises(irl.InputError, match=message):
        read({"plot": plots, "route": "1-2"}, SITES, **options)


def test_the_key_may_have_a_header_that_would_name_platforms():
    sites = SITES[:7].rename(columns={"plot": "site"})
    assert len(read({"site": ["a", "b"], "route": ["123", "1234"]}, sites, array_column="site").tasks) == 2


def test_many_layouts_keep_the_verdict_short():
    random = np.random.default_rng(0)
    sites = pd.DataFrame({"plot": np.arange(450) // 3, "id": [f"s{n}" for n in range(450)]})
    sites[["x", "y", "food"]] = random.uniform(1, 9, (450, 3))
    routes = {"plot": range(150), "route": [f"s{n} s{n + 1}" for n in range(0, 450, 3)]}
    trials = read(routes, sites, array_column="plot")
    assert foods(trials) == [tuple(row) for row in sites["food"].to_numpy().reshape(-1, 3)]
    assert "450 platforms of 150 arrays" in trials.notes[0] and max(map(len, trials.notes)) < 300


def test_the_command_takes_a_file_of_layouts_or_an_array_for_each_value(cli):
    SITES.to_csv("sites.csv", index=False)
    TOURS[:3].to_csv("tours.csv", index=False)
    command = "fit", "tours.csv", "--route", "route", "--array-column", "plot", "--fix", "discount=0.5"
    assert "3 trials, 7 decisions" in cli(*command, "--array", "sites.csv").out
    assert "3 trials, 7 decisions" in cli(*command, "--array", "a=z", "--array", "b=z", "--no-leave").out
    assert "two arrays for one value" in cli(*command, "--array", "a=z", "--array", "a=pentagon").error
    assert "must differ" in cli(*command, "--array", "a=z", "--array", "A=pentagon").error


def test_the_published_tours_need_no_editing(real_data):
    options = {"array": real_data / "tours/sites.csv", "route": "route", "array_column": "graph"}
    assert len(irl.read_trials(real_data / "tours/routes.csv", **options, where={"graph": [0, 1]})) == 376
    with pytest.raises(irl.InputError, match="Layouts 3, 4, 6, 7, 9, 10, 12, 13 are too large"):
        irl.read_trials(real_data / "tours/routes.csv", **options)


def test_a_list_of_baited_platforms_may_be_written_like_any_route():
    routes = {"route": "2-1-5", "baited": ["125", "5-2-1", "1, 2, 5", "2>1>5>5", 215.0, "3"]}
    trials = read(routes, "z", baited="baited", food=[1, 2, 3, 4, 5, 6])
    assert foods(trials) == [(1, 2, 0, 0, 5, 0)] * 5 + [(0, 0, 3, 0, 0, 0)] and len(trials.tasks) == 2
    delimited = read({"route": "1-12", "baited": ["1-2", "12"]}, 12, baited="baited")
    assert [np.flatnonzero(food).tolist() for food in foods(delimited)] == [[0, 1], [11]]


def test_the_list_need_be_on_only_one_row_and_follows_the_bait():
    rows = {"t": [1, 1, 2, 2], "route": [1, 2, 3, 1], "baited": ["", "1 2", "1 3", "1 3"], "top": [2, "", "", 1]}
    trials = read(rows, polygon(3, food=[1, 2, 9]), trial="t", baited="baited", bait="top")
    assert foods(trials) == [(1, 9, 0), (9, 0, 1)]


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("", {}, "empty"),
        ("1-7", {}, "unknown platform '7'"),
        ("1-?", {"ignore": "?"}, "must list the baited platforms"),
        (",", {}, "must list the baited platforms"),
        ("1-3", {"food": [1, 1, 0, 1, 1, 1]}, "no food for 3.* --food 1"),
        ("2-3", {"food": [1, 1, 1, 1, 1, 5], "bait": "top"}, "1 is not listed, though it held the richest"),
    ],
)
def test_a_list_that_cannot_be_true_is_refused(cell, options, message):
    routes = {"route": "12", "top": 1, "baited": ["1-2", cell]}
    with pytest.raises(irl.InputError, match=f"row 3: .*{message}"):
        read(routes, "z", baited="baited", **options)
    assert len(read(routes, "z", baited="baited", skip_faulty=True, **options)) == 1


def test_too_many_large_tasks_are_refused_before_any_is_built():
    lists = ["-".join(map(str, range(first, first + 14))) for first in range(1, 18)]
    with pytest.raises(irl.InputError, match=r"set of 17 .* too large: .* GB"):
        read({"route": lists, "baited": lists}, 30, baited="baited")


def test_a_list_does_not_say_where_the_pentagons_banana_was():
    with pytest.raises(irl.InputError, match="banana"):
        read({"route": ["12"], "baited": ["12"]}, "pentagon", baited="baited")


def test_two_animals_take_a_list_too():
    sheet = pd.DataFrame({"a": ["C1 B5"], "b": ["C3 C2"], "role": ["d"], "baited": ["C2 B5"]})
    trials = irl.read_ethograms(sheet, array="pentagon", focal="a", competitor="b", role="role", baited="baited")
    assert foods(trials) == [(0, 0.05, 0, 0, 1)] and trials.ledger["used"].tolist() == [2]


@pytest.fixture(scope="module")
def meadow():
    """Simulate trials on 20 flowers, of which each trial baits 4. Give the array, each pattern's, and the sheet."""
    random = np.random.default_rng(1)
    full = PlatformArray([f"f{n}" for n in range(20)], random.uniform(0, 10, (20, 2)), random.integers(1, 4, 20))
    patterns, rows = {}, []
    for seed in range(8):
        chosen = random.choice(20, 4, replace=False)
        baited = " ".join(full.names[n] for n in chosen)
        patterns[baited] = full.with_food(np.isin(range(20), chosen) * np.array(full.food))
        task = foraging_alone(patterns[baited]).model
        for states in irl.simulate(task, {"food": 4, "distance": 1, "discount": 0.6}, 60, seed=seed).states:
            rows.append((baited, "-".join(full.names[place] for place in task.layout.places[states, 0])))
    return full, patterns, pd.DataFrame(rows, columns=["baited", "route"])


def test_lists_recover_the_truth_and_agree_with_an_array_for_each_pattern(meadow):
    full, patterns, sheet = meadow
    listed = irl.fit(read(sheet, full, baited="baited"), plain=True)
    separate = irl.fit(read(sheet, patterns, array_column="baited"), plain=True)
    assert listed.log_likelihood == pytest.approx(separate.log_likelihood)
    assert listed.estimates == pytest.approx({"food": 4, "distance": 1, "discount": 0.6}, rel=0.12)
    with pytest.raises(irl.InputError, match=r"too large.* --baited"):
        read(sheet, full)


def test_a_fit_on_lists_is_saved_and_reported(meadow, cli):
    from irl.fitting.saved_trials import with_saved_trials

    full, patterns, sheet = meadow
    sheet[:120:4].to_csv("routes.csv", index=False)
    pd.DataFrame(full.positions, full.names, ["x", "y"]).assign(food=full.food).to_csv("m.csv", index_label="flower")
    options = "--route", "route", "--array", "m.csv", "--baited", "baited", "--plain"
    assert cli("fit", "routes.csv", *options, "--json", "fit.json", "--report", "fit.html").error is None
    saved = with_saved_trials(irl.Fit.load("fit.json")).data
    assert [task.layout.array.food for task in saved.tasks] == [array.food for array in list(patterns.values())[:2]]
    assert len(saved) == 30
    assert "only on the platforms that column" in Path("fit.html").read_text(encoding="utf-8")


def test_a_platform_that_nobody_visits_is_named():
    assert "never visited: platforms 5, 6 (2 trials)" in read({"route": ["123", "41"]}, "z").notes[1]
    assert "never visited" in read({"route": ["123", "345"] * 20}, "z").notes[1]
    assert "never visited" in read({"route": ["12"] * 20}, "z").notes[1]
    assert "never visited" not in str(read({"route": ["12345"] * 20}, "z", food=[1, 1, 1, 1, 1, 0]))
    assert "never visited" not in str(read({"route": ["12345"] * 20 + ["61"]}, "z"))
    assert "never visited" not in str(read({"route": ["12"] * 20, "on": "12"}, "z", baited="on"))
    by_plot = read({"plot": ["a", "b"], "route": ["123", "123"]}, SITES, array_column="plot")
    assert "never visited: platform 4 of layout b (1 trial)" in str(by_plot)


def test_routes_that_end_as_if_a_platform_did_not_exist_are_refused():
    routes = {"route": ["12345", "54321", "12"] * 5}
    with pytest.raises(irl.InputError, match=r"platform 6, where no trial goes. 10 of 15 .* --leave.* --no-leave"):
        read(routes, "z")
    for leave in (True, False):
        assert "never visited: platform 6" in str(read(routes, "z", leave=leave))
