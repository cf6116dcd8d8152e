"""Questions that take many fits: comparisons, prediction, resampling and study design. Each takes any model."""
