"""Reading a workbook with one stray space far from its table."""

import tempfile
from pathlib import Path

import openpyxl

import irl
from scripts.benchmark.measure import Row, isolated, seconds

_TRIALS = 1000
_STRAYS = {"in its last row": "J1048576", "in its far corner": "XFD1048576"}


def rows():
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder, "made-up.xlsx")
        clean_time, clean_peak = isolated(_read, _written(book, stray=None))
        for where, address in _STRAYS.items():
            taken, peak = isolated(_read, _written(book, stray=address))
            work = f"Reading a workbook of {_TRIALS:,} trials with a stray space {where}"
            yield Row(work, taken, "without it", clean_time, within=2)
            yield Row("The same, peak memory", peak, "without it", clean_peak, within=1.1, gigabytes=True)


def _written(path, stray):
    book = openpyxl.Workbook()
    book.active.append(["individual", "route"])
    for trial in range(_TRIALS):
        book.active.append([f"animal {trial % 10}", 123456])
    if stray:
        book.active[stray] = " "
    book.save(path)
    return path


def _read(path):
    return seconds(lambda: irl.read_trials(path, array="z", route="route", individual="individual"))
