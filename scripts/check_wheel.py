"""Installs a built wheel, and then the committed checkout by its git URL.

Each goes in turn into one new environment outside the checkout, without extras, and must run the demo with its report
and make every environment.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.figures import ROOT

EVERY_ENVIRONMENT = """
import importlib.util, gymnasium as gym, pettingzoo, forage_envs
assert "site-packages" in forage_envs.__file__ and not importlib.util.find_spec("torch")
names = [name for name in gym.registry if name.startswith("forage/")]
for name in names:
    env = gym.make(name, render_mode="rgb_array"); env.reset(); env.step(0); env.render(); gym.make_vec(name, 2).reset()
for kind in ("aec", "parallel"):
    pettingzoo.make(kind, "forage/competition-v0").reset()
print(len(names), "environments made")
"""


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "environment")
        pip = home / "bin/pip"
        run(sys.executable, "-m", "venv", home, cwd=scratch)
        run(pip, "wheel", "--quiet", "--no-deps", ROOT, cwd=scratch)
        for source in (next(Path(scratch).glob("*.whl")), f"git+{ROOT.as_uri()}"):
            run(pip, "install", "--quiet", "--no-compile", source, cwd=home)
            run(home / "bin/forage-irl", "demo", "--report", "demo.html", cwd=home)
            assert "<svg" in (home / "demo.html").read_text(encoding="utf-8")
            run(home / "bin/python", "-c", EVERY_ENVIRONMENT, cwd=home)
            run(pip, "uninstall", "--quiet", "--yes", "forage-irl", cwd=home)
            (home / "demo.html").unlink()
