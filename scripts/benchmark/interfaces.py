"""Each job from Python and from the command line, on a small and a large study. These have no peer."""

import tempfile
from pathlib import Path

import irl
from forage_envs import competition_game, save_model
from forage_envs.worlds.platforms import as_array
from irl.simulation.sheet_files import write_simulated
from irl.simulation.sheets import simulate_sheet, write_ethograms
from scripts.benchmark.measure import COMMAND, duration, process_seconds, seconds
from scripts.benchmark.problems import FORAGER, RIVALS, bumpy_grid, scattered_array

HEADER = "Job", "Small, Python", "Small, command", "Large, Python", "Large, command"
SIZES = (5, 200, 5, 8), (8, 10_000, 6, 40)  # platforms, trials, platforms in competition, side of the grid
PARAMS = [f"--param={name}={value}" for name, value in FORAGER.items()]


def table():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (dict(_times(Path(folder), *size)) for size in SIZES)
    return HEADER, [[job, *map(duration, (*small[job], *large[job]))] for job in small]


def _times(folder, n_platforms, n_trials, n_contested, side):
    def array_file(name, spec):
        rows = (",".join(map(str, (key, *values))) for key, values in spec.items())
        (folder / name).write_text("\n".join(["platform,x,y,food", *rows]))
        return folder / name

    array, contested = (
        array_file(f"{i}.csv", scattered_array(n, seed=7)) for i, n in enumerate((n_platforms, n_contested))
    )
    sheet, ethograms, decisions, saved = (
        folder / name for name in ("routes.csv", "pairs.csv", "table.csv", "grid.npz")
    )
    game, (grid, data, _) = competition_game(irl.read_array(contested)), bumpy_grid(side, seed=7)
    write_ethograms(ethograms, game, irl.simulate_play(game, RIVALS, n_trials // 5, levels=(1, 2), seed=7))
    write_simulated(decisions, ["state", "action"], zip(map(str, data.state), map(str, data.action), strict=True))
    save_model(grid, saved)
    routes, platforms = (
        (sheet, f"--array={array}", "--route=route", "--individual=individual", "--no-population"),
        as_array(irl.read_array(array)),
    )
    models, page = ["thesis", "myopic", "leave", "present_biased"], folder / "report.html"

    def read():
        return irl.read_trials(sheet, array=array, route="route", individual="individual")

    def fit(**options):
        return irl.fit(read(), population=False, **options)

    def compete():
        trials = irl.read_ethograms(ethograms, array=contested, focal="focal", competitor="competitor", role="role")
        return irl.fit_ladder(trials), irl.compare_roles(irl.fit_joint(trials))

    jobs = {
        "Simulate a sheet": (
            lambda: simulate_sheet(sheet, platforms, FORAGER, n_trials, seed=0, individuals=10),
            ("simulate", sheet, f"--array={array}", f"--trials={n_trials}", "--individuals=10", *PARAMS),
        ),
        "Fit": (fit, ("fit", *routes)),
        "Fit, trajectory likelihood": (
            lambda: fit(likelihood="trajectory"),
            ("fit", *routes, "--likelihood=trajectory"),
        ),
        "Fit, hyperbolic": (
            lambda: fit(discounting="hyperbolic"),
            ("fit", *routes, "--discounting=hyperbolic"),
        ),
        "Fit and report": (lambda: irl.report(fit(), page), ("fit", *routes, f"--report={page}")),
        "Bootstrap, 20 resamples": (lambda: irl.bootstrap(fit(), 20), ("fit", *routes, "--bootstrap=20")),
        "Compare starts": (
            lambda: irl.compare(read().labelled_by_start(), population=False),
            ("compare", *routes, "--between=start"),
        ),
        "Compare four models": (
            lambda: irl.compare_models(read(), models, population=False),
            ("compare-models", *routes, *(f"--model={m}" for m in models)),
        ),
        "Plan": (lambda: irl.plan(next(iter(read()))[0], FORAGER), ("plan", f"--array={array}", *PARAMS)),
        "Compete": (
            compete,
            ("compete", ethograms, f"--array={contested}", "--focal=focal", "--competitor=competitor", "--role=role"),
        ),
        "Fit a table": (
            lambda: irl.fit(irl.read_decisions(decisions, grid, state="state", action="action")),
            ("fit-table", decisions, f"--model={saved}", "--state=state", "--action=action"),
        ),
    }
    for name, (call, arguments) in jobs.items():
        yield name, (seconds(call, least=1), process_seconds(COMMAND, *arguments, least=1))
