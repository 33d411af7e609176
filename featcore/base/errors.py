"""The one exception that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager

type Kinds = type[Exception] | tuple[type[Exception], ...]


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and is fit to show as it is.

    Examples
    --------
    >>> import featcore
    >>> try:
    ...     featcore.Warp(scale=50)
    ... except featcore.InputError as error:
    ...     print(error)
    scale must be a number from 0.2 to 3, not '50'.
    """


@contextmanager
def refusing(message: str, kinds: Kinds = Exception) -> Iterator[None]:
    """Around a library that meets bad input with these exceptions. Many share no type."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except kinds as error:
        raise InputError(message) from error


@contextmanager
def prefaced(words: str) -> Iterator[None]:
    """Puts these words, such as a file's name, before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{words} {error}") from error
