"""A verdict and a table, shown as plain text or as HTML from the same fields."""

import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from jinja2 import Template

_LINE_WIDTH = 100  # of sentences. Tables are never wrapped
_TABLE_INDENT = "  "
_ROUNDS_TO_ONE = 0.9994  # a fraction above this gets a fourth decimal, since three could show it as 1.000
_WHOLE_FROM = 1000  # from here, four significant digits leave no decimals
_SCIENTIFIC_FROM = 1e9  # from here, a whole number is too long to take in
_SMALLEST_P = 0.001  # the least that three decimals can show

# Control characters, other than tab and newline, and the marks that change the direction of text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_HTML = (
    # The classes keep notebooks from reading a user's dollar signs as mathematics.
    '<div class="tex2jax_ignore mathjax_ignore">'
    "{% if title %}<h3>{{ title }}</h3>{% endif %}"
    "{% for sentence in sentences if sentence %}<p>{{ sentence }}</p>{% endfor %}"
    "{% if header %}<table>"
    "<tr>{% for cell in header %}<th>{{ cell }}</th>{% endfor %}</tr>"
    "{% for row in rows %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>{% endfor %}"
    "</table>{% endif %}"
    "{% if footer %}<small>{{ footer }}</small>{% endif %}"
    "</div>"
)


class Display(NamedTuple):
    """What a result says. Every field may hold users' text, which is never taken for markup or terminal commands.

    Attributes:
        sentences: The verdict. Each item starts a new line.
        header: The names of the table's columns. Without them there is no table.
        rows: The table's cells, already written as text.
        footer: Small print below the table.
        title: A heading above the verdict.

    Example:
        >>> print(Display(["Food matters."], ("parameter", "estimate"), [("food", "4.000")]).text())
        Food matters.
        <BLANKLINE>
          parameter  estimate
          food       4.000
    """

    sentences: Sequence[str]
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    footer: str = ""
    title: str = ""

    def text(self) -> str:
        """Write it for a terminal.

        Returns:
            The verdict, the table and the footer, with a blank line between those that are present.
        """
        title = f"== {self.title} ==" if self.title else ""
        verdict = "\n".join(_wrapped(sentence) for sentence in (title, *self.sentences) if sentence)
        table = _text_table([self.header, *self.rows]) if self.header else ""
        return "\n\n".join(part for part in (verdict, table, _wrapped(self.footer)) if part)

    def html(self) -> str:
        """Write it for a notebook or a report.

        Returns:
            One `div` element.
        """
        return _html_template().render(self._asdict())


class Shown:
    """A result that prints, and appears in a notebook, as its display."""

    def display(self) -> Display:
        """Say what was found.

        Returns:
            The verdict and the table, which can be written as text or as HTML.
        """
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.display().text()

    def _repr_html_(self) -> str:
        return self.display().html()


class Result(Shown, ABC):
    """A result that commands save beside the fits.

    Attributes:
        json_key: The key under which results of this kind are saved.
    """

    json_key: ClassVar[str]

    @abstractmethod
    def record(self) -> dict[str, object]:
        """Gather what is saved of this result.

        Returns:
            Its fields by name, as they appear in the JSON.
        """


def printable(text: str) -> str:
    """Users' text with terminal control characters spelt out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float, fraction: bool = False) -> str:
    """A number to four significant digits or, if it is a `fraction` such as a discount, to three decimals."""
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if fraction:
        return f"{value:.4f}" if _ROUNDS_TO_ONE < value < 1 else f"{value:.3f}"
    if _WHOLE_FROM <= abs(value) < _SCIENTIFIC_FROM:
        return f"{value:,.0f}"
    return f"{value:#.4g}"


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 trial" or "1,200 trials"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def titled(group: str | None, title: str) -> str:
    """A title, after the name of its group if it has one."""
    return f"{group}: {title}" if group else title


def chance(p: float) -> str:
    """A p-value as a paper reports it."""
    return f"p < {_SMALLEST_P}" if p < _SMALLEST_P else f"p = {p:.3f}"


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _text_table(rows: Sequence[Sequence[str]]) -> str:
    """Left-aligned columns. The header comes as the first row, since tabulate would pad one given separately."""
    from tabulate import tabulate

    cells = [[_on_one_line(cell) for cell in row] for row in rows]
    table = tabulate(cells, tablefmt="plain", disable_numparse=True)
    return "\n".join(_TABLE_INDENT + line for line in table.split("\n"))


def _on_one_line(cell: str) -> str:
    return " ".join(printable(cell).split())


@cache
def _html_template() -> "Template":
    from jinja2 import Template

    template: Template = Template(_HTML, autoescape=True)
    return template
