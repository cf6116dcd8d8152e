"""Simulation studies. Each rewrites its table in the manual."""
