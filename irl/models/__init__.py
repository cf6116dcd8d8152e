"""Models of behaviour. Each turns parameters into the log-odds of choices; `model.py` derives the rest from that."""
