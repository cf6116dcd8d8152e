"""Made-up studies, written out as people might keep them: in any layout, with harmless quirks and with damage."""

import csv
import datetime
import io
from dataclasses import dataclass, field
from pathlib import Path

import openpyxl
import pandas as pd

PLATFORM_NAMES = [
    ["1", "2", "3", "4", "5", "6"],
    [str(number) for number in range(1, 13)],
    ["A", "B", "C", "D", "E"],
    ["big oak", "Fig", "F2", "étang"],
]
ANIMALS = ["Zoé", "NA", "007", "7", "Bruno", "O'Neil", "Œil", "R-G", "Ada, junior"]
ORDERS = {
    "number": lambda moment, step: step + 1,
    "seconds": lambda moment, step: 3 + 7 * step,
    "clock": lambda moment, step: f"{moment:%H:%M:%S}",
    "twelve-hour clock": lambda moment, step: f"{moment:%I:%M:%S %p}",
    "date and time": lambda moment, step: moment,
    "day first": lambda moment, step: f"{moment:%d/%m/%Y %H:%M:%S}",
}


@dataclass
class Study:
    """What happened: for each trial its day, its animal, its number within that day, and its route."""

    names: list
    trials: list

    @classmethod
    def random(cls, rng):
        names = rng.choice(PLATFORM_NAMES)
        animals = rng.sample(ANIMALS, rng.randint(1, 3))
        trials = [
            (day, animal, number, rng.choices(names[:-1], k=rng.randint(3, 7)))  # the last one's food is never taken
            for day in (1, 2)
            for animal in animals
            for number in range(1, rng.randint(2, 3) + 1)
        ]
        return cls(names, trials)

    @property
    def array(self):
        return {name: (place, place % 3, place < 2 or name == self.names[-1]) for place, name in enumerate(self.names)}

    @property
    def truth(self):
        return sorted((animal, *route) for _, animal, _, route in self.trials)


@dataclass
class Table:
    """A study as cells, with the options that read it."""

    layout: str
    titles: list
    rows: list  # each is a dict by title
    options: dict
    order: str | None = None
    merged: list = field(default_factory=list)  # titles whose equal cells a workbook merges
    raw: dict = field(default_factory=dict)  # stand-ins for text that goes into a CSV file unquoted

    @property
    def visit_titles(self):
        return [title for title in self.titles if title.startswith(("Route", "Visit"))]


def in_one_cell(study, rng):
    gaps = ["-", ", ", " > ", "→", ";"] + [""] * 3 * all(len(name) == 1 for name in study.names)
    gap = rng.choice(gaps)
    rows = [{"Day": day, "Animal": animal, "Route": gap.join(route)} for day, animal, _, route in study.trials]
    return Table("cell", ["Day", "Animal", "Route"], rows, {"route": "Route"})


def one_visit_a_column(study, rng):
    titles = [f"Visit{number}" for number in range(1, 1 + max(len(route) for *_, route in study.trials))]
    rows = [
        {"Day": day, "Animal": animal} | dict(zip(titles, route, strict=False))
        for day, animal, _, route in study.trials
    ]
    return Table("wide", ["Day", "Animal", *titles], rows, {"route": "Visit*"})


def one_visit_a_row(study, rng):
    order = rng.choice([None, *ORDERS])
    rows = []
    for place, (day, animal, number, route) in enumerate(study.trials):
        start = datetime.datetime(2024, 3, day, 8) + datetime.timedelta(minutes=17 * place + rng.randint(0, 5))
        for step, platform in enumerate(route):
            when = ORDERS[order or "number"](start + datetime.timedelta(seconds=41 * step), step)
            rows.append({"Day": day, "Animal": animal, "Trial": number, "When": when, "Route": platform})
    options = {"route": "Route", "trial": ["Day", "Trial"], "order": order and "When"}
    return Table("long", ["Day", "Animal", "Trial", "When", "Route"], rows, options, order)


LAYOUTS = [in_one_cell, one_visit_a_column, one_visit_a_row, one_visit_a_row]


# Quirks, which change nothing.


def notes(table, rng):
    table.titles.insert(rng.choice([0, len(table.titles)]), "Notes")
    for row in table.rows:
        row["Notes"] = rng.choice(["", "", "rain", 'said "hm"', "slow; then, fast", "two\nlines"])


def stray_spaces_and_case(table, rng):
    for row in table.rows:
        for title in set(table.visit_titles) & set(row):
            row[title] = rng.choice([str.upper, str.lower, " {} ".format, "{}\xa0".format])(row[title])


def recoded_platform(table, rng):
    row = rng.choice(table.rows)
    title = table.visit_titles[0]
    if table.layout != "cell" and row[title].strip() != "?":  # to recode that as itself would cut the route short
        table.options["recode"] = {f"{row[title].strip()}*": row[title]}
        row[title] = f"{row[title].strip()}*"


