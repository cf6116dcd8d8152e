"""python -m scripts.benchmark [SECTION ...] rewrites those tables of docs/performance.md."""

import argparse
import importlib
import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

SECTIONS = (
    "fitting",
    "defaults",
    "populations",
    "ridge",
    "scale",
    "sheets",
    "gradients",
    "neural",
    "competition",
    "environments",
    "agents",
    "scaling",
    "interfaces",
)

if __name__ == "__main__":
    from scripts.benchmark.measure import HEADER
    from scripts.figures import markdown, publish

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    for name in parser.parse_args().sections or SECTIONS:
        section = importlib.import_module(f"scripts.benchmark.{name}")
        table = section.table() if hasattr(section, "table") else (HEADER, [row.cells() for row in section.rows()])
        publish("performance", name, markdown(*table))
