"""`python -m irl.cli` is the same as `forage-irl`."""

from irl.cli import main

main()
