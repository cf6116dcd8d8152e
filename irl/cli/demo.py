"""The whole path on simulated data, with the truth beside the estimates."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from typer import Option

import irl
from forage_envs import competition_game
from forage_envs.worlds.platforms import PENTAGON
from irl.cli.compete import fit_contests
from irl.cli.fit import fit_groups
from irl.cli.options import JsonOut, ReportOut, Seed
from irl.cli.output import deliver, require_writable
from irl.display import Display, Result

_ALONE = {"food": 4.0, "distance": 0.65, "discount": 0.8}


_COMPETING = {  # near the thesis's level-1 dominant and level-2 subordinate
    "dominant.food": 10.0,
    "dominant.distance": 0.33,
    "dominant.discount": 0.85,
    "subordinate.food": 10.0,
    "subordinate.distance": 0.65,
    "subordinate.discount": 0.65,
}


def demo(
    competition: Annotated[bool, Option("--competition", help="Simulate two animals.")] = False,
    seed: Seed = 1,
    json: JsonOut = None,
    report: ReportOut = None,
) -> None:
    """Simulate a field sheet with known parameters, fit it, and show the truth beside the estimates."""
    require_writable([json, report])
    with TemporaryDirectory() as folder:
        fits, extras = (_competing if competition else _alone)(Path(folder, "simulated.csv"), seed)
    deliver(fits, [*extras, _Truth(fits[0], _COMPETING if competition else _ALONE)], json, report)


def _alone(sheet: Path, seed: int) -> tuple[list[Any], list[Any]]:
    from irl.simulation.sheets import simulate_sheet

    print("These data are simulated: 750 trials on a pentagon, with a banana on one platform and corn on the rest.\n")
    simulate_sheet(sheet, PENTAGON, _ALONE, 750, seed=seed, individuals=15, move_bait=True)
    trials = irl.read_trials(sheet, array="pentagon", route="route", bait="bait", individual="individual")
    return fit_groups(trials, {}), []


def _competing(sheet: Path, seed: int) -> tuple[list[Any], list[Any]]:
    from irl.simulation.sheets import write_ethograms

    print("These data are simulated: 500 trials on a pentagon, by a level-1 dominant and a level-2 subordinate.\n")
    game = competition_game()
    write_ethograms(sheet, game, irl.simulate_play(game, _COMPETING, 500, levels=(1, 2), seed=seed))
    return fit_contests(
        irl.read_ethograms(sheet, array="pentagon", focal="focal", competitor="competitor", role="role"), {}
    )


class _Truth(Result):
    json_key = "truths"

    def __init__(self, fit: Any, values: dict[str, float]) -> None:
        self.fit, self.values = fit, values

    def record(self) -> dict[str, object]:
        return dict(self.values)

    def display(self) -> Display:
        rows = []
        for name, value in self.values.items():
            low, high = self.fit.intervals[name]
            rows.append(
                [
                    name,
                    f"{value:g}",
                    self.fit.parameters[name].value_text,
                    self.fit.parameters[name].interval_text,
                    "yes" if low <= value <= high else "no",
                ]
            )
        header = "parameter", "truth", "estimate", "95% interval", "covered"
        return Display([], header, rows, title="The simulated truth beside the estimates")
