"""Dicts and lists that refuse edits, for what an environment shows but does not read back when it steps."""

from typing import NoReturn

from forage_envs.errors import InputError


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise InputError(
        "An environment's weights and P cannot be edited in place. To change what it pays, assign to its weights: "
        "env.unwrapped.weights = {name: value}. For a copy that you may edit, use copy.deepcopy."
    )


class ReadOnlyDict[Key, Value](dict[Key, Value]):
    """A dict that cannot be edited. Unlike a mapping proxy it can be pickled or written as JSON, as a plain dict."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (dict(self),)


class ReadOnlyList[Value](list[Value]):
    """A list that cannot be edited. Unlike a tuple it equals a list, and its copies are plain lists."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return list, (list(self),)
