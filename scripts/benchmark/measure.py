"""Timing, peak memory, and peers in environments of their own."""

import json
import multiprocessing
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scripts.figures import ROOT

HEADER = ("Work", "Ours", "Beside", "Its cost", "Ratio", "Target")
COMMAND = str(Path(sys.executable).with_name("forage-irl"))
# The arguments of each `pip install` for a peer. imitation pins an old Gymnasium, so it cannot share an environment
# with anything current. It also asks for pygame, which it does not use here and which has no build for this Python.
_PEERS = {
    "econirl": ["econirl==0.1.1"],
    "quantecon": ["quantecon==0.11.4"],
    "imitation": [
        "--no-deps imitation==1.0.1",
        "stable-baselines3~=2.2.1 seals~=0.2.1 datasets rich scipy tensorboard",
    ],
    "xlogit": ["xlogit==0.2.7"],
}


class Row(NamedTuple):
    work: str
    ours: float
    beside: str = ""
    theirs: float | None = None
    faster: float | None = None  # the least that theirs / ours may be
    within: float | None = None  # the most that ours / theirs may be
    gigabytes: bool = False

    def cells(self):
        show = (lambda size: f"{size:.2f} GB") if self.gigabytes else duration
        if self.theirs is None:
            return self.work, show(self.ours), "", "", "", ""
        ratio = self.ours / self.theirs
        verdict = f"{1 / ratio:,.1f}× faster" if self.faster or ratio < 0.1 else f"{ratio:,.2f}× the cost"
        target = f"≥ {self.faster}" if self.faster else f"≤ {self.within}"
        met = 1 / ratio >= (self.faster or 0) and ratio <= (self.within or np.inf)
        target = f"{target}: {'met' if met else '**missed**'}" if self.faster or self.within else ""
        return self.work, show(self.ours), self.beside, show(self.theirs), verdict, target


def memory_row(work, used, allowed):
    return Row(f"{work}, peak memory", used, "the allowance", allowed, within=1, gigabytes=True)


def duration(taken):
    scale, unit = next((pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if taken >= pair[0]), (1e-9, "ns"))
    return f"{taken / scale:.3g} {unit}"


def seconds(work, budget=0.7, least=3):
    """The median of at least `least` runs, after one that warms caches."""
    work()
    times = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process_seconds(*command, least=3):
    return seconds(lambda: subprocess.run([*map(str, command)], check=True, capture_output=True), least=least)


def isolated(function, *arguments):
    """A function's result from a new process, and that process's peak memory in GB."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_with_peak, (function, arguments))


def _with_peak(function, arguments):
    result = function(*arguments)
    if (status := Path("/proc/self/status")).exists():  # Linux carries ru_maxrss over from the parent
        return result, int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def peer(name, **arrays):
    """Run peers/run_NAME.py on the arrays, installing the peer from PyPI the first time."""
    home = ROOT / f".venv-{name}"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        for arguments in _PEERS[name]:
            subprocess.run([home / "bin/pip", "install", "-q", "--no-compile", *arguments.split()], check=True)
        (home / "ready").touch()
    with tempfile.TemporaryDirectory() as folder:
        np.savez(problem := Path(folder, "problem.npz"), **arrays)
        script = Path(__file__).parent / f"peers/run_{name}.py"
        return json.loads(subprocess.check_output([home / "bin/python", script, problem]).splitlines()[-1])


def require_same(what, ours, theirs, tolerance):
    if not np.allclose(ours, theirs, rtol=0, atol=tolerance):
        raise SystemExit(f"{what} differs, so the times cannot be compared: {ours} against {theirs}")
