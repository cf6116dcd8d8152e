"""A small made-up sheet, and ways to write and read others."""

from pathlib import Path

import openpyxl

import irl

ROUTES = ["123456", "654321", "13456", "2565431", "1234565", "543216", "134562"]
NAMES = ["Zoé", "NA", "007", "Zoé", "7", "NA", "Zoé"]
CLEAN = "ID,Route\n" + "".join(f"{name},{route}\n" for name, route in zip(NAMES, ROUTES, strict=True))
LONG = {"trial": "Trial", "order": "When"}


def written(content, name="sheet.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def read(source, **options):
    return irl.read_trials(source, **{"array": "z", "route": "Route", "individual": "ID"} | options)


def contents(trials):
    return sorted(
        (name, *map(int, states))
        for _, data in trials
        for name, states in zip(data.individuals, data.states, strict=True)
    )


def routes(trials, gap=""):
    """Name the platforms that each trial stood on, in the dataset's order."""
    return [
        gap.join(task.layout.array.names[place] for place in [task.layout.places[start, 0], *actions])
        for task, own in trials
        for start, actions in zip(own.starts, own.actions, strict=True)
    ]
