"""Builders that turn settings into a model. Nothing here knows of Gymnasium."""
