"""Puts a script's measured tables into the manual, so that each figure stands in one place."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "docs/pictures"
CLAIMS = "Claim", "Published", "Ours", "Holds"


def markdown(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))


def publish(page, name, text):
    """Replace what stands between <!-- name --> and <!-- /name --> in docs/page.md."""
    print(f"\n{name}\n{text}", flush=True)
    path = ROOT / "docs" / f"{page}.md"
    marked = re.compile(f"(<!-- {name} -->).*?(<!-- /{name} -->)", re.DOTALL)
    updated, count = marked.subn(lambda match: f"{match[1]}\n{text}\n{match[2]}", path.read_text(encoding="utf-8"))
    if not count:
        raise SystemExit(f"{path} has no place marked {name!r}.")
    path.write_text(updated, encoding="utf-8")


def numbers(values):
    return ", ".join(f"{value:.3f}" for value in values)


def holds(true):
    return "yes" if true else "**no**"
