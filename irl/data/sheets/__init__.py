"""From spreadsheets, as people keep them, to trials that can be fitted.

The three readers are `alone.py`, `contests.py` and `decisions.py`. A sheet passes through these folders in turn:

1. `files/` finds its header and loads its rows as a `Sheet`, which is in `table/`.
2. `trials/` filters the rows, gathers them into trials, and checks that each is one coherent thing.
3. `routes/` reads each trial's visits. `sites/` joins them to the `arrays/`, and checks one against the other.
4. `records/` follows the visits through a world, and makes the `Dataset`.

A step notes each bad row in the sheet's `Problems` and goes on if it can, so that they are refused or skipped together.
"""
