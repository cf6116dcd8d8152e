"""Formulas such as `discount ~ sex + log(trial)`, which formulaic turns into columns of numbers."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from irl.data.dataset import Dataset
from irl.data.sheets.table.cells import is_missing, key_of, text_of
from irl.data.sheets.table.ledger import ranges
from irl.data.sheets.table.numbers import decimal_mark, number_in

if TYPE_CHECKING:
    import pandas as pd
    from formulaic import ModelSpec

_INTERCEPT = "Intercept"  # formulaic's name for it
# A name in backticks, or a bare one that is neither called, nor an argument's name, nor within quotation marks.
_NAME = re.compile(r"""`(?P<quoted>[^`]+)`|"[^"]*"|'[^']*'|(?<![\w.])(?P<bare>[^\W\d][\w.]*+)(?!\s*(\(|=[^=]))""")
_CONSTANTS = ("True", "False", "None", "and", "or", "not", "in", "contr.treatment", "contr.sum", "contr.poly")
_QUANTITY = re.compile(r"[+-]?\d[\d.,:/ T-]*")
_MOST_TERMS = 30  # of one formula; more is nearly always a column of names or dates that was taken for a factor
_MOST_RUNS_NAMED = 8  # of rows, in one message


class Formula(NamedTuple):
    """The parameters that vary, and what they depend on."""

    names: tuple[str, ...]
    right_side: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Split a formula at its tilde."""
        left, tilde, right = str(text).partition("~")
        names = tuple(name.strip() for name in left.split("+"))
        if not tilde or not all(names) or not right.strip():
            raise InputError(f'A formula is written like "discount ~ sex + log(trial)", not {text!r}.')
        if "|" in right:
            raise InputError(f"Leave the term with | out of {text!r}. A population gives each individual its own.")
        return cls(names, right.strip())

    def __str__(self) -> str:
        return f"{' + '.join(self.names)} ~ {self.right_side}"


@dataclass(frozen=True, eq=False)
class Covariates:
    """A formula that has learnt its factors' levels and its transforms from some trials.

    Attributes:
        formula: What the user wrote.
        terms: The name of each column of numbers, without the intercept.
        spec: What formulaic learnt.
    """

    formula: Formula
    terms: tuple[str, ...]
    spec: "ModelSpec"

    @classmethod
    def learn(cls, formula: Formula, data: Dataset) -> Self:
        """Apply a formula to trials, and refuse one whose effects they could not tell apart."""
        matrix = _model_matrix(formula, formula.right_side, data)
        terms = tuple(name for name in matrix.columns if name != _INTERCEPT)
        if _INTERCEPT not in matrix.columns:
            raise InputError(f'"{formula}" must keep its intercept, which is the median individual.')
        if not terms:
            raise InputError(f'"{formula}" has nothing that differs between these trials.')
        if len(terms) > _MOST_TERMS:
            raise InputError(f'"{formula}" has {len(terms):,} terms, such as {terms[0]}. The limit is {_MOST_TERMS}.')
        covariates = cls(formula, terms, matrix.model_spec)
        covariates._require_distinct(covariates.values(data))
        return covariates

    def values(self, data: Dataset) -> Array:
        """Give each trial's value of each term."""
        values = np.asarray(_model_matrix(self.formula, self.spec, data)[list(self.terms)], dtype=float)
        for term, column in zip(self.terms, values.T, strict=True):
            if not np.isfinite(column).all():
                place = _place(data, ~np.isfinite(column))
                raise InputError(f'In "{self.formula}", {term} is not a finite number for {place}.')
        return values

    def _require_distinct(self, values: Array) -> None:
        spread = values.std(axis=0)
        for number, term in enumerate(self.terms):
            if not np.ptp(values[:, number]):
                raise InputError(f'In "{self.formula}", {term} is the same in every trial, so it can have no effect.')
            so_far = (values - values.mean(axis=0))[:, : number + 1] / spread[: number + 1]
            if np.linalg.matrix_rank(so_far) <= number:
                raise InputError(f'In "{self.formula}", {term} follows from the terms before it. Drop one of them.')


def _model_matrix(formula: Formula, spec: "str | ModelSpec", data: Dataset) -> "pd.DataFrame":
    import formulaic
    from formulaic.errors import DataMismatchWarning, FormulaicError
    from formulaic.transforms import C

    columns = _columns(formula, data)
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            # Held-out trials may have a level that the others lack. They are predicted as the baseline.
            warnings.simplefilter("ignore", DataMismatchWarning)
            warnings.filterwarnings("ignore", "Constructing a Categorical")
            return formulaic.model_matrix(spec, columns, na_action="ignore", context={"sqrt": np.sqrt, "factor": C})
    except (FormulaicError, SyntaxError) as error:
        raise InputError(f'"{formula}" cannot be applied. {str(error).splitlines()[0]}') from None


def _columns(formula: Formula, data: Dataset) -> "pd.DataFrame":
    """Fetch the columns that a formula names, in any letter case."""
    import pandas as pd

    table = data.table.drop(columns="steps")  # a route's length is an outcome of its choices
    spellings = {key_of(name): name for name in table.columns}
    columns = {}
    for found in _NAME.finditer(formula.right_side):
        name = found["quoted"] or found["bare"]
        if name is None or name in _CONSTANTS:
            continue
        spelling = name if name in table else spellings.get(key_of(name))
        if spelling is None:
            raise InputError(
                f'"{formula}" needs the column {name!r}, with one value in each trial. The trials have '
                f"{listed(table.columns)}. Put a name with spaces in `backticks`."
            )
        is_factor = formula.right_side[: found.start()].endswith(("C(", "factor("))
        columns[name] = _as_covariate(table[spelling], data, is_factor=is_factor)
    return pd.DataFrame(columns, index=table.index)


def _as_covariate(column: "pd.Series", data: Dataset, *, is_factor: bool) -> "pd.Series":
    """Read a column as numbers if every cell is one, and as a factor if none is or the formula says so."""
    import pandas as pd

    codes, distinct = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    texts = [text_of(cell) for cell in distinct]
    is_absent = np.array([is_missing(text) for text in texts] + [True])[codes]  # an empty cell has the code −1
    if is_absent.any():
        place = _place(data, is_absent)
        raise InputError(f"Column {column.name!r} has no value for {place}. Fill it in, or leave such trials out.")
    if pd.api.types.is_numeric_dtype(column):
        return column
    mark = decimal_mark(texts)
    numbers = np.array([_number_or_nan(text, mark) for text in texts])
    is_text = np.isnan(numbers)
    if not is_text.any():
        are_whole = (numbers == numbers.round()).all()
        return pd.Series(numbers[codes], index=column.index, dtype=int if is_factor and are_whole else float)
    if not is_factor:
        _require_words(str(column.name), texts, is_text, _place(data, is_text[codes]))
    first_spellings: dict[str, str] = {}
    cells = np.array([first_spellings.setdefault(key_of(text), text) for text in texts], dtype=object)[codes]
    levels = list(first_spellings.values())
    has_own_order = isinstance(column.dtype, pd.CategoricalDtype)
    return pd.Series(pd.Categorical(cells, levels if has_own_order else sorted(levels)), index=column.index)


def _require_words(name: str, texts: Sequence[str], is_text: Array, place: str) -> None:
    """Refuse to take for a factor, unasked, what may have been meant as a quantity."""
    if not is_text.all():
        raise InputError(
            f"Column {name!r} holds numbers, but also {texts[int(is_text.argmax())]!r} for {place}. "
            "Make its cells all numbers, or all words."
        )
    if all(map(_QUANTITY.fullmatch, texts)):
        raise InputError(
            f"Column {name!r} holds dates, times or formatted numbers, such as {texts[0]!r}. For a trend, add a column "
            f"of plain numbers, such as days. For a factor, write C({name})."
        )


def _number_or_nan(text: str, mark: str) -> float:
    try:
        return number_in(text, mark)
    except InputError:
        return np.nan


def _place(data: Dataset, is_bad: Array) -> str:
    """Name some trials by their rows in the sheet, or else by their numbers."""
    noun, numbers = "trial", np.flatnonzero(is_bad)
    if data.origin is not None:
        noun, numbers = "row", np.sort(data.table["row"].to_numpy()[is_bad])
    return f"{noun}{'s' if len(numbers) > 1 else ''} {ranges(numbers, _MOST_RUNS_NAMED)}"
