"""Trials and the tasks that they were run on, and the readers that make them from sheets and Minari."""
