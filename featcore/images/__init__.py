"""From a file to a working copy, and what is done to its pixels and coordinates.

Others may use `photo.Photo` and its loaders, `patches` to read between pixels, `coordinates` to map
points, and `warps` to make a second view. The decoders are reached through `photo`.
"""
