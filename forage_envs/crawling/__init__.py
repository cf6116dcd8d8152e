"""A model of a deterministic simulator, found by trying every action in every state.

`crawl.py` is the front door. `simulator.py` copies and steps the user's environment, and names its states. `table.py`
fills the table, `audit.py` tests it against fresh episodes, and `model.py` holds the result.
"""
