"""A rollout as an animated GIF."""

from collections.abc import Iterable

from forage_envs.envs.rendering import Renderer
from forage_envs.files import PathLike, replacing
from forage_envs.model import TabularModel, Weights


def animate(model: TabularModel, weights: Weights, states: Iterable[int], path: PathLike, fps: float = 2) -> None:
    """Draw the states in turn, such as `data.states[0]`."""
    from PIL import Image

    renderer = Renderer(model, weights, "rgb_array")
    first, *rest = (Image.fromarray(renderer.render(int(state))) for state in states)
    with replacing(path) as scratch:
        first.save(scratch, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
