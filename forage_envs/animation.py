"""A rollout as an animated GIF."""

from collections.abc import Iterable

from forage_envs.envs.rendering import Renderer
from forage_envs.errors import InputError
from forage_envs.files import PathLike, replacing
from forage_envs.model import TabularModel, Weights

_LOOP_FOR_EVER = 0  # as Pillow counts repeats


def animate(model: TabularModel, weights: Weights, states: Iterable[int], path: PathLike, fps: float = 2) -> None:
    """Draw states in turn, and save them as a GIF that loops.

    Args:
        model: The model whose world is drawn.
        weights: A weight for each feature, by name (a fit will do) or in order. Grids are coloured by their reward.
        states: The state of each frame, such as one trial's `data.states[0]`.
        path: The file to write.
        fps: Frames a second.
    """
    from PIL import Image

    renderer = Renderer(model, weights, "rgb_array")
    frames = [Image.fromarray(renderer.picture(int(state))) for state in states]
    if not frames:
        raise InputError("Give at least one state to draw.")
    with replacing(path) as scratch:
        frames[0].save(
            scratch, "GIF", save_all=True, append_images=frames[1:], duration=1000 / fps, loop=_LOOP_FOR_EVER
        )
