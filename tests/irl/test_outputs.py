"""No output replaces a file that is not an earlier output of its kind. All trials are simulated."""

import io
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import typer.core
from matplotlib.figure import Figure
from PIL import Image

import irl
from forage_envs import InputError, animate, files, save_model
from forage_envs.files import Kind, begins_with, replacing, require_writable
from forage_envs.worlds.platforms import Z_ARRAY
from irl.reporting.csv_files import table_kind
from irl.reporting.page import REPORT
from irl.reporting.picture_files import PICTURES
from irl.results.rows import EstimateRow
from irl.results.saving import SAVED_RESULT
from irl.simulation.sheet_files import SIMULATED_SHEET, write_simulated
from irl.simulation.sheets import simulate_sheet
from scripts.figures import ROOT
from tests.oracles import model_of

RELEASED = ROOT / "tests/released/format-1"
GRID = model_of("GridWorld", size=3)
TRUTH = {"food": 4, "distance": 0.6, "discount": 0.5}
GUESSES = [f"--param={key}={value}" for key, value in TRUTH.items()]
FIT = "fit", "sheet.csv", "--array=z", "--route=route", "--plain", "--fix=discount=0.5"
NOTE = Kind("a note", begins_with("note"))


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sheet.csv").write_text("route\n1-2-3-4-5-6\n2-1-3-5-4-6\n6-5-4-3-1-2\n3-4-3-2-1-5-6\n4-6-5-3-2-1\n")


def everything():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def write_note(path, text="note 2"):
    with replacing(path, NOTE) as scratch:
        scratch.write_text(text)


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def saved_by(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def drawn(file_format, **options):
    return saved_by(lambda file: Figure((1, 1)).savefig(file, format=file_format, **options))


@pytest.fixture(scope="module")
def writers():
    fit = irl.Fit.load(RELEASED / "grid-horizon.json")
    return {
        "fit": fit.save,
        "report": lambda path: irl.report(fit, path),
        "model": lambda path: save_model(GRID, path),
        "animation": lambda path: animate(GRID, [1], [0, 1], path),
        "sheet": lambda path: simulate_sheet(path, Z_ARRAY, TRUTH, 5, seed=0),
    }


@pytest.fixture(scope="module")
def others_files():
    return [
        b"trial,route,data\r\n1,1-2-3,not simulated\r\n",
        b"trial,route,data\r\n1,1-2-3,simulated\r\n",
        b"def mine(move): ...\n",
        b'{"format": 1, "fits": [{"slope": 2}]}',
        b'{"format": 1, "fits": [], "notes": "mine"}',
        b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>forage-irl</title>',
        b"\n",
        saved_by(lambda file: pd.DataFrame({"route": [12]}).to_excel(file, engine="openpyxl")),
        saved_by(lambda file: np.savez(file, format=1, weights=[1.0])),
        saved_by(lambda file: np.savez(file, format=1, weights=[1.0]))[:-30],
        saved_by(lambda file: Image.new("P", (2, 2)).save(file, "GIF", comment="made with forage-irl")),
        *map(drawn, PICTURES),
    ]


@pytest.mark.parametrize("name", ["fit", "report", "model", "animation", "sheet"])
def test_a_writer_replaces_only_an_empty_file_or_its_own_kind(name, writers, others_files):
    path = Path("out.csv")  # the suffix has no say
    other_outputs = []
    for other in writers.keys() - {name}:
        writers[other](path)
        other_outputs.append(path.read_bytes())
        path.unlink()
    for content in [*others_files, *other_outputs]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"out\.csv is not a.*left alone"):
            writers[name](path)
        assert path.read_bytes() == content

    path.write_bytes(b"")
    path.chmod(0o640)
    for _ in range(2):
        os.utime(path, (0, 0))
        writers[name](path)
        assert path.stat().st_size and path.stat().st_mtime > 0 and mode_of(path) == 0o640
    assert everything().keys() == {"sheet.csv", "out.csv"}


@pytest.mark.parametrize("name", ["alone.json", "groups.json", "joint.json", "grid.npz"])
def test_released_outputs_are_earlier_outputs(name, writers):
    shutil.copyfile(RELEASED / name, name)
    writers["model" if name.endswith("npz") else "fit"](name)


@pytest.mark.parametrize("name", ["fit", "report"])
def test_outputs_written_on_windows_are_known(name, writers):
    writers[name](path := Path("out"))
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    writers[name](path)
    assert b"\r" not in path.read_bytes()


