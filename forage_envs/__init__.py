"""Gymnasium and PettingZoo environments with their exact tables. Importing this package registers them."""

from forage_envs import competition_v0
from forage_envs.animation import animate
from forage_envs.crawling.crawl import crawl
from forage_envs.crawling.model import CrawledModel
from forage_envs.envs.registry import make_env, register_worlds
from forage_envs.envs.single import TabularEnv
from forage_envs.envs.vector import TabularVectorEnv
from forage_envs.errors import InputError
from forage_envs.exchange import from_gymnasium, to_dense, to_toy_text
from forage_envs.game import TabularGame
from forage_envs.learnt import LearntModel, blank_model
from forage_envs.model import TabularModel
from forage_envs.storage import load_model, save_model
from forage_envs.worlds.competition import competition_game
from forage_envs.worlds.platforms import PlatformArray, polygon

__all__ = [
    "CrawledModel",
    "InputError",
    "LearntModel",
    "PlatformArray",
    "TabularEnv",
    "TabularGame",
    "TabularModel",
    "TabularVectorEnv",
    "animate",
    "blank_model",
    "competition_game",
    "competition_v0",
    "crawl",
    "from_gymnasium",
    "load_model",
    "make_env",
    "polygon",
    "save_model",
    "to_dense",
    "to_toy_text",
]

register_worlds()
