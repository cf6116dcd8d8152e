"""The worked study, on the routes of Kumpan et al. (2022). FORAGE_IRL_DATA names the folder that holds them."""

import os
from pathlib import Path

import irl
from irl.reporting import plots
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
RULES = "nearest neighbour", "a table of counts"
MODELS = [
    "thesis",
    "myopic",
    "present_biased",
    "hyperbolic",
    "elapsed",
    "leave",
    "stay",
    "first",
    "turn",
    "turn+myopic",
    "turn+elapsed",
]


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


if __name__ == "__main__":
    trials = {name: read(*sample) for name, sample in SAMPLES.items()}
    fits, rows = {name: irl.fit(its) for name, its in trials.items()}, []
    for name, fit in fits.items():
        plain = irl.fit(trials[name], plain=True).parameters["discount"]
        discount = fit.parameters["discount"]
        held_out = irl.validate(fit).log_likelihoods
        leads = [(held_out["the fit"] - held_out[rule]) / trials[name].n_decisions for rule in RULES]
        rows.append(
            [
                name,
                fit.n_individuals,
                fit.n_trials,
                f"{plain.value_text} ({plain.interval_text})",
                ", ".join(fit.additions),
                f"{discount.value_text} ({discount.interval_text})",
                "fails" if fit.misfit else "passes",
                *(f"{lead:+.3f}" for lead in leads),
            ]
        )
    header = (
        "Sample",
        "Animals",
        "Trials",
        "Plain discount",
        "Added",
        "Discount",
        "Check",
        *(f"Lead over {rule}" for rule in RULES),
    )
    publish("primates", "species", markdown(header, rows))
    publish("primates", "difference", as_markdown(irl.compare({name: trials[name] for name in list(SAMPLES)[:2]})))
    for name in ("Vervet", "Japanese macaque"):
        ranking = irl.compare_models(read("Zarray", name, "z", speed=1, handling=3), MODELS, folds=17, workers=-1)
        print(
            {candidate.name: (list(candidate.fit.additions), candidate.fit.misfit) for candidate in ranking.candidates}
        )
        publish("primates", f"models {name}", as_markdown(ranking))

    vervets = fits["Vervet, Z"]
    pictures = {
        "species": plots.groups(fits),
        "profile": plots.profile(fits["Japanese macaque, Z"]),
        "moves": plots.moves(vervets),
        "routes": plots.routes(vervets),
        "individuals": plots.groups(irl.fit_individuals(vervets), pooled=vervets),
    }
    for name, figure in pictures.items():
        figure.savefig(PICTURES / f"{name}.png", dpi=100)
