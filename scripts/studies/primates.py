"""The worked study, on the routes of Kumpan et al. (2022). FORAGE_IRL_DATA names the folder that holds them."""

import os
from pathlib import Path

import irl
from irl.display import chance
from irl.reporting import plots
from irl.studies.parallel import run_all
from scripts.figures import PICTURES, markdown, publish

FOLDER = Path(os.environ["FORAGE_IRL_DATA"], "primate_routes")
SAMPLES = {
    "Vervet, Z": ("Zarray", "Vervet", "z"),
    "Japanese macaque, Z": ("Zarray", "Japanese macaque", "z"),
    "Vervet, pentagon": ("Pentagon", "Vervet", "pentagon"),
    "Dwarf lemur": ("DT", "Dwarf Lemur", "small_lemur"),
    "Mouse lemur": ("DT", "Mouse Lemur", "small_lemur"),
    "Aye-aye": ("DT", "Aye aye", "aye_aye"),
}
TURNING = ["food", "distance", "turn"]


def read(array, species, layout, **options):
    where = {"Array": array, "Species": species}
    return irl.read_trials(
        FOLDER / "Visits Raw.csv",
        array=FOLDER / f"{layout}_array.csv",
        route="Trial",
        where=where,
        individual="ID",
        ignore="F",
        **options,
    )


def as_markdown(result):
    shown = result.display()
    return markdown(shown.header, shown.rows)


def summary(fit):
    discount = fit.parameters["discount"]
    spread = next((row for row in fit.variation.spreads if row.key == "discount"), None) if fit.is_population else None
    p_zero = discount.profile.p_zero
    return [
        ", ".join(fit.additions),
        f"{discount.value_text} ({discount.interval_text})" + ("" if fit.converged else ", not converged"),
        "pooled" if spread is None else _spread_text(spread),
        "" if p_zero is None else chance(p_zero),
        "fails" if fit.misfit else "passes",
    ]


def _spread_text(spread):
    value = f"{spread.value:.2f}" if spread.is_determined else "—"
    return f"{value} ({spread.interval[0]:.2f} to {spread.interval[1]:.2f})"


def fitted(job):
    name, options, fit_options = job
    return irl.fit(read(*SAMPLES[name], **options), intervals=["discount"], **fit_options)


if __name__ == "__main__":
    columns = "Added", "Median discount", "Spread, in logits", "Anyone looks ahead", "Check"
    in_full = {"sequence": "rows", "features": TURNING}
    fits = dict(zip(SAMPLES, run_all(fitted, [(name, in_full, {}) for name in SAMPLES], "Fitting"), strict=True))
    rows = [[name, fit.n_individuals, fit.n_trials, *summary(fit)] for name, fit in fits.items()]
    publish("primates", "species", markdown(("Sample", "Animals", "Trials", *columns), rows))

    steps = {
        "Pooled, plain": ({}, {"plain": True}),
        "Individuals, plain": ({}, {"plain": True, "population": True}),
        "Individuals": ({}, {}),
        "Individuals and turning": ({"features": TURNING}, {}),
        "Individuals, in order": ({"sequence": "rows"}, {}),
    }
    stepwise = run_all(fitted, [("Vervet, Z", *options) for options in steps.values()], "Fitting")
    vervets = fits["Vervet, Z"]
    by_step = {**dict(zip(steps, stepwise, strict=True)), "Individuals and turning, in order": vervets}
    publish(
        "primates", "steps", markdown(("Model", *columns), [[name, *summary(fit)] for name, fit in by_step.items()])
    )

    publish("primates", "held out", as_markdown(irl.validate(by_step["Individuals, plain"])))

    pictures = {
        "species": plots.groups(fits),
        "moves": plots.moves(vervets),
        "individuals": plots.individuals(irl.fit(vervets.data)),  # with the weights profiled too
    }
    for name, figure in pictures.items():
        figure.savefig(PICTURES / f"{name}.png", dpi=100)
