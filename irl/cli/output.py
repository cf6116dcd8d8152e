"""What commands print and write."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import irl
from forage_envs.errors import InputError, listed, require_choice
from forage_envs.files import Kind, replacing, require_replaceable, require_writable_folder
from irl.cli.options import JsonOut, ReportOut, option
from irl.display import Result, Shown, counted, printable

if TYPE_CHECKING:
    from irl.reporting.csv_files import RowTypes

CsvOut = Annotated[Path | None, option("FOLDER", "Write tidy tables for R and pandas, one CSV file each.", "--csv")]

_PRINTED = Path("/dev/stdout")  # the shell may have sent it to a file
_PICTURE_FORMATS = ("png", "svg", "pdf")
_MISSING_LETTERS = "The font lacks some letters of your names. With --picture-format svg they are kept as text."


@dataclass(frozen=True)
class Outputs:
    """The files and folders that a command was asked to write."""

    json: Path | None = None
    report: Path | None = None
    csv: Path | None = None
    pictures: Path | None = None
    picture_format: str = "png"
    are_of_a_plan: bool = False

    def require_writable(self, source: Path | None = None) -> None:
        """Refuse, before any work, an output that cannot be written or that would replace another file.

        The `source` of the command is kept even if it is an earlier output.
        """
        for folder in self._folders:
            _require_folder(folder)
        to_be_made = {place for folder in self._folders for place in (folder.resolve(), *folder.resolve().parents)}
        in_use = {_identity(path) for path in (source, _PRINTED) if path is not None}
        for path, kind in self._files():
            if _identity(path) in in_use:
                raise InputError(
                    f"Writing {path} would replace a file that this command also uses. Choose another name."
                )
            in_use.add(_identity(path))
            require_replaceable(path, kind)
            target = path.resolve()
            if target in to_be_made:
                raise InputError(f"Cannot write {path}: it must be a file, and this command needs it as a folder.")
            if target.parent.exists() or target.parent not in to_be_made:
                require_writable_folder(target.parent, path)

    def deliver(self, fits: Sequence["irl.Fit"], results: Sequence[Result] = (), workers: int | None = None) -> None:
        """Print the fits and any further results, and write all of the files that were asked for, or none."""
        from irl.results.saving import SAVED_RESULT, save
        from irl.results.variation_verdict import describe_individuals

        texts = [f"{fit}\n\n{describe_individuals(fit).text()}" if fit.is_population else str(fit) for fit in fits]
        print(*texts, *results, sep="\n\n")
        for folder in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
        stale: list[Path] = []
        news: list[str] = []
        with ExitStack() as pending:  # no file takes its place until all have been written
            if self.json:
                save(fits, pending.enter_context(replacing(self.json, SAVED_RESULT)), results)
            if self.csv:
                from irl.reporting.csv_files import write_tables

                stale = write_tables(fits, results, self.csv, self._row_types, pending)
                news.append(f"The tables are in {self.csv}.")
            if stale:
                news.append(f"Removed, as they were from an earlier run: {listed(path.name for path in stale)}.")
            if self.report or self.pictures:
                news += self._draw([*fits, *results], workers, pending)
        for path in stale:
            path.unlink()
        if news:
            print("", *map(printable, news), sep="\n")

    @property
    def _folders(self) -> list[Path]:
        return [folder for folder in (self.csv, self.pictures) if folder is not None]

    @property
    def _row_types(self) -> "RowTypes":
        from irl.reporting.csv_files import OF_FITS, OF_PLANS

        return OF_PLANS if self.are_of_a_plan else OF_FITS

    def _files(self) -> Iterator[tuple[Path, Kind]]:
        """List the files that may be written or removed, with their kinds."""
        if self.json:
            from irl.results.saving import SAVED_RESULT

            yield self.json, SAVED_RESULT
        if self.report:
            from irl.reporting.page import REPORT

            yield self.report, REPORT
        if self.csv:
            from irl.reporting.csv_files import table_kind

            yield from ((self.csv / name, table_kind(row_type)) for name, row_type in self._row_types.items())
        if self.pictures:
            from irl.reporting.picture_files import PICTURES, may_name_a_picture

            coming = [path for path in (self.json, self.report) if path and _is_in(self.pictures, path)]
            for path in [*sorted(self.pictures.glob("*")), *coming]:
                if may_name_a_picture(path, self.picture_format):
                    yield path, PICTURES[self.picture_format]

    def _draw(self, shown: Sequence[Shown], workers: int | None, pending: ExitStack) -> list[str]:
        """Write the report and the pictures, and give what there is to say about them."""
        from irl.reporting.contents import gather
        from irl.reporting.page import REPORT, write_page
        from irl.reporting.picture_files import write_pictures

        contents = gather(shown, workers, cross_validate=self.report is not None)
        news = []
        if self.report:
            write_page(contents, pending.enter_context(replacing(self.report, REPORT)))
            news.append(f"The report is in {self.report}.")
        if self.pictures:
            saved = write_pictures(contents, self.pictures, self.picture_format, pending)
            news.append(f"Saved {counted(saved.n_pictures, 'picture')} in {self.pictures}.")
            if saved.lacks_letters:
                news.append(_MISSING_LETTERS)
        return news


def outputs(
    json: JsonOut = None,
    report: ReportOut = None,
    csv: CsvOut = None,
    pictures: Annotated[Path | None, option("FOLDER", "Save each picture of the report as a file.")] = None,
    picture_format: Annotated[str | None, option("FORMAT", "png, the default, svg or pdf.")] = None,
) -> Outputs:
    """Take the output options of a command that fits."""
    if picture_format is None:
        return Outputs(json, report, csv, pictures)
    require_choice("--picture-format", picture_format, _PICTURE_FORMATS)
    if pictures is None:
        raise InputError("--picture-format needs --pictures FOLDER.")
    return Outputs(json, report, csv, pictures, picture_format)


def plan_outputs(json: JsonOut = None, csv: CsvOut = None) -> Outputs:
    """Take the output options of a plan, which has no pictures."""
    return Outputs(json, csv=csv, are_of_a_plan=True)


def _identity(path: Path) -> tuple[int, int] | str:
    """Give what all the names of one file share. Many disks ignore letter case, so new names must differ by more."""
    try:
        status = path.stat()
    except FileNotFoundError, NotADirectoryError:
        return str(path.resolve()).casefold()
    return status.st_dev, status.st_ino


def _is_in(folder: Path, path: Path) -> bool:
    return _identity(path.parent) == _identity(folder)


def _require_folder(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists() or place.is_symlink())
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}, since {nearest} is not a folder.")
    require_writable_folder(nearest, folder)