@pytest.mark.parametrize("name", ["simulated.csv", "simulated.tsv"])
def test_any_edit_makes_a_simulated_sheet_the_users_own(name, monkeypatch):
    monkeypatch.setattr("irl.simulation.sheet_files.GLANCE", 150)  # so that it is read in several blocks
    simulate_sheet(path := Path(name), Z_ARRAY, TRUTH, 20, seed=0)
    require_writable(path, SIMULATED_SHEET)
    content = path.read_bytes()
    rows = content.splitlines(keepends=True)
    edits = [content + rows[-1], content + b"21,Ada,1 > 2,,\r\n", b"".join(rows[:-1]), b"".join(rows[:1] + rows[:0:-1])]
    for place in np.random.default_rng(0).integers(len(content), size=200):
        edits += [content[:place] + b"~" + content[place + 1 :], content[:place] + content[place + 1 :]]
    for edited in edits:
        path.write_bytes(edited)
        with pytest.raises(InputError, match="left alone"):
            require_writable(path, SIMULATED_SHEET)


def test_a_simulated_sheet_is_a_plain_table():
    write_simulated("simulated.csv", ["route"], [["1 > 2"], ["é, 3"]])
    table = pd.read_csv("simulated.csv").dropna().drop(columns="checksum")
    assert table.to_dict("list") == {"trial": [1, 2], "route": ["1 > 2", "é, 3"], "data": ["simulated"] * 2}


def test_a_huge_file_is_judged_at_a_glance(writers):
    with Path("huge.csv").open("wb") as file:
        file.truncate(2**33)  # sparse
    start = time.process_time()
    for kind in [SAVED_RESULT, REPORT, SIMULATED_SHEET, table_kind(EstimateRow), *PICTURES.values()]:
        with pytest.raises(InputError, match="left alone"):
            require_writable("huge.csv", kind)
    for name in ("model", "animation"):
        with pytest.raises(InputError, match="left alone"):
            writers[name]("huge.csv")
    assert time.process_time() - start < 1


def test_a_private_file_is_never_readable_by_others_and_a_new_one_is_as_usual():
    write_note("note")
    assert mode_of("note") == mode_of("sheet.csv")
    Path("note").chmod(0o600)
    with replacing("note", NOTE) as scratch:
        scratch.write_text("note 3")
        assert mode_of(scratch) == 0o600
    assert mode_of("note") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only an administrator can give a file away")
def test_the_owner_and_group_are_kept_or_else_the_group_loses_its_rights(monkeypatch):
    write_note(path := Path("note"))
    os.chown(path, 1234, 5678)
    path.chmod(0o660)
    write_note(path)
    assert (path.stat().st_uid, path.stat().st_gid, mode_of(path)) == (1234, 5678, 0o660)

    def refuse(*arguments):
        raise PermissionError

    monkeypatch.setattr(files.os, "chown", refuse)
    write_note(path)
    assert mode_of(path) == 0o600


def test_a_read_only_file_and_a_pipe_are_left_alone():
    write_note("note", "note 1")
    Path("note").chmod(0o444)
    os.mkfifo("pipe")
    for path, reason in [("note", "read-only"), ("pipe", "must be a file"), ("no/note", "folder that exists")]:
        with pytest.raises(InputError, match=reason):
            write_note(path)
    assert Path("note").read_text() == "note 1" and Path("pipe").is_fifo()


def test_a_symbolic_link_is_followed_and_a_hard_link_keeps_the_old_file():
    write_note("note", "note 1")
    Path("link").symlink_to("note")
    Path("backup").hardlink_to("note")
    write_note("link")
    assert Path("link").is_symlink() and (everything()["note"], everything()["backup"]) == (b"note 2", b"note 1")
    Path("trap").symlink_to("sheet.csv")
    with pytest.raises(InputError, match="trap is not a note"):
        write_note("trap")


def test_the_longest_name_can_be_written():
    write_note(path := Path("n" * os.pathconf(".", "PC_NAME_MAX")))
    assert path.read_text() == "note 2"


