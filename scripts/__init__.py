"""Benchmarks, studies, replications and training examples. Run each as `python -m scripts.NAME`."""
