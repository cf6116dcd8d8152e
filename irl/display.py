"""A verdict and a table, shown as plain text or as HTML from the same fields."""

import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import ClassVar, NamedTuple

_WIDTH = 100
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Display(NamedTuple):
    sentences: Sequence[str]
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    footer: str = ""
    title: str = ""

    def text(self) -> str:
        table = [[" ".join(printable(cell).split()) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table if row]
        title = f"== {self.title} ==" if self.title else ""
        verdict = "\n".join(_wrapped(sentence) for sentence in (title, *self.sentences) if sentence)
        return "\n\n".join(part for part in (verdict, "\n".join(lines), _wrapped(self.footer)) if part)

    def html(self) -> str:
        def tag(name: str, text: str) -> str:
            return f"<{name}>{escape(text)}</{name}>" if text or name in ("td", "th") else ""

        rows = ["".join(tag("th", cell) for cell in self.header)]
        rows += ["".join(tag("td", cell) for cell in row) for row in self.rows]
        table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>" if self.header else ""
        verdict = "".join(tag("p", sentence) for sentence in self.sentences)
        # The classes keep notebooks from reading a user's dollar signs as mathematics.
        body = f"{tag('h3', self.title)}{verdict}{table}{tag('small', self.footer)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Shown:
    """A result that prints, and appears in a notebook, as its display."""

    def display(self) -> Display:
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
        """What is saved of this result."""


def printable(text: str) -> str:
    """Users' text with terminal control characters spelt out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float, fraction: bool = False) -> str:
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if fraction:
        return f"{value:.4f}" if 0.9994 < value < 1 else f"{value:.3f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.4g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def titled(group: str | None, title: str) -> str:
    return f"{group}: {title}" if group else title


def chance(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
