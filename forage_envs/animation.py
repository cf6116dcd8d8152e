"""A rollout as an animated GIF."""

from collections.abc import Iterable

from forage_envs.envs.rendering import Renderer
from forage_envs.errors import InputError
from forage_envs.files import MAKER, Kind, PathLike, begins_with, replacing, require_writable
from forage_envs.model import TabularModel, Weights

_LOOP_FOR_EVER = 0  # as Pillow counts repeats
# A GIF's comment follows its palette, within the first 1,000 bytes. It is stored as !, 0xFE, its length and its text.
_ANIMATION = Kind(f"an animation from {MAKER}", begins_with(rf"GIF89a.{{,1000}}!\xfe.{MAKER}\x00"))


def animate(model: TabularModel, weights: Weights, states: Iterable[int], path: PathLike, fps: float = 2) -> None:
    """Draw states in turn, and save them as a GIF that loops.

    Args:
        model: The model whose world is drawn.
        weights: A weight for each feature, by name (a fit will do) or in order. Grids are coloured by their reward.
        states: The state of each frame, such as one trial's `data.states[0]`.
        path: The file to write. One that exists is replaced only if it is an earlier animation.
        fps: Frames a second.
    """
    from PIL import Image

    require_writable(path, _ANIMATION)
    renderer = Renderer(model, weights)
    frames = [Image.fromarray(renderer.picture(int(state))) for state in states]
    if not frames:
        raise InputError("Give at least one state to draw.")
    with replacing(path, _ANIMATION) as scratch:
        frames[0].save(
            scratch,
            "GIF",
            save_all=True,
            append_images=frames[1:],
            duration=1000 / fps,
            loop=_LOOP_FOR_EVER,
            comment=MAKER,
        )
