"""The worlds and trials that a saved fit was made from."""

from typing import Any

import numpy as np

from forage_envs.errors import InputError
from forage_envs.worlds.platforms import PlatformArray
from irl.data.sheets.alone import Routes
from irl.data.sheets.contests import Contests
from irl.results.storage import reading


def saved_pairs(source: dict[str, Any]) -> list[tuple[Any, Any]]:
    """(model, data) or (game, play) pairs. The trials keep neither their order nor their individuals."""
    if "arrays" not in source:
        raise InputError("This fit was not made from a sheet of routes, so name its world with --env or --model.")
    pairs: list[tuple[Any, Any]] = []
    with reading("The file"):
        kind = {"alone": Routes, "competition": Contests}[source["world"]]
        for saved in source["arrays"]:
            array = PlatformArray(saved["names"], saved["positions"], saved["food"], saved["kinds"])
            record = np.repeat(np.arange(len(saved["counts"])), saved["counts"])
            trial = np.arange(len(record))
            pairs += kind(
                source["file"], [array], saved["records"], 0 * record, record, trial, trial, options=source["options"]
            )
    return pairs
