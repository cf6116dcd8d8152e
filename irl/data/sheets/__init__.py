"""From spreadsheets, as people keep them, to trials that can be fitted."""
