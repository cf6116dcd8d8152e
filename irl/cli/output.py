"""What commands print and write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import irl
from forage_envs.errors import InputError, listed, require_choice
from irl.cli.options import JsonOut, ReportOut, option
from irl.display import Result, counted, printable

if TYPE_CHECKING:
    from irl.reporting.csv_files import Kinds

Inputs = Iterable[Path | str | None]
CsvOut = Annotated[Path | None, option("FOLDER", "Write tidy tables for R and pandas, one CSV file each.", "--csv")]

_PICTURE_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Outputs:
    """The files and folders that a command was asked to write."""

    json: Path | None = None
    report: Path | None = None
    csv: Path | None = None
    pictures: Path | None = None
    picture_format: str = "png"
    are_of_a_plan: bool = False

    def require_writable(self, inputs: Inputs = ()) -> None:
        """Refuse, before any work, an output that cannot be written or that would replace another file."""
        for folder in self._folders:
            _require_folder(folder)
        tables = [] if self.csv is None else [self.csv / name for name in self._kinds_of_table]
        require_writable([self.json, self.report, *tables], inputs, new_folders=self._folders)
        if self.csv is not None:
            from irl.reporting.csv_files import require_only_tables

            require_only_tables(self.csv, self._kinds_of_table)

    def deliver(self, fits: Sequence["irl.Fit"], results: Sequence[Result] = (), workers: int | None = None) -> None:
        """Print the fits and any further results, and write the files that were asked for."""
        from irl.results.saving import save
        from irl.results.variation_verdict import describe_individuals

        texts = [f"{fit}\n\n{describe_individuals(fit).text()}" if fit.is_population else str(fit) for fit in fits]
        print(*texts, *results, sep="\n\n")
        for folder in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
        if self.json:
            save(fits, self.json, results)
        if self.csv:
            self._write_tables(fits, results, self.csv)
        if self.report or self.pictures:
            self._draw(fits, results, workers)

    @property
    def _folders(self) -> list[Path]:
        return [folder for folder in (self.csv, self.pictures) if folder is not None]

    @property
    def _kinds_of_table(self) -> "Kinds":
        from irl.reporting.csv_files import OF_FITS, OF_PLANS

        return OF_PLANS if self.are_of_a_plan else OF_FITS

    def _write_tables(self, fits: Sequence["irl.Fit"], results: Sequence[Result], folder: Path) -> None:
        from irl.reporting.csv_files import write_tables

        removed = write_tables(fits, results, folder, self._kinds_of_table)
        _tell(f"The tables are in {folder}.")
        if removed:
            print(f"Removed, as they were from an earlier run: {listed(removed)}.")

    def _draw(self, fits: Sequence["irl.Fit"], results: Sequence[Result], workers: int | None) -> None:
        from irl.reporting.contents import gather
        from irl.reporting.page import write_page
        from irl.reporting.picture_files import write_pictures

        contents = gather([*fits, *results], workers, cross_validate=self.report is not None)
        if self.report:
            write_page(contents, self.report)
            _tell(f"The report is in {self.report}.")
        if self.pictures:
            saved = write_pictures(contents, self.pictures, self.picture_format)
            _tell(f"Saved {counted(saved.n_pictures, 'picture')} in {self.pictures}.")
            if saved.lacks_letters:
                print("The font lacks some letters of your names. With --picture-format svg they are kept as text.")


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


def require_writable(files: Iterable[Path | None], inputs: Inputs = (), new_folders: Sequence[Path] = ()) -> None:
    """Refuse a file that cannot be written or that would replace another in use. `new_folders` will be made first."""
    in_use = {Path(path).resolve() for path in inputs if path is not None}
    to_be_made = {place for folder in new_folders for place in (folder.resolve(), *folder.resolve().parents)}
    for path in files:
        if path is None:
            continue
        resolved = path.resolve()
        if resolved in in_use:
            raise InputError(f"Writing {path} would replace a file that this command also uses. Choose another name.")
        is_something_else = resolved in to_be_made or (path.exists() and not path.is_file())
        has_folder = resolved.parent.is_dir() or resolved.parent in to_be_made
        if is_something_else or not has_folder:
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
        in_use.add(resolved)


def _require_folder(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}, since {nearest} is not a folder.")


def _tell(sentence: str) -> None:
    print(f"\n{printable(sentence)}")
