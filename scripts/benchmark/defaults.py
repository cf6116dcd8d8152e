"""The default fit, beside the plain one. Both have intervals and a verdict, as a user gets them."""

import irl
from scripts.benchmark.measure import Row, seconds
from scripts.benchmark.problems import bumpy_grid, foraging, scattered_array
from scripts.studies.departures import SAMPLES


def rows():
    for name, sample, within in (
        ("Z array", SAMPLES["Z, as the model has it"](0), 1.5),
        ("10 scattered platforms", foraging(scattered_array(10))[:2], 1.5),
        ("1,024-state grid", bumpy_grid(32)[:2], 1.5),
        ("Z array, staying", SAMPLES["Z, a stay cost of 2"](0), None),
        ("Z array, leaving", SAMPLES["Z, leaving worth 3"](0), None),
        ("Z array, all four terms", SAMPLES["Z, all four"](0), None),
        ("GridWorld, a few lapses", SAMPLES["Grid, lapses at 0.01"](1), None),
        ("GridWorld, optimal with lapses", SAMPLES["Grid, optimal, random moves at 0.2"](0), None),
    ):
        yield _row(name, sample, within)


def _row(name, sample, within):
    fit = irl.fit(*sample)
    outcome = f"adds {', '.join(fit.additions) or 'nothing'}"
    if fit.allowances:
        outcome += f", allows for {', '.join(fit.allowances)}"
    default = seconds(lambda: irl.fit(*sample).verdict)
    plain = seconds(lambda: irl.fit(*sample, plain=True).verdict)
    return Row(f"{name}: {outcome}", default, "the plain fit", plain, within=within)
