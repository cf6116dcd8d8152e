"""Joining trials to their arrays: which one each was run on, where its food was, and whether the routes agree."""
