"""A table in memory: its cells as text, where each row went, and which rows cannot be read."""
