"""From visits to a `Dataset`, and what it and a saved fit remember of their sheet."""
