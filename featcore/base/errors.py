"""The one exception that bad input raises."""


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
