import json
import os
import pty
import select
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import irl
from forage_envs import save_model
from tests.oracles import model_of


def saved(path="fit.json"):
    return json.loads(Path(path).read_text())["fits"]


@pytest.mark.parametrize(
    ("where", "array", "counts", "log_likelihood", "discount", "statuses", "phrase"),
    [
        (
            ["Array=Zarray", "Species=Vervet"],
            "z",
            (631, 3168),
            -1119.768,
            (0.472, 0.389, 0.520),
            ("estimated", "estimated"),
            "5 used, but incomplete",
        ),
        (
            ["Species=Japanese macaque"],
            "z",
            (115, 575),
            -242.495,
            (0.667, 0.609, 0.718),
            ("unbounded", "estimated"),
            "lower peak near 0.00",
        ),
        (
            ["Species=Dwarf Lemur"],
            "small_lemur",
            (162, 1367),
            -1704.734,
            (0, 0, 0.022),
            ("estimated", "at_bound"),
            "4 used up to the last food",
        ),
        (
            ["Array=Pentagon"],
            "pentagon",
            (219, 866),
            -239.321,
            (0.302, 0, 0.675),
            ("unbounded", "estimated"),
            "1,374 filtered out",
        ),
    ],
)
def test_real_primate_routes(cli, real_data, where, array, counts, log_likelihood, discount, statuses, phrase):
    folder = real_data / "primate_routes"
    options = ["--array", folder / f"{array}_array.csv", "--ignore", "F", *(f"--where={clause}" for clause in where)]
    result = cli("fit", folder / "Visits Raw.csv", "--route", "Trial", *options, "--plain", "--json", "fit.json")
    (fit,) = saved()
    found = fit["parameters"]
    assert (fit["n_trials"], fit["n_decisions"]) == counts and fit["converged"] and phrase in result.out
    assert fit["log_likelihood"] == pytest.approx(log_likelihood, abs=0.001)
    assert [found["discount"][key] for key in ("estimate", "low", "high")] == pytest.approx(discount, abs=0.001)
    assert (found["food"]["status"], found["discount"]["status"]) == statuses
    assert sum(rows["count"] for rows in fit["source"]["rows"].values()) == 1594


def test_a_bait_column_is_the_thesis_rotation(cli):
    # Table 4.1: 21543 with the banana on 1 is C1 B5 C4 C3 C2.
    Path("digits.csv").write_text("route,banana\n21543,1\n12345,5\n4213,3\n")
    Path("names.csv").write_text("route\nC1 B5 C4 C3 C2\nC1 C2 C3 C4 B5\nC1 C4 C3 B5\n")
    options = ["--array", "pentagon", "--route", "route", "--fix", "discount=0.7"]
    assert "richest moved" in cli("fit", "digits.csv", *options, "--bait", "banana", "--json", "a.json").out
    assert "B5=1" in cli("fit", "names.csv", *options, "--json", "b.json").out
    assert saved("a.json")[0]["log_likelihood"] == pytest.approx(saved("b.json")[0]["log_likelihood"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--array z --route route", "row 3: in column 'route', unknown platform '7'. The platforms are 1, 2"),
        ("--array z --route path", "no column 'path'. Its columns are id, route"),
        ("--array z --route route --where id=c", "No rows of sheet.csv have id=c. That column holds a, b"),
        ("--array z --route route --where id=a --where route=127", "match all of"),
        ("--array pentagon --route route --where id=a", "--bait"),
        ("--array z --route route --where id=a --food 1,2", "6 platforms"),
        ("--array big.csv --route route", "GB of memory"),
        ("--array nowhere --route route", "neither a file"),
        ("--array z --route route --where id=a --fix discount=2", "[0, 1)"),
        ("--array z --route route --json sheet.csv", "would replace"),
        ("--array z --route route --json no/where.json", "folder that exists"),
        ("--array z --route route --json sheet.csv/fit.json", "folder that exists"),
    ],
)
def test_bad_input_gets_one_clear_message(cli, options, message):
    Path("big.csv").write_text(
        "platform,x,y,food\n" + "".join(f"{i},{ord(i)},0,1\n" for i in "0127abcdefghijklmnopqrst3")
    )
    Path("sheet.csv").write_text("id,route\na,1-2-3\nb,127\n".replace("127", "1-2-7" if "big" in options else "127"))
    result = cli("fit", "sheet.csv", "--json", "fit.json", *options.split())
    assert message in result.error and not result.out and not Path("fit.json").exists()


def test_a_group_without_choices_is_named_in_the_verdicts_of_the_others(cli):
    Path("sheet.csv").write_text("id,route\na,123456\na,213465\nidle,1\n")
    result = cli("fit", "sheet.csv", "--array=z", "--route=route", "--by=id", "--fix=discount=0.5", "--json=fit.json")
    assert "Not fitted, as their trials hold no choice: idle." in result.out
    assert [fit["group"] for fit in saved()] == ["a"]


