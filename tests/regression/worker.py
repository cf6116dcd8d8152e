"""Runs each case named on standard input, and answers with a line of JSON. See `scripts/compare_with_release.py`."""

import contextlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import irl

from .catalogue import CASES, REAL_CASES, plainly
from .outcomes import outcome


def measure(name):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), plainly():
        call = CASES[name]() if name in CASES else REAL_CASES[name](Path(os.environ["FORAGE_IRL_DATA"]))
        start = time.process_time()
        result = call()
        seconds = time.process_time() - start
        return {"seconds": round(seconds, 5), "outcome": outcome(result)}


if __name__ == "__main__":
    print(json.dumps(irl.__file__), flush=True)
    for line in sys.stdin:
        print(json.dumps(measure(line.strip())), flush=True)
