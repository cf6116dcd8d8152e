"""The whole path on simulated data, with the truth beside the estimates."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import irl
from irl.cli.fit import fit_groups
from irl.cli.options import JsonOut, ReportOut, Seed
from irl.cli.output import deliver, require_writable
from irl.results.display import Display

_ALONE = {"food": 4.0, "distance": 0.65, "discount": 0.8}


def demo(seed: Seed = 1, json: JsonOut = None, report: ReportOut = None) -> None:
    """Simulate a field sheet with known parameters, fit it, and show the truth beside the estimates."""
    from forage_envs.worlds.platforms import PENTAGON
    from irl.field.writing import simulate_sheet

    require_writable([json, report])
    with TemporaryDirectory() as folder:
        sheet = Path(folder, "simulated.csv")
        simulate_sheet(sheet, PENTAGON, _ALONE, 750, seed=seed, individuals=15, move_bait=True)
        trials = irl.read_trials(sheet, array="pentagon", route="route", bait="bait", individual="individual")
    print("These data are simulated: 750 trials on a pentagon, with a banana on one platform and corn on the rest.\n")
    fits = fit_groups(trials, {})
    deliver(fits, [], json, None)
    print("\n" + _beside_truth(fits[0], _ALONE).text())


def _beside_truth(fit: Any, truth: dict[str, float]) -> Display:
    from irl.results.summary import estimate, span

    def covered(name: str) -> str:
        return "yes" if fit.intervals[name][0] <= truth[name] <= fit.intervals[name][1] else "no"

    rows = [[name, f"{value:g}", estimate(fit, name), span(fit, name), covered(name)] for name, value in truth.items()]
    return Display(
        ["The truth beside the estimates:"], ("parameter", "truth", "estimate", "95% interval", "covered"), rows
    )
