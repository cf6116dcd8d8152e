"""Workbooks: what is merged, hidden, mistaken or far away."""

import datetime
import random
import re
import shutil
import time
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest

import irl
from irl.data.sheets.files.loading import load_sheet
from tests.irl.sheets.samples import CLEAN, contents, read, workbook, written

CASES = Path(__file__).parents[1] / "cases"
ROWS = [["ID", "Route"], ["a", 123456], ["b", 654321]]


def saved(rows, merges=(), hidden_rows=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address, value in cells.items():
        book.active[address] = value
    for merge in merges:
        book.active.merge_cells(merge)
    for number in hidden_rows:
        book.active.row_dimensions[number].hidden = True
    book.save("book.xlsx")
    return "book.xlsx"


def edited(name, part, edit):
    with ZipFile(name) as original, ZipFile("edited.zip", "w") as copy:
        for member in original.namelist():
            content = original.read(member)
            copy.writestr(member, edit(content.decode()) if member.endswith(part) else content)
    return "edited.zip"


def cells(source, needed=("ID", "Route")):
    sheet = load_sheet(source, needed)
    return dict(zip(sheet.rows.tolist(), sheet.cells[sheet.titles_of(needed)].to_numpy().tolist(), strict=True))


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_each_format_gives_the_same_cells(suffix):
    file = CASES / f"libreoffice.{suffix}"
    assert cells(file, ["ID", "Route", "When", "Score"]) == {
        2: ["a", "123456", "2024-03-01 06:00:00.5", "#DIV/0!"],
        3: ["a", "654321", "09:00:10.5", "2"],
        4: ["b", "13456", "26:03:04.5", ""],
    }
    hidden = ["Hidden rows were read like any others: row 4.", "Hidden columns were read like any others: 'Route'."]
    assert load_sheet(file, ["ID", "Route"]).remarks == [
        "Read sheet 'made up'.",
        *(hidden if suffix != "xls" else []),
        "Merged cells gave their value to the rows that they cover: row 3.",
    ]
    assert read(file, sheet="old").table["individual"].tolist() == ["z"]


def test_a_hidden_worksheet_is_named_in_the_refusal():
    with pytest.raises(irl.InputError, match=r"no column 'route'.* hidden sheet is read only if --sheet names it"):
        read(CASES / "hidden-sheet.xlsx", route="route", individual=None)


def test_merged_titles_and_headers():
    rows = [["Vervets"], ["ID", "Visits"], [None, "V1", "V2"], ["a", 1, 2]]
    assert cells(saved(rows, ["A1:C1", "A2:A3", "B2:C2"]), ["ID", "V*"]) == {4: ["a", "1", "2"]}
    rows = [["ID", "Route", "Weather"], [None, None, "Sun", "Wind"], ["a", 12, 1, 2]]
    assert cells(saved(rows, ["A1:A2", "B1:B2", "C1:D1"])) == {3: ["a", "12"]}
    with pytest.raises(irl.InputError, match=r"row 2: .*(unnamed|no name)"):
        read(saved([["ID", "Route"], ["a", 1, 2, 3]], ["B1:D1"]))


def test_a_merged_cell_invents_neither_a_stay_nor_a_trial():
    rows = [["ID", "V1", "V2", "V3"], ["a", 1, 2], ["b", 3, 4, 5]]
    book = saved(rows, ["C2:D2", "A3:A4", "B3:B4", "C3:C4", "D3:D4"], A5="c", B5=6)
    assert cells(book, ["ID", "V*"]) == {2: ["a", "1", "2", ""], 3: ["b", "3", "4", "5"], 5: ["c", "6", "", ""]}
    assert "Cells merged across columns count only in the first: row 2." in load_sheet(book, ["V*"]).remarks


def test_a_merged_cell_is_read_as_shown_whatever_it_covers():
    merge = '</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
    book = edited(saved(ROWS), "sheet1.xml", lambda xml: xml.replace("</sheetData>", merge))
    assert cells(book) == {2: ["a", "123456"], 3: ["a", "654321"]}


@pytest.mark.parametrize(("cell", "cause"), [("#REF!", "'#REF!' is a spreadsheet's error"), ("=A1", "no stored value")])
@pytest.mark.parametrize("column", "ABC")
def test_a_lost_value_is_refused_only_where_it_matters(cell, cause, column):
    rows = [["ID", "Route", "Site", "Use", "Notes"], ["a", 123456, "x", "y", cell], ["b", 654321, "x", "n"]]
    book = saved(rows, **{f"{column}3": cell})
    with pytest.raises(irl.InputError, match=rf"^book.xlsx, row 3: in column '\w+', [^\n]*{cause}") as refusal:
        read(book, where={"Site": "x"})
    assert "--ignore" not in str(refusal.value)
    assert read(book, where={"Site": "x", "Use": "y"}).table["individual"].tolist() == ["a"]


def test_numbers_and_times_keep_their_precision():
    book = openpyxl.Workbook()
    for value in ["Value", 2024030109150011, 12345612345612345, datetime.date(2024, 3, 1), 1.125, 10.5 / 86400]:
        book.active.append([value])
    book.active["A5"].number_format = "hh:mm:ss"  # which shows 03:00:00
    book.active["A6"].number_format = "mm:ss.0"
    book.save("book.xlsx")
    texts = [text for (text,) in cells("book.xlsx", ["Value"]).values()]
    assert texts == ["2024030109150011", "1.234561234561234E+16", "2024-03-01", "27:00:00", "00:00:10.5"]


def test_a_file_is_known_by_its_contents():
    expected = contents(read(saved(ROWS)))
    for name in ("book.csv", "book.xls", "book"):
        assert contents(read(shutil.copy("book.xlsx", name))) == expected
    assert contents(read(written(CLEAN.replace(",", "\t"), "export.xls"))) == contents(read(written(CLEAN)))
    with pytest.raises(irl.InputError, match="cannot be opened as a workbook"):
        read(written(Path("book.xlsx").read_bytes()[:2000], "cut.xlsx"))


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: xml.replace('"', "'"),
    ],
    ids=["prefixes", "no addresses", "single quotes"],
)
def test_other_programs_xml(edit):
    book = edited(saved(ROWS, hidden_rows=[3], B2="=A1"), "sheet1.xml", edit)
    assert cells(book) == {2: ["a", "#UNCALCULATED!"], 3: ["b", "654321"]}
    assert "Hidden rows were read like any others: row 3." in load_sheet(book, ["ID"]).remarks


