"""The whole path on simulated data, with the truth beside the estimates."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, ClassVar, override

from typer import Option

import irl
from forage_envs import competition_game
from forage_envs.worlds.platforms import PENTAGON
from irl.cli import options
from irl.cli.compete import fit_contests
from irl.cli.groups import fit_groups
from irl.cli.including import including
from irl.cli.options import Seed
from irl.cli.output import Outputs, outputs
from irl.display import Display, Result

_TRUTH_ALONE = {"food": 4.0, "distance": 0.65, "discount": 0.8}
_TRUTH_COMPETING = {  # near the thesis's level-1 dominant and level-2 subordinate
    "dominant.food": 10.0,
    "dominant.distance": 0.33,
    "dominant.discount": 0.85,
    "subordinate.food": 10.0,
    "subordinate.distance": 0.65,
    "subordinate.discount": 0.65,
}


@including(out=outputs)
def demo(
    competition: Annotated[bool, Option("--competition", help="Simulate two animals.")] = False,
    seed: Seed = 1,
    *,
    out: Outputs,
) -> None:
    """Simulate a field sheet with known parameters, fit it, and show the truth beside the estimates."""
    out.require_writable()
    with TemporaryDirectory() as folder:
        sheet = Path(folder, "simulated.csv")
        if competition:
            fits, results = fit_contests(_simulated_contests(sheet, seed), options.agent())
            results.append(_Truth(fits[0], _TRUTH_COMPETING))
        else:
            fits = fit_groups(_simulated_routes(sheet, seed), options.agent())
            results = [_Truth(fits[0], _TRUTH_ALONE)]
    out.deliver(fits, results)


def _simulated_routes(sheet: Path, seed: int) -> irl.Dataset:
    """Write a sheet of lone animals' routes, and read it as a user's would be read."""
    from irl.simulation.sheets import simulate_sheet

    print("These data are simulated: 750 trials on a pentagon, with a banana on one platform and corn on the rest.\n")
    simulate_sheet(sheet, PENTAGON, _TRUTH_ALONE, n=750, seed=seed, individuals=15, move_bait=True)
    return irl.read_trials(sheet, array="pentagon", route="route", bait="bait", individual="individual")


def _simulated_contests(sheet: Path, seed: int) -> irl.Dataset:
    """Write a sheet of two-animal ethograms, and read it as a user's would be read."""
    from irl.simulation.sheets import write_ethograms

    print("These data are simulated: 500 trials on a pentagon, by a level-1 dominant and a level-2 subordinate.\n")
    game = competition_game()
    play = irl.simulate_play(game, _TRUTH_COMPETING, n=500, levels=(1, 2), seed=seed)
    write_ethograms(sheet, game, play)
    return irl.read_ethograms(sheet, array="pentagon", focal="focal", competitor="competitor", role="role")


@dataclass(frozen=True, repr=False)
class _Truth(Result):
    """The values that were simulated, beside a fit's estimates of them."""

    fit: irl.Fit
    values: dict[str, float]
    json_key: ClassVar[str] = "truths"

    @override
    def record(self) -> dict[str, object]:
        return dict(self.values)

    @override
    def display(self) -> Display:
        header = "parameter", "truth", "estimate", "95% interval", "covered"
        rows = [self._row(key, truth) for key, truth in self.values.items()]
        return Display([], header, rows, title="The simulated truth beside the estimates")

    def _row(self, key: str, truth: float) -> list[str]:
        estimate = self.fit.parameters[key]
        low, high = self.fit.intervals[key]
        covered = "yes" if low <= truth <= high else "no"
        return [key, f"{truth:g}", estimate.value_text, estimate.interval_text, covered]
