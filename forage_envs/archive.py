"""What the archive of a saved model must hold. Only `load_model` imports this module, as pydantic is slow to import."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, override

import numpy as np
from pydantic import AfterValidator, BaseModel, ValidationError
from pydantic_core import PydanticCustomError
from scipy import sparse

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.outcomes import OutcomeModel
from forage_envs.validation import FeatureTable, TransitionFeatures


def _array_of(kind: type[np.generic], ndim: int, description: str) -> AfterValidator:
    """Make the validator of a member with this kind of element and this number of dimensions."""

    def check(array: Array) -> Array:
        if not np.issubdtype(array.dtype, kind) or array.ndim != ndim:
            raise PydanticCustomError("array", "expected {description}", {"description": description})
        return array

    return AfterValidator(check)


_Names = Annotated[Array, _array_of(np.str_, 1, "a list of names")]
_Integers = Annotated[Array, _array_of(np.signedinteger, 1, "a list of whole numbers")]
_Vector = Annotated[Array, _array_of(np.floating, 1, "a list of real numbers")]
_Matrix = Annotated[Array, _array_of(np.floating, 2, "a table of real numbers")]
_FlagVector = Annotated[Array, _array_of(np.bool_, 1, "a list of booleans")]
_FlagMatrix = Annotated[Array, _array_of(np.bool_, 2, "a table of booleans")]


class _Archive(BaseModel, arbitrary_types_allowed=True):
    """The members of every saved model. Each subclass adds one way of storing the features.

    `TabularModel` checks the values, and the shapes that are not checked here.
    """

    feature_names: _Names
    state_labels: _Names
    action_labels: _Names
    initial: _Vector
    terminal: _FlagVector
    base_reward: _Matrix
    action_mask: _FlagMatrix
    durations: _Matrix | None = None
    transitions_data: _Vector
    transitions_indices: _Integers
    transitions_indptr: _Integers
    transitions_shape: _Integers

    @abstractmethod
    def stored_features(self) -> FeatureTable | TransitionFeatures:
        """Give the features in a form that `TabularModel` takes."""

    def require_rows(self, name: str, shape: tuple[int, ...], n_columns: int) -> None:
        """Refuse a table that does not have a row for each state and action, and this many columns."""
        expected = (len(self.state_labels) * len(self.action_labels), n_columns)
        if shape != expected:
            raise InputError(f"{name} should have shape {expected}")

    def build(self) -> TabularModel:
        """Build the model that the members describe."""
        shape = tuple(self.transitions_shape.tolist())
        self.require_rows("transitions", shape, len(self.state_labels))
        transitions = _sparse_table(
            "transitions", self.transitions_data, self.transitions_indices, self.transitions_indptr, shape
        )
        if not transitions.has_canonical_format:  # sorting them would part the transitions from their features
            raise InputError("the entries of transitions are out of order")
        return TabularModel(
            transitions,
            self.stored_features(),
            self.feature_names.tolist(),
            initial=self.initial,
            terminal=self.terminal,
            base_reward=self.base_reward,
            action_mask=self.action_mask,
            durations=self.durations,
            state_labels=self.state_labels.tolist(),
            action_labels=self.action_labels.tolist(),
        )


class _WithDenseFeatures(_Archive):
    features: _Matrix

    @override
    def stored_features(self) -> Array:
        self.require_rows("features", self.features.shape, len(self.feature_names))
        return self.features


class _WithSparseFeatures(_Archive):
    features_data: _Vector
    features_indices: _Integers
    features_indptr: _Integers
    features_shape: _Integers

    @override
    def stored_features(self) -> sparse.csr_array:
        shape = tuple(self.features_shape.tolist())
        self.require_rows("features", shape, len(self.feature_names))
        return _sparse_table("features", self.features_data, self.features_indices, self.features_indptr, shape)


class _WithTransitionFeatures(_Archive):
    transition_features: _Matrix

    @override
    def stored_features(self) -> TransitionFeatures:
        expected = (len(self.transitions_data), len(self.feature_names))
        if self.transition_features.shape != expected:
            raise InputError(f"transition_features should have shape {expected}")
        return lambda states, actions, next_states: self.transition_features


class _WithOutcomes(_WithTransitionFeatures):
    outcomes_data: _Vector
    outcomes_indices: _Integers
    outcomes_indptr: _Integers
    outcomes_features: _Matrix

    @override
    def build(self) -> TabularModel:
        model = super().build()
        parts = self.outcomes_data, self.outcomes_indices, self.outcomes_indptr
        return OutcomeModel(_sparse_table("outcomes", *parts, model.transitions.shape), self.outcomes_features, model)


class _Counts(BaseModel, arbitrary_types_allowed=True):
    """The further members of a model whose transitions were learnt."""

    counts_data: _Vector
    counts_indices: _Integers
    counts_indptr: _Integers


def counts_from_members(members: Mapping[str, Array], model: TabularModel) -> sparse.csr_array:
    """Validate and assemble the counts that were saved with a model."""
    try:
        parts = _Counts.model_validate(members)
    except ValidationError as error:
        raise _first_fault(error) from None
    return _sparse_table(
        "counts", parts.counts_data, parts.counts_indices, parts.counts_indptr, model.transitions.shape
    )


def model_from_members(members: Mapping[str, Array]) -> TabularModel:
    """Validate an archive's members and build their model, or raise an `InputError` that names the first fault."""
    schema: type[_Archive]
    if any(name.startswith("outcomes_") for name in members):
        schema = _WithOutcomes
    elif "transition_features" in members:
        schema = _WithTransitionFeatures
    elif any(name.startswith("features_") for name in members):
        schema = _WithSparseFeatures
    else:
        schema = _WithDenseFeatures
    try:
        archive = schema.model_validate(members)
    except ValidationError as error:
        raise _first_fault(error) from None
    return archive.build()


def _first_fault(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    return InputError(f"{fault['loc'][0]}: {fault['msg'].lower()}")


def _sparse_table(name: str, data: Array, indices: Array, indptr: Array, shape: tuple[int, ...]) -> sparse.csr_array:
    """Assemble a CSR table. Its indices are checked first, because SciPy's compiled routines trust them."""
    n_rows, n_columns = shape
    has_every_row = len(indptr) == n_rows + 1 and (indptr[:-1] <= indptr[1:]).all()
    has_every_entry = has_every_row and indptr[0] == 0 and indptr[-1] == len(indices) == len(data)
    if not has_every_entry or (indices < 0).any() or (indices >= n_columns).any():
        raise InputError(f"the parts of {name} do not fit together")
    return sparse.csr_array((data.astype(float, copy=False), indices, indptr), shape=shape)