@pytest.mark.parametrize("address", ["B1048576", "XFD2", "Z1048576"])
def test_a_stray_space_costs_nothing(address):
    plain = read(saved(ROWS))
    book = openpyxl.load_workbook(saved(ROWS, **{address: " "}))
    book.create_sheet("other")[address] = " "
    book.save("book.xlsx")
    start = time.process_time()
    trials = read("book.xlsx")
    assert time.process_time() - start < 0.5
    assert contents(trials) == contents(plain) and trials.notes == plain.notes


def test_an_ods_that_would_exhaust_memory_is_refused():
    far_cell = (
        '<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row><table:table-row>'
        '<table:table-cell table:number-columns-repeated="99"/>'
        '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell></table:table-row>'
    )
    book = edited(
        CASES / "libreoffice.ods",
        "content.xml",
        lambda xml: xml.replace("</table:table>", far_cell + "</table:table>", 1),
    )
    with pytest.raises(irl.InputError, match=r"as far as row .* column CV"):
        read(book)


@pytest.mark.parametrize("seed", range(12))
def test_scattered_cells_keep_their_addresses(seed):
    rng = random.Random(seed)
    name, route, unnamed = rng.sample(["A", "C", "E", "AB", "ZZ", "BAA"], 3)
    top, *numbers = sorted(rng.sample(range(1, rng.choice([12, 5000])), 6))
    expected = {number: [rng.choice("ab"), str(rng.randrange(12, 66))] for number in numbers}
    values = {f"{name}{top}": "ID", f"{route}{top}": "Route", f"{unnamed}{numbers[2]}": "late"}
    for number, row in expected.items():
        values |= {f"{name}{number}": row[0], f"{route}{number}": int(row[1])}
    expected[numbers[1]][0] = expected[numbers[0]][0]
    book = saved([], [f"{name}{numbers[0]}:{name}{numbers[1]}"], hidden_rows=[numbers[3]], **values)

    assert cells(book) == expected
    sheet = load_sheet(book, ["ID", "Route"])
    assert sheet.remarks[1:] == [
        f"Hidden rows were read like any others: row {numbers[3]}.",
        f"Merged cells gave their value to the rows that they cover: row {numbers[1]}.",
        f"Columns with no name were not read: {unnamed}, with text in row {numbers[2]}.",
    ]
    accounted = sorted([*numbers, *(number for rows in sheet.ledger.rows().values() for number in rows)])
    assert accounted == list(range(1, numbers[-1] + 1))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("irl.data.sheets.files.formats.workbooks._MOST_UNPACKED", 1000)
    with pytest.raises(irl.InputError, match="unpacks to"):
        irl.read_trials(workbook(trials=[["route"], [123]]), array="z", route="route")
