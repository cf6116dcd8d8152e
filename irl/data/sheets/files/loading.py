"""Loading a `Sheet`: its header is found, and each row below is kept, set aside or refused."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from forage_envs.errors import InputError
from irl.data.sheets.files.account import account
from irl.data.sheets.files.body import Body, read_body
from irl.data.sheets.files.formats.text import UnclosedQuote
from irl.data.sheets.files.header import Header, find_header
from irl.data.sheets.files.sources import Source, contents_of
from irl.data.sheets.files.strays import STRAY_QUOTE, refuse_strays
from irl.data.sheets.table.columns import distinct_names, for_users
from irl.data.sheets.table.ledger import BLANK, HEADER, Ledger
from irl.data.sheets.table.problems import Problems
from irl.data.sheets.table.sheet import Sheet, overflow_of


def load_sheet(
    source: Source, needed: Sequence[str], *, optional: Sequence[str] = (), worksheet: str | None = None
) -> Sheet:
    """Load the table whose header has every needed column. A name may be a pattern, such as `Visit*`."""
    import pandas as pd

    contents = contents_of(source, worksheet)
    file = contents.name
    header = find_header(contents, needed)
    places = {name: header.places(name) for name in (*needed, *optional)}
    asked = sorted(set().union(*places.values()))
    keys = _keys_by_place(file, header, asked)
    body, problems = _checked_body(file, header, asked)

    columns = {place: body.column(place) for place in keys}
    names = distinct_names([header.titles[place] for place in header.named_places])
    whole = {
        name: for_users(columns[place] if place in columns else body.column(place))
        for name, place in zip(names, header.named_places, strict=True)
    }
    return Sheet(
        name=file,
        cells=pd.DataFrame({key: columns[place] for place, key in keys.items()}),
        titles={name: [header.titles[place] for place in matches] for name, matches in places.items() if matches},
        whole=pd.DataFrame(whole),
        ledger=_ledger(header, body),
        problems=problems,
        remarks=account(header, body, asked),
        delimiter=header.reading.delimiter,
    )


def _keys_by_place(file: str, header: Header, asked: Sequence[int]) -> dict[int, str]:
    """Name the columns that were asked for, and then any unnamed column that one of them may have spilt into."""
    times_used = Counter(title.casefold() for title in header.titles)
    keys = {place: header.titles[place] for place in asked}
    for title in keys.values():
        if times_used[title.casefold()] > 1:
            raise InputError(f"{file} has more than one column named {title!r} in row {header.row}. Rename one.")
    unnamed = {place for place, title in enumerate(header.titles) if not title}
    return keys | {place + 1: overflow_of(title) for place, title in keys.items() if place + 1 in unnamed}


def _checked_body(file: str, header: Header, asked: Sequence[int]) -> tuple[Body, Problems]:
    """Give the rows that hold data, and note those whose cells cannot be told apart."""
    try:
        body = read_body(header, asked)
    except UnclosedQuote as quote:
        raise InputError(
            f"{file}, row {quote.row}: a quotation mark is not closed, or a cell is far too long, so the rest cannot "
            f"be read. {STRAY_QUOTE}"
        ) from None
    problems = Problems()
    advice = "Put quotes round a cell that holds the delimiter, or give its column a name."
    problems.add("there are more cells than the header has.", body.oddities.long, advice)
    if not len(body.numbers):
        problems.raise_any(file)
        raise InputError(f"{file} has a header in row {header.row} but no rows below it.")
    refuse_strays(file, header, body, asked)
    return body, problems


def _ledger(header: Header, body: Body) -> Ledger:
    """Account for every row that holds no data."""
    below_header = np.arange(header.row + 1, body.last_row + 1)
    not_blank = np.concatenate([body.numbers, body.repeated_headers, np.array(body.oddities.long, int)])
    ledger = Ledger()
    ledger.add(HEADER, np.arange(1, header.row + 1))
    ledger.add(HEADER, body.repeated_headers)
    ledger.add(BLANK, below_header[~np.isin(below_header, not_blank)])
    return ledger
