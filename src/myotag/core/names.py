"""Paths and text from users' files in messages. They can name a patient, so a cohort's tables go without."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

NAMES_WITHHELD = ContextVar("names_withheld", default=False)


def printable(text: object) -> str:
    """Text from a user's file as one line with no control characters."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in str(text)).split())


def named(name: object, stand_in: str = "a file") -> str:
    """How a message refers to a path, or to any text from a user's file."""
    return stand_in if NAMES_WITHHELD.get() else printable(name).replace("`", "'")


@contextmanager
def names_withheld() -> Iterator[None]:
    """Messages made in this block are fit to be shared: `named` gives its stand-ins."""
    token = NAMES_WITHHELD.set(True)
    try:
        yield
    finally:
        NAMES_WITHHELD.reset(token)
