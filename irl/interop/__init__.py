"""Demonstrations to and from running environments and Minari datasets."""
