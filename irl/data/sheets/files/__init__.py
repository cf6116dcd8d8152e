"""From a file or a DataFrame to a `Sheet`, with every line and cell accounted for."""