def shuffled_rows(table, rng):
    if table.layout != "long" or table.order:
        table.rows = rng.choice([table.rows[::-1], rng.sample(table.rows, len(table.rows))])


def merged_cells(table, rng):
    table.merged = ["Day", "Animal"]


QUIRKS = [notes, stray_spaces_and_case, recoded_platform, shuffled_rows, merged_cells]


# Damage, which leaves a trace that a careful reader could find. Each returns False where it does not apply.


def _middle_row(table, rng):
    """Choose a row that is neither the first nor the last of its trial."""
    trials = [(row["Day"], row["Animal"], row["Trial"]) for row in table.rows]
    return rng.choice([place for place in range(1, len(trials) - 1) if trials[place - 1] == trials[place + 1]])


def spoilt_visit(table, rng):
    title = rng.choice(table.visit_titles[:3])
    rng.choice(table.rows)[title] = rng.choice(["#REF!", "#N/A", "?", "99", "1.23457E+11", datetime.date(2005, 2, 1)])


def lost_name(table, rng):
    rng.choice(table.rows)["Animal"] = rng.choice(["", "#REF!", "2.02403E+15"])


def ditto_marks(table, rng):
    table.titles.append("Weather")
    first = rng.randrange(len(table.rows) - 2)
    for place, row in enumerate(table.rows):
        row["Weather"] = "DITTO" if place in (first, first + rng.choice([1, 2])) else "dry"
    table.raw["DITTO"] = '"'


def missing_visit(table, rng):
    if table.layout == "wide":
        del rng.choice(table.rows)["Visit2"]
    elif table.order == "number":
        del table.rows[_middle_row(table, rng)]
    else:
        return False


def repeated_row(table, rng):
    if not table.order:
        return False
    place = rng.randrange(len(table.rows))
    table.rows.insert(place, dict(table.rows[place]))


def mistyped_name(table, rng):
    if table.layout != "long":
        return False
    row = table.rows[_middle_row(table, rng)]
    row.update(rng.choice([{"Animal": row["Animal"] + rng.choice(".s")}, {"Trial": row["Trial"] * 11}]))


def forgotten_day(table, rng):
    if table.layout != "long":
        return False
    table.options["trial"] = "Trial"


def count_among_the_visits(table, rng):
    if table.layout != "wide":
        return False
    table.titles.insert(rng.choice([2, len(table.titles)]), "Visits")
    for row in table.rows:
        row["Visits"] = "3"


def lost_title(table, rng):
    if table.layout != "wide":
        return False
    table.raw[table.visit_titles[-1]] = ""


DAMAGE = [
    spoilt_visit,
    lost_name,
    ditto_marks,
    missing_visit,
    repeated_row,
    mistyped_name,
    forgotten_day,
    count_among_the_visits,
    lost_title,
]


# Ways to save a table.


def _grid(table, rng):
    """Give the rows of cells, with any title, blank rows and repeated header."""
    body = [[row.get(title, "") for title in table.titles] for row in table.rows]
    for extra in ([], table.titles):
        if rng.random() < 0.2 and not table.merged:
            body.insert(rng.randrange(len(body)), extra)
    return [*rng.choice([[], [], [["Simulated trials"], []]]), table.titles, *body]


def as_text(table, rng):
    text = io.StringIO()
    delimiter, line_end = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(_grid(table, rng))
    content = text.getvalue()
    for stand_in, raw in table.raw.items():
        content = content.replace(stand_in, raw)
    encodings = ["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * ("→" not in content)
    Path("study.csv").write_bytes(content.encode(rng.choice(encodings)))
    return "study.csv"


def _as_typed(cell, table):
    """Give what a spreadsheet makes of a typed cell."""
    cell = table.raw.get(cell, cell)
    is_number = isinstance(cell, str) and cell.isdecimal() and not cell.startswith("0")
    return int(cell) if is_number else cell or None


def as_workbook(table, rng):
    book = openpyxl.Workbook()
    sheet = book.active
    grid = _grid(table, rng)
    for cells in grid:
        sheet.append([_as_typed(cell, table) for cell in cells])
    for column in (table.titles.index(title) + 1 for title in table.merged):
        top = len(grid) - len(table.rows) + 1
        for row in range(top + 1, len(grid) + 2):
            if sheet.cell(row, column).value != sheet.cell(top, column).value or row > len(grid):
                if row > top + 1:
                    sheet.merge_cells(start_row=top, end_row=row - 1, start_column=column, end_column=column)
                top = row
    sheet.row_dimensions[len(grid)].hidden = rng.random() < 0.3
    book.save("study.xlsx")
    return "study.xlsx"


def as_frame(table, rng):
    frame = pd.DataFrame(table.rows, columns=table.titles)
    return frame.rename(columns=table.raw)


FORMATS = [as_text, as_text, as_workbook, as_frame]
