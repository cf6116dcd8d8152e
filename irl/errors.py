"""Bad input raises the same error in both packages."""

from forage_envs.errors import InputError

__all__ = ["InputError"]
