"""Trials on any number of tasks, with what is known about each trial."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from forage_envs.errors import InputError, listed
from forage_envs.layout import Array
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.origin import OTHER_GROUP, Origin, Pair
from irl.data.sequence import with_history
from irl.data.trials import Index, Trials, all_individuals
from irl.display import counted, printable

if TYPE_CHECKING:
    import pandas as pd


class Individuals(NamedTuple):
    """The distinct individuals, and which of them ran each trial."""

    names: Array  # sorted
    of_trial: Array


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Dataset:
    """Trials of one animal or of several at once, on one task or on many.

    The readers return one, and every function that takes data takes one. Trials are numbered task after task.
    Iterating gives each task with its trials, and indexing by a slice, a mask or trial numbers gives a subset.

    Args:
        pairs: Each task with its trials: a `TabularModel` with `Trajectories`, or a `TabularGame` with `Play`.
        columns: Whatever else is known about the trials, with a row for each.
        labels: Each trial's group, by which `groups` splits them.
        group: The name of the group that these trials are.
        remarks: Sentences for the verdict of any fit to these trials.
        origin: The sheet that they were read from. The readers give this.

    Example:
        >>> from forage_envs import TabularModel
        >>> from irl import Trajectories
        >>> task = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])
        >>> data = Dataset([(task, Trajectories([[0], [0, 0]], [[1], [0, 1]], individuals=["a", "b"]))])
        >>> len(data), data.n_decisions, list(data.by_individual())
        (2, 3, ['a', 'b'])
    """

    pairs: tuple[Pair, ...]
    columns: "pd.DataFrame | None"
    labels: Array | None
    group: str | None
    remarks: tuple[str, ...]
    origin: Origin | None

    def __init__(
        self,
        pairs: Sequence[tuple[Task, Trials]],
        *,
        columns: "pd.DataFrame | None" = None,
        labels: Sequence[str] | Array | None = None,
        group: str | None = None,
        remarks: Sequence[str] = (),
        origin: Origin | None = None,
    ) -> None:
        if isinstance(columns, Mapping):
            raise InputError("columns must be a DataFrame, such as pd.DataFrame(columns).")
        checked_pairs = [_as_pair(pair) for pair in pairs]
        # The class is frozen, so its fields cannot be assigned one by one.
        vars(self).update(
            pairs=tuple(pair for pair in checked_pairs if len(pair.trials)),
            columns=columns,
            labels=None if labels is None else np.asarray(labels, dtype=object),
            group=group,
            remarks=tuple(remarks),
            origin=origin,
        )
        for name, values in (("columns", columns), ("labels", labels)):
            if values is not None and len(values) != len(self):
                raise InputError(f"There are {len(self)} trials, but {name} has {len(values)} rows.")

    @property
    def tasks(self) -> list[Task]:
        """The tasks, in order."""
        return [pair.task for pair in self.pairs]

    @cached_property
    def n_decisions(self) -> int:
        """The number of choices, counting each animal's."""
        return sum(own.n_decisions for task, trials in self for own in trials.by_mover(task))

    @property
    def longest(self) -> int:
        """The number of steps in the longest trial."""
        return max((int(trials.lengths.max()) for _, trials in self), default=0)

    @cached_property
    def individuals(self) -> Individuals | None:
        """Who ran the trials, if they say."""
        given = all_individuals([trials for _, trials in self])
        if given is None:
            return None
        import pandas as pd

        codes, distinct = pd.factorize(given, use_na_sentinel=False)
        names, renumbered = np.unique([str(name) for name in distinct], return_inverse=True)
        return Individuals(names, renumbered[codes])

    @property
    def has_sequence(self) -> bool:
        """Whether the order of each individual's trials is known, as habit needs."""
        return all(trials.past is not None for _, trials in self)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each trial: its `task` by number, its `individual`, its `steps`, and the sheet's columns.

        A sheet's column that has one of those three names, and other values, is named like `task (sheet)`.
        """
        import pandas as pd

        table = pd.DataFrame({"task": np.repeat(np.arange(len(self.pairs)), self._sizes)})
        if self.individuals is not None:
            table["individual"] = self.individuals.names[self.individuals.of_trial]
        table["steps"] = np.concatenate([np.zeros(0, int), *(trials.lengths for _, trials in self)])
        if self.columns is None:
            return table
        columns = self.columns.reset_index(drop=True)
        shared = columns.columns.intersection(table.columns)
        repeated = [name for name in shared if columns[name].tolist() == table[name].tolist()]
        return with_sheet_columns(table, columns.drop(columns=repeated))

    @property
    def rows(self) -> "pd.DataFrame":
        """The sheet's rows that hold these trials, indexed by trial and by the row's number in the sheet."""
        return self._sheet("have rows").rows()

    @property
    def ledger(self) -> dict[str, Array]:
        """The number of every row of the sheet, under what became of it."""
        return self._sheet("have a ledger").ledger

    @property
    def notes(self) -> list[str]:
        """What a verdict says about these trials."""
        sheet_notes = [] if self.origin is None else self.origin.notes
        return [*sheet_notes, *self.remarks]

    def require_decisions(self) -> None:
        """Refuse trials in which no choice was made."""
        if not any(trials.n_decisions for _, trials in self):
            raise InputError("The data hold no decisions, so there is nothing to fit.")

    def split(self, values: Array) -> list[Array]:
        """Share out values among the tasks.

        Args:
            values: One for each trial.

        Returns:
            For each task, the values of its trials.
        """
        return np.split(values, np.cumsum(self._sizes)[:-1])

    def under(self, **options: object) -> Self:
        """Put the same routes in a world with other options.

        Args:
            **options: Options of the world, such as `leave=True`.

        Returns:
            The same trials, on new tasks.
        """
        pairs, origin = self._sheet(f"take {listed(options)}").under(options)
        with_pasts = [
            Pair(task, trials.with_past(before.past)) for (task, trials), (_, before) in zip(pairs, self, strict=True)
        ]
        return replace(self, pairs=tuple(with_pasts), origin=origin)

    def in_sequence(self, order: ArrayLike | None = None) -> Self:
        """Say in which order each individual ran its trials. Trials that name nobody are taken as one individual's.

        Args:
            order: A number for each trial, which rises with time within an individual. By default the trials ran in
                the order in which they are numbered, which is task after task.

        Returns:
            The same trials. In any subset or resample of them, each still knows what came before it.
        """
        individual = np.zeros(len(self), int) if self.individuals is None else self.individuals.of_trial
        pairs = with_history(self.pairs, individual, np.arange(len(self)) if order is None else order)
        return replace(self, pairs=tuple(pairs))

    def labelled_by_start(self) -> Self:
        """Group trials on arrays by the first platform that they visited.

        Returns:
            The same trials, with labels such as "from C1".
        """
        labels = [_first_places(task, trials) for task, trials in self]
        return replace(self, labels=np.concatenate(labels))

    def groups(self, column: str | Sequence[str] | None = None) -> dict[str, Self]:
        """Split the trials into groups.

        Args:
            column: A column of `table`, or several to cross. By default, those that the trials were read `by`.

        Returns:
            Each group's trials, in alphabetical order of their names.
        """
        if column is not None:
            names = column if isinstance(column, list | tuple) and column else [column]
            return self._grouped(crossed([self._filled_column(name) for name in names]))
        if self.labels is None:
            raise InputError("These trials have no groups. Read them with by=COLUMN.")
        return self._grouped(self.labels)

    def by_individual(self) -> dict[str, Self]:
        """Split the trials by who ran them.

        Returns:
            Each individual's trials, in alphabetical order of their names.
        """
        if self.individuals is None:
            raise InputError("These trials do not name their individuals.")
        return self._grouped(self.individuals.names[self.individuals.of_trial])

    def subset(self, kept: Array, reason: str) -> Self:
        """Set some trials aside, and account for their rows.

        Args:
            kept: A flag for each trial.
            reason: What the ledger says of the rows of the others.

        Returns:
            The flagged trials.
        """
        flags = np.asarray(self._in_trial_order(kept), dtype=bool)
        chosen = self.take(flags)
        return chosen if self.origin is None else replace(chosen, origin=self.origin.subset(flags, reason))

    def take(self, chosen: Index) -> Self:
        """Take trials in any order, and any number of times.

        Args:
            chosen: A slice, a flag for each trial, or trial numbers.

        Returns:
            Those trials with their columns, task after task. They no longer stand for a sheet's rows, so they have no
            ledger.
        """
        numbers = self._numbers(chosen)
        ends = np.cumsum(self._sizes)
        task_numbers = np.searchsorted(ends, numbers, side="right")
        pairs = []
        for task_number, (task, trials) in enumerate(self):
            first = ends[task_number] - len(trials)
            pairs.append(Pair(task, trials[numbers[task_numbers == task_number] - first]))
        numbers = numbers[np.argsort(task_numbers, kind="stable")]
        return replace(
            self,
            pairs=tuple(pairs),
            columns=None if self.columns is None else self.columns.iloc[numbers],
            labels=None if self.labels is None else self.labels[numbers],
            origin=None,
        )

    def __getitem__(self, chosen: Index) -> Self:
        numbers = self._numbers(chosen)
        are_distinct_and_in_order = (np.diff(numbers) > 0).all()
        if not are_distinct_and_in_order:
            return self.take(numbers)
        return self.subset(np.isin(np.arange(len(self)), numbers), "not selected")

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.pairs)

    def __len__(self) -> int:
        return sum(self._sizes)

    def __repr__(self) -> str:
        where = f"on {counted(len(self.pairs), 'task')}" if self.origin is None else f"from {self.origin.file}"
        return printable("\n".join([f"{counted(len(self), 'trial')} {where}.", *self.notes]))

    @property
    def _sizes(self) -> list[int]:
        return [len(trials) for _, trials in self]

    def _numbers(self, chosen: Index) -> Array:
        try:
            return np.atleast_1d(np.arange(len(self))[self._in_trial_order(chosen)])
        except IndexError as error:
            raise InputError(f"Choose among the {len(self)} trials by number, or with a flag each: {error}") from None

    def _in_trial_order(self, chosen: Index) -> Index:
        """Line flags from `table` up by their index, since the table may have been sorted."""
        if isinstance(chosen, int | slice | list | np.ndarray):
            return chosen
        import pandas as pd

        if not isinstance(chosen, pd.Series) or not pd.api.types.is_bool_dtype(chosen):
            return chosen
        flags = chosen.sort_index()
        if not flags.index.equals(pd.RangeIndex(len(self))):
            raise InputError("These flags are not indexed as the trials' table is. For their order, use .to_numpy().")
        return np.asarray(flags, dtype=bool)

    def _sheet(self, ability: str) -> Origin:
        if self.origin is None:
            raise InputError(f"Only trials from a sheet, neither repeated nor reordered, {ability}.")
        return self.origin

    def _filled_column(self, name: object) -> Array:
        table = self.table
        if not isinstance(name, str) or name not in table:
            raise InputError(f"The trials have no column {name!r}. Their columns are {listed(table.columns)}.")
        is_missing = table[name].isna().to_numpy()
        if is_missing.any():
            first = int(is_missing.argmax())
            place = f"trial {first}" if self.origin is None else f"the trial in row {table['row'][first]}"
            raise InputError(f"Column {name!r} is empty for {place}. Fill it in, or leave such trials out.")
        return np.asarray(table[name].astype(str), dtype=object)

    def _grouped(self, labels: Array) -> dict[str, Self]:
        import pandas as pd

        codes, names = pd.factorize(labels)
        if (codes < 0).any():
            raise InputError(f"Trial {codes.argmin()} has no label, so it has no group.")
        groups = {}
        for code, name in enumerate(map(str, names)):
            groups[name] = replace(self.subset(codes == code, OTHER_GROUP), group=name)
        return {name: groups[name] for name in sorted(groups, key=str.casefold)}


def crossed(columns: "Sequence[Array | pd.Series]") -> Array:
    """Label each trial by its values in some columns of text, like `Vervet / f`."""
    if len(columns) == 1:
        return np.asarray(columns[0], dtype=object)
    combinations = list(zip(*columns, strict=True))
    label_of = {combination: " / ".join(combination) for combination in dict.fromkeys(combinations)}
    [(label, n_meanings)] = Counter(label_of.values()).most_common(1)
    if n_meanings > 1:
        raise InputError(f"Several groups would be called {label!r}. Take ' / ' out of their columns' values.")
    return np.array([label_of[combination] for combination in combinations], dtype=object)


def with_sheet_columns(table: "pd.DataFrame", columns: "pd.DataFrame") -> "pd.DataFrame":
    """Put a sheet's columns beside a table's. One whose name the table has is named like `task (sheet)`."""
    new_names = {}
    for name in columns.columns.intersection(table.columns):
        new_names[name] = f"{name} (sheet)"
        while new_names[name] in columns:
            new_names[name] += " (sheet)"
    return table.join(columns.rename(columns=new_names))


def _as_pair(given: object) -> Pair:
    match given:
        case (Task() as task, Trials() as trials):
            return Pair(task, trials)
    raise InputError(
        "Give a TabularModel (env.unwrapped.model) and Trajectories, a TabularGame and its Play, "
        "a list of such pairs, or what a reader returns."
    )


def _first_places(task: Task, trials: Trials) -> Array:
    layout = foraging_layout(task)
    first_states = trials.starts
    if layout.has_approach:  # the first platform is then the first choice
        first_states = trials.next_state[trials.offsets[:-1]]
    distinct, which = np.unique(first_states, return_inverse=True)
    names = [" and ".join(map(layout.place_name, places)) for places in layout.places[distinct]]
    return np.array([f"from {name}" for name in names], dtype=object)[which]
