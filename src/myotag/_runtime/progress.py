"""How long work reports its progress."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    """Wraps a loop: ``for item in progress(items, "Segmenting")``."""

    def __call__(self, items: Sequence[Item], label: str, /) -> Iterable[Item]: ...


def silent(items: Sequence[Item], label: str, /) -> Iterable[Item]:
    """Report nothing."""
    return items
