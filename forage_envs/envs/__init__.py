"""Gymnasium and PettingZoo environments that sample a model's tables."""
