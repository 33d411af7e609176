"""From two photos to counts at every threshold, and what follows from those.

A `request` becomes a pair, and the `pipeline` makes `results` of that: for `match_pair`, the
`benchmark` and the app alike. `analysis` and `export` read those.
"""
