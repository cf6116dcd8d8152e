"""Checking that each trial is one coherent thing, in a sheet with one visit a row.

- `visits.py` holds the rows with their trial and their order, which all the checks share.
- `merged.py` finds several trials under one name, and `separators.py` the column that would part them.
- `split.py` finds a trial that has lost rows, to a gap in its numbers or to a mistyped name.
"""

from collections.abc import Sequence

from forage_envs.layout import Array
from irl.data.sheets.trials.coherence import merged, split
from irl.data.sheets.trials.coherence.visits import Visits

__all__ = ["Visits", "check"]


def check(visits: Visits, trial_names: Sequence[str], individual: str | None, may_have_gaps: Array) -> None:
    """Note the rows of every trial that is in doubt."""
    merged.report_ties(visits)
    merged.report_pieces(visits)
    merged.report_long_pauses(visits)
    merged.report_changes_of_occasion(visits, has_individual=individual is not None)
    merged.remark_on_moved_rows(visits)
    split.report_gaps(visits, may_have_gaps)
    split.report_strays(visits)
    if individual:
        split.report_misspelt_individuals(visits, trial_names, individual)
