"""One self-contained HTML page: no scripts, and nothing fetched."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader

from forage_envs.errors import InputError
from forage_envs.files import PathLike, replacing
from irl.display import Shown
from irl.reporting.blocks import Block, Section
from irl.reporting.methods import methods
from irl.reporting.sections import about_fit, side_by_side
from irl.results.fit import Fit

_CITED_PACKAGES = ("forage-irl", "numpy", "scipy", "numba")

Results = Shown | Iterable[Shown] | Mapping[str, Shown]


def report(
    results: Results,
    path: PathLike,
    *,
    title: str = "What they value, and how far ahead they look",
    workers: int | None = None,
) -> None:
    """Write a page with each fit's verdict, estimates and pictures, and a methods paragraph.

    A fit that holds its trials is also cross-validated, and refitted to each individual.

    Args:
        results: A fit of any model; or a list of fits, comparisons, ladders, rankings and checks; or a mapping whose
            values are those.
        path: The HTML file, which is written whole or not at all.
        title: The heading of the page.
        workers: The number of processes for the refits. By default, long work uses every core.
    """
    given = _as_list(results)
    fits = _by_name([result for result in given if isinstance(result, Fit)])
    others = [result for result in given if not isinstance(result, Fit)]
    templates = Environment(loader=PackageLoader("irl.reporting", "."), autoescape=True)
    page = templates.get_template("report.html").render(
        title=title,
        sections=_sections(fits, others, workers),
        methods=methods(fits),
        versions=", ".join(f"{package} {version(package)}" for package in _CITED_PACKAGES),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _as_list(results: Results) -> list[Shown]:
    if isinstance(results, Shown):  # first, because a fit is a mapping too
        return [results]
    given = list(results.values() if isinstance(results, Mapping) else results)
    if not given or not all(isinstance(result, Shown) for result in given):
        raise InputError("report takes a fit, or a list of fits and other results.")
    return given


def _by_name(fits: Sequence[Fit]) -> dict[str, Fit]:
    """Give each fit a name of its own: its group's if that will do, and otherwise with its number."""
    if len(fits) == 1:
        return {fits[0].group or "Result": fits[0]}
    named = {}
    for number, fit in enumerate(fits, start=1):
        name = fit.group or f"fit {number}"
        while name in named:
            name += f", fit {number}"
        named[name] = fit
    return named


def _sections(fits: Mapping[str, Fit], others: Sequence[Shown], workers: int | None) -> list[Section]:
    """Put an overview before several fits, but any further results after a single one."""
    sections = [Section(name, list(about_fit(fit, workers))) for name, fit in fits.items()]
    other_blocks = [Block(result.display().html()) for result in others]
    if len(fits) > 1:
        sections.insert(0, Section("Side by side", [*side_by_side(fits), *other_blocks]))
    else:
        sections.append(Section("Further results", other_blocks))
    return [section for section in sections if section.blocks]
