"""Time the recorded cases under this checkout and under another, or rewrite the record from the other.

    git worktree add ../release COMMIT
    python -m scripts.compare_with_release ../release [--only 'joint*'] [--rounds 5] [--record]

The cases of real routes run only if FORAGE_IRL_DATA names their folder.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from tests.regression.catalogue import CASES, REAL_CASES
from tests.regression.outcomes import RECORD, differences

ROOT = Path(__file__).resolve().parents[1]


@contextmanager
def worker(checkout):
    """Yield a function that runs one of this checkout's cases under the code of `checkout`, in another process."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if environment.get("FORAGE_IRL_DATA"):
        environment["FORAGE_IRL_DATA"] = str(Path(environment["FORAGE_IRL_DATA"]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        # Under its own name, the other checkout's `tests` could stand in for this one's.
        shutil.copytree(ROOT / "tests", Path(folder, "recorded"), ignore=shutil.ignore_patterns("__pycache__"))
        command = [sys.executable, "-m", "recorded.regression.worker"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True) as process:

            def answer():
                line = process.stdout.readline()
                if not line:
                    sys.exit(f"The cases stopped under {checkout}.")
                return json.loads(line)

            def run(name):
                print(name, file=process.stdin, flush=True)
                return answer()

            imported = Path(answer())
            if imported.parents[1] != checkout:
                sys.exit(f"{checkout} is not a checkout: irl came from {imported}.")
            yield run


def fastest(runs):
    return min(runs, key=lambda run: run["seconds"])


def compare(checkout, names, rounds):
    """Print each case's two CPU times and their ratio, and return the other checkout's measurements."""
    measurements, ratios = {}, []
    print(f"{'case':42} {'other, ms':>10} {'this, ms':>10} {'this / other':>13}")
    with worker(checkout) as run_other, worker(ROOT) as run_this:
        for name in names:
            other_runs, these_runs = [], []
            for _ in range(rounds):
                other_runs.append(run_other(name))
                these_runs.append(run_this(name))
            other, this = fastest(other_runs), fastest(these_runs)
            ratio = this["seconds"] / other["seconds"]
            remark = "  The results differ." if differences(this["outcome"], other["outcome"]) else ""
            times = f"{1000 * other['seconds']:10.1f} {1000 * this['seconds']:10.1f}"
            print(f"{name:42} {times} {ratio:13.2f}{remark}", flush=True)
            measurements[name] = other
            ratios.append(ratio)
    print(f"The geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}.")
    return measurements


def rewrite_record(measurements):
    """Write one case a line. A case that was not run keeps its entry."""
    entries = json.loads(RECORD.read_text(encoding="utf-8")) | measurements
    lines = [
        f'"{name}":{json.dumps(entries[name], separators=(",", ":"), ensure_ascii=False)}'
        for name in [*CASES, *REAL_CASES]
        if name in entries
    ]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help="the folder of another version")
    parser.add_argument("--only", default="*", metavar="PATTERN", help="run the cases whose names match")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each case, of which the fastest counts")
    parser.add_argument("--record", action="store_true", help="rewrite the record from the other version")
    arguments = parser.parse_args()
    available = [*CASES, *REAL_CASES] if os.environ.get("FORAGE_IRL_DATA") else list(CASES)
    names = [name for name in available if fnmatch(name, arguments.only)]
    if not names or arguments.rounds < 1:
        parser.error("nothing to run: --only must match a case, and --rounds must be 1 or more")
    measurements = compare(arguments.checkout.resolve(), names, arguments.rounds)
    if arguments.record:
        rewrite_record(measurements)


if __name__ == "__main__":
    main()
