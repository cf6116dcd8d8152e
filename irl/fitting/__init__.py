"""The front door: fitting any model to data, and scoring data under given values."""
