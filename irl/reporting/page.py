"""One self-contained HTML page: no scripts, and nothing fetched."""

import re
from importlib.metadata import version

from jinja2 import Environment, PackageLoader

from forage_envs.files import Kind, PathLike, begins_with, replacing, require_writable
from irl.reporting.blocks import svg
from irl.reporting.contents import Contents, Results, gather
from irl.reporting.methods import methods
from irl.reporting.references import cited_in

_CITED_PACKAGES = ("forage-irl", "numpy", "scipy", "numba")
_TITLE = "What they value, and how far ahead they look"

# How every report begins. If this changes, earlier reports are no longer known.
_OPENING = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>"""
REPORT = Kind("a report from forage-irl", begins_with(r"\r?\n".join(map(re.escape, _OPENING.splitlines()))))


def report(results: Results, path: PathLike, *, title: str = _TITLE, workers: int | None = None) -> None:
    """Write a page with each fit's verdict, estimates, individuals and pictures, and the methods with their sources.

    A fit that holds its trials is also cross-validated, unless its validation is among the results. A pooled fit's
    individuals are fitted alone; a population's never are.

    Args:
        results: A fit of any model; or a list of fits, comparisons, ladders, rankings and checks; or a mapping whose
            values are those.
        path: The HTML file. One that exists is replaced only if it is an earlier report.
        title: The heading of the page.
        workers: The number of processes for the refits. By default, long work uses every core.
    """
    require_writable(path, REPORT)
    write_page(gather(results, workers), path, title)


def write_page(contents: Contents, path: PathLike, title: str = _TITLE) -> None:
    """Write the page, whole or not at all."""
    texts = methods(contents.fits)
    has_formulas = any(fit.variation and fit.variation.formulas for fit in contents.fits.values())
    packages = [*_CITED_PACKAGES, "formulaic"] if has_formulas else _CITED_PACKAGES
    templates = Environment(loader=PackageLoader("irl.reporting", "."), autoescape=True)
    page = templates.get_template("report.html").render(
        opening=_OPENING,
        title=title,
        sections=contents.sections,
        svg=svg,
        methods=texts,
        references=cited_in(texts),
        versions=", ".join(f"{package} {version(package)}" for package in packages),
    )
    with replacing(path, REPORT) as scratch:
        scratch.write_text(page, encoding="utf-8")