def test_an_interrupted_write_keeps_the_old_file():
    write_note("note")
    before = everything()
    with pytest.raises(KeyboardInterrupt), replacing("note", NOTE) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert everything() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--json=other.csv", "other.csv is not a result saved by forage-irl"),
        ("--json=new.json --report=other.csv", "other.csv is not a report"),
        ("--feature=f.py:mine --json=f.py", "f.py is not a result"),
        ("--report=fit.json", "fit.json is not a report"),
        ("--json=new.json --pictures=figures", "A-profile.png is not a picture"),
        ("--json=new --report=new", "also uses"),
        ("--json=new --report=NEW", "also uses"),
        ("--json=new --report=link", "also uses"),
        ("--json=new/profile.png --pictures=new", "also uses"),
        ("--json=loop", "loop"),
        ("--csv=loop", "loop"),
        (f"--json={'n' * 300}", "too long"),
    ],
    ids=lambda text: text[:40],
)
def test_the_command_refuses_before_any_work(cli, options, message):
    Path("other.csv").write_text("route\n1-2\n")
    Path("f.py").write_text("def mine(move): ...\n")
    shutil.copyfile(RELEASED / "alone.json", "fit.json")
    Path("figures").mkdir()
    Path("figures/A-profile.png").write_bytes(drawn("png"))
    Path("link").symlink_to("new")
    Path("loop").symlink_to("loop")
    before = everything()
    outcome = cli(*FIT, *options.split())
    assert message in outcome.error and not outcome.out and everything() == before


def test_a_fit_that_is_being_checked_is_kept_under_any_name(cli):
    shutil.copyfile(RELEASED / "alone.json", "fit.json")
    Path("same.json").hardlink_to("fit.json")
    assert "also uses" in cli("check", "fit.json", "--json=same.json").error


def test_the_file_that_takes_the_printed_verdict_is_not_an_output_too():
    with Path("out.txt").open("w") as printed:
        command = [sys.executable, "-m", "irl.cli", *FIT, "--json=out.txt"]
        assert b"also uses" in subprocess.run(command, stdout=printed, stderr=subprocess.PIPE).stderr


def test_a_plan_replaces_an_earlier_plan(cli):
    for _ in range(2):
        assert cli("plan", "--array=pentagon", *GUESSES, "--json=plan.json", "--csv=.").error is None


@pytest.mark.parametrize("file_format", PICTURES)
def test_pictures_replace_earlier_pictures_only(cli, file_format):
    command = *FIT, "--pictures=.", f"--picture-format={file_format}"
    Path(f"photo.{file_format}").write_bytes(drawn(file_format))
    assert cli(*command).error is None
    picture = Path(f"moves.{file_format}")
    require_writable(picture, PICTURES[file_format])

    around = drawn(file_format)
    document_with_the_picture = around[:-10] + picture.read_bytes() + around[-10:]
    for content in (around, document_with_the_picture):
        picture.write_bytes(content)
        assert f"{picture} is not a picture" in cli(*command).error


def test_if_one_output_fails_none_is_written_or_removed(cli, monkeypatch):
    assert cli(*FIT, "--json=fit.json", "--csv=.", "--bootstrap=2").error is None
    before = everything()

    def fill_the_disk(*arguments):
        raise OSError("No space left")

    monkeypatch.setattr("irl.reporting.picture_files.write_pictures", fill_the_disk)
    outcome = cli(*FIT, "--fix=food=1", "--json=fit.json", "--csv=.", "--report=report.html", "--pictures=.")
    assert "No space left" in outcome.error and "The tables are" not in outcome.out and everything() == before


def test_a_stale_table_is_not_removed_if_it_is_read_only(cli):
    cli(*FIT, "--csv=.", "--bootstrap=2")
    Path("bootstraps.csv").chmod(0o444)
    assert "bootstraps.csv is read-only" in cli(*FIT, "--csv=.").error


def test_a_pattern_reaches_the_reader_unexpanded_on_windows(cli, monkeypatch):
    # Only Typer is told that this is Windows, since pathlib would refuse to work.
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    Path("Visits.csv").write_text("Visit1,Visit2,Visit3\n1,2,3\n6,5,4\n")
    outcome = cli("fit", "Visits.csv", "--array=z", "--route", "Visit*", "--plain", "--json=fit.json")
    assert outcome.error is None and irl.Fit.load("fit.json").n_decisions == 4


def test_a_damaged_model_gets_one_message(cli):
    Path("steps.csv").write_text("state,action\n0,1\n")
    whole = (RELEASED / "grid.npz").read_bytes()
    damaged = (ROOT / "tests/forage_envs/damaged.npz").read_bytes()
    for content in (damaged, whole[:-30], whole[30:], b"", saved_by(lambda file: np.save(file, [1]))):
        Path("model.npz").write_bytes(content)
        error = cli("fit-table", "steps.csv", "--model=model.npz", "--state=state", "--action=action").error
        assert error.startswith("Error: model.npz is damaged") and "\n" not in error