@pytest.fixture
def no_training(monkeypatch):
    def train(*arguments, **options):
        pytest.fail("The check began.")

    # The names load on first use, and setattr would load them, and torch with them.
    monkeypatch.setitem(vars(irl), "check", train)
    monkeypatch.setitem(vars(irl), "check_game", train)


def assert_one_message(result, *phrases):
    assert not result.out
    assert result.error.startswith("Error: ")
    assert len(result.error.strip().splitlines()) == 1
    for phrase in phrases:
        assert phrase in result.error


def as_first_released(path):
    """Remove what version 0.1.0 did not save."""
    document = json.loads(Path(path).read_text())
    (fit,) = document["fits"]
    del fit["source"]["functions"]
    del fit["model"]
    for parameter in fit["parameters"].values():
        del parameter["definition"]
    Path(path).write_text(json.dumps(document))


def test_check_refuses_an_own_function_that_is_named_like_a_built_in_feature(cli, no_training):
    Path("mine.py").write_text("def turn(move):\n    return move.x\n")
    world = ["--array=z", "--feature=mine.py:turn"]
    truth = ["--param=food=8", "--param=distance=1", "--param=turn=0.3", "--param=discount=0.5"]
    cli("simulate", "sheet.csv", "--trials=60", *world, *truth)
    cli("fit", "sheet.csv", "--route=route", *world, "--json=fit.json")
    assert_one_message(cli("check", "fit.json"), "your own functions (turn)", "from Python")

    as_first_released("fit.json")
    assert_one_message(cli("check", "fit.json"), "a feature function of your own", "from Python")


def cut_short(content):
    return content[: len(content) // 2]


def emptied(content):
    return b""


def overwritten(content):
    return content[:100] + bytes(40) + content[140:]


def mistyped(content):
    return content.replace(b'"converged": true', b'"converged": "no"')


@pytest.fixture
def saved_grid(tmp_path):
    grid = model_of("GridWorld")
    trials = irl.simulate(grid, {"goal": 5, "discount": 0.8}, 20, seed=0, max_steps=20)
    irl.fit(grid, trials, fixed={"discount": 0.8}).save(tmp_path / "fit.json")
    save_model(grid, tmp_path / "grid.npz")


@pytest.mark.parametrize("damage", [cut_short, emptied, overwritten, mistyped])
def test_a_damaged_fit_gets_one_clear_message(cli, saved_grid, no_training, damage):
    file = Path("fit.json")
    file.write_bytes(damage(file.read_bytes()))
    assert_one_message(cli("check", file, "--model=grid.npz"), "fit.json is not a saved fit, or is damaged")


@pytest.mark.parametrize("damage", [cut_short, emptied, overwritten])
def test_a_damaged_model_gets_one_clear_message(cli, saved_grid, no_training, damage):
    file = Path("grid.npz")
    file.write_bytes(damage(file.read_bytes()))
    Path("sheet.csv").write_text("s,a\n0,1\n")
    for command in (["check", "fit.json"], ["fit-table", "sheet.csv", "--state=s", "--action=a"]):
        assert_one_message(cli(*command, "--model", file), "grid.npz is damaged, or is not a model")


def test_the_demo_recovers_its_truth(cli):
    out = cli("demo").out
    assert out.startswith("These data are simulated") and out.count(" yes") == 3


def test_help_and_import_are_light():
    program = """
import sys, irl, irl.cli
irl.fit, irl.read_trials
sys.argv = ["forage-irl", "--help"]
try: irl.cli.main()
except SystemExit: print(sorted({"pandas", "matplotlib", "torch"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("[]\n")


def test_ctrl_c_stops_long_work_and_leaves_no_file(cli, tmp_path):
    cli("simulate", "sheet.csv", "--array=z", "--param=food=8", "--param=distance=1", "--param=discount=0.5")
    arguments = "fit sheet.csv --array=z --route=route --bootstrap=100000 --workers=2 --json=fit.json"
    terminal, screen = pty.openpty()
    command = [sys.executable, "-m", "irl.cli", *arguments.split()]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would pass on ignoring it
    with subprocess.Popen(
        command, stderr=screen, start_new_session=True, env=os.environ | {"TERM": "xterm"}, preexec_fn=hear_ctrl_c
    ) as process:
        shown = b""
        while b"Resampling" not in shown:  # the progress bar
            assert select.select([terminal], [], [], 120)[0]
            shown += os.read(terminal, 4096)
        os.killpg(process.pid, signal.SIGINT)
        while process.poll() is None and select.select([terminal], [], [], 2)[0]:
            os.read(terminal, 4096)
        assert process.wait(30) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["sheet.csv"]
