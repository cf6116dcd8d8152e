"""One self-contained HTML page: no scripts, and nothing fetched."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from forage_envs.errors import InputError
from forage_envs.files import PathLike, replacing
from forage_envs.worlds.cells import GridLayout
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.display import Display, Shown
from irl.models.planner.tables import as_table
from irl.reporting import plots
from irl.results.fit import Fit
from irl.studies.individuals import fit_individuals
from irl.studies.validation import validate

_MOST_INDIVIDUALS = 200


class Block(NamedTuple):
    html: str  # already escaped
    heading: str = ""
    caption: str = ""


def report(
    results: Shown | Sequence[Shown],
    path: PathLike,
    *,
    title: str = "What they value, and how far ahead they look",
    workers: int | None = None,
) -> None:
    """Write fits, and any comparisons, ladders, rankings or checks. A fit that holds its trials is also
    cross-validated, and refitted to each individual."""
    given = (
        [results] if isinstance(results, Shown) else list(results.values() if isinstance(results, Mapping) else results)
    )
    if not given or not all(isinstance(result, Shown) for result in given):
        raise InputError("report takes a fit, or a list of fits and other results.")
    fits = [result for result in given if isinstance(result, Fit)]
    sections = [(fit.group or "Result", list(_about_fit(fit, workers))) for fit in fits]
    overview = [Block(result.display().html()) for result in given if not isinstance(result, Fit)]
    if len(fits) > 1:
        named = {fit.group or f"fit {i}": fit for i, fit in enumerate(fits, 1)}
        common = [name for name in _discounts(fits[0]) if all(name in fit for fit in fits)]
        sections.insert(0, ("Side by side", [*(Block(_svg(plots.groups(named, name))) for name in common), *overview]))
    elif overview:
        sections.append(("Further results", overview))
    versions = ", ".join(f"{name} {version(name)}" for name in ("forage-irl", "numpy", "scipy", "numba"))
    template = Environment(loader=PackageLoader("irl.reporting", "."), autoescape=True).get_template("report.html")
    page = template.render(
        title=title, sections=sections, methods=dict.fromkeys(map(_methods, fits)), versions=versions
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _about_fit(fit: Fit, workers: int | None) -> Iterator[Block]:
    yield Block(fit.display()._replace(title="").html())
    if fit.profiles:
        caption = "The best fit at each value. Values above the dashed line, shaded, make up the 95% interval."
        yield Block(_svg(plots.profile(fit)), "How far ahead", caption)
    layout = fit.data.tasks[0].layout if fit.data else None
    if isinstance(layout, ForagingLayout):
        yield Block(_svg(plots.moves(fit)), "Routes", "Wider arrows are commoner moves. Larger discs are more food.")
        yield Block(
            _svg(plots.routes(fit)), caption="Dots well outside their bands show misfit; a few stray by chance."
        )
    if isinstance(layout, GridLayout):
        loose = not all(row.is_determined for row in fit.parameters.values())
        caption = "This reward is one of many that fit equally well." * loose
        yield Block(_svg(plots.maps(as_table(fit.require_data().tasks[0]), fit)), "Reward and policy", caption)
    if fit.data:
        try:
            yield Block(validate(fit, workers=workers).display()._replace(title="").html(), "Held-out prediction")
        except InputError as error:
            yield Block("", "Held-out prediction", f"Not possible here. {error}")
    if fit.data and 1 < (fit.n_individuals or 0) <= _MOST_INDIVIDUALS:
        yield from _about_individuals(fit, fit_individuals(fit, workers=workers))
    source: Any = fit.source
    if rows := source.get("rows"):
        table = [[fate, f"{found['count']:,}", found["rows"]] for fate, found in rows.items()]
        yield Block(
            Display([], ("what became of them", "count", "rows"), table).html(), f"The rows of {fit.source['file']}"
        )


def _about_individuals(pooled: Fit, fits: dict[str, Fit]) -> Iterator[Block]:
    names = [name for name in pooled if pooled.status[name] != "fixed"][-8:]
    rows = [
        [who, *(fit.parameters[n].value_text if n in fit and fit.converged else "—" for n in names)]
        for who, fit in fits.items()
    ]
    pictures = "".join(_svg(plots.groups(fits, name, pooled)) for name in _discounts(pooled))
    caption = "Each individual fitted alone. A dash or a dotted line is a value that its trials do not determine."
    yield Block(pictures + Display([], ("individual", *names), rows).html(), "Individuals", caption)


def _discounts(fit: Fit) -> list[str]:
    return [row.parameter.key for row in fit.discounts if row.is_free]


def _methods(fit: Fit) -> str:
    source: Any = fit.source
    fixed = [f"{name} = {value:g}" for name, value in fit.fixed.items()]
    options = [f"{name} = {value}" for name, value in source.get("options", {}).items() if not isinstance(value, dict)]
    return (
        f"{fit.model.describe()} "
        + f"Settings: {', '.join(fixed + options)}. " * bool(fixed + options)
        + "A free discount was searched globally over [0, 0.999]. Intervals are 95% profile-likelihood intervals; "
        "with five or more individuals, their cutoff is widened by a leave-one-individual-out design effect."
    )


def _svg(figure: Figure) -> str:
    buffer = io.StringIO()
    # Text stays text, so the browser's fonts draw any script that Matplotlib's lack.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "forage-irl"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        empty: Any = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", metadata=empty)
    return "<svg" + buffer.getvalue().partition("<svg")[2]
