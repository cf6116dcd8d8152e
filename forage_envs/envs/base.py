"""What the single and the vector environment hold alike."""

from forage_envs.envs.read_only import ReadOnlyDict
from forage_envs.envs.rendering import Renderer, require_render_mode
from forage_envs.envs.tables import Observer, StepTables, named_weights
from forage_envs.model import TabularModel, Weights, World


class ModelEnv:
    """A model, the weights that are paid on it, and all that is worked out from them ahead of the steps."""

    def __init__(self, model: TabularModel, weights: Weights, observation: str, render_mode: str | None) -> None:
        require_render_mode(render_mode)
        self.render_mode = render_mode
        self.role: str | None = None
        self._model = model
        self._observer = Observer(model, observation)
        self._set_weights(named_weights(World(model, {}), weights))

    @property
    def model(self) -> TabularModel:
        """The tables. They cannot be replaced: make a new environment for a new model."""
        return self._model

    @property
    def weights(self) -> dict[str, float]:
        """The weights that are paid, by name.

        Assign a dict, a fit or a list to change them from the next step on. A weight that is left out keeps its value.
        An edit in place is refused.
        """
        return ReadOnlyDict(self._weights)

    @weights.setter
    def weights(self, weights: Weights) -> None:
        named = named_weights(World(self._model, self._weights, self.role), weights)
        self._renderer.close()
        self._set_weights(named)

    def _set_weights(self, weights: dict[str, float]) -> None:
        """Work out again all that depends on the weights."""
        self._weights = weights
        self._tables = StepTables(self._model, weights)
        self._renderer: Renderer = Renderer(self._model, weights)
