"""Maximum likelihood for counted choices: the optimiser, profiles, statuses and intervals.

Nothing here knows of decision processes.
"""
