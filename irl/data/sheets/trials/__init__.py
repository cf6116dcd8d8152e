"""From rows to trials: which rows are wanted, which belong together, and in what order."""
