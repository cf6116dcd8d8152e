"""Installs a built wheel, and then the committed checkout by its git URL.

Each goes into a clean environment outside the checkout, without extras, and must run the demo with its report and make
every environment.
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
        run(sys.executable, "-m", "build", "--quiet", "--wheel", "--outdir", scratch, ROOT, cwd=scratch)
        for name, source in (("wheel", next(Path(scratch).glob("*.whl"))), ("git", f"git+{ROOT.as_uri()}")):
            home = Path(scratch, name)
            run(sys.executable, "-m", "venv", home, cwd=scratch)
            run(home / "bin/pip", "install", "--quiet", source, cwd=home)
            run(home / "bin/forage-irl", "demo", "--report", "demo.html", cwd=home)
            assert "<svg" in (home / "demo.html").read_text(encoding="utf-8")
            run(home / "bin/python", "-c", EVERY_ENVIRONMENT, cwd=home)
