"""Results of pure functions of frozen values, kept so that an edit of one view recomputes no other."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# An undo goes back to the other arguments of a step before.
_KEPT = 3


def remembered(owner: int) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Keep a function's last results for as long as its argument at this position lives.

    All arguments are positional and hashable, and the result must not refer to that one.

    >>> class Owner: ...
    >>> fresh, owner = remembered(0)(lambda owner, size: [size]), Owner()
    >>> fresh(owner, 1) is fresh(owner, 1), fresh(owner, 2), fresh(Owner(), 1) is fresh(owner, 1)
    (True, [2], False)
    """

    def decorate(function: Callable[..., Value]) -> Callable[..., Value]:
        memory: WeakKeyDictionary[Any, dict[tuple[Any, ...], Value]] = WeakKeyDictionary()

        @wraps(function)
        def recall(*arguments: Any) -> Value:
            results, key = memory.get(arguments[owner], {}), arguments[:owner] + arguments[owner + 1 :]
            if key not in results:
                results = dict([*results.items(), (key, function(*arguments))][-_KEPT:])
                memory[arguments[owner]] = results
            return results[key]

        return recall

    return decorate
