"""From two photos' features to scored matches. Nothing here can see an answer key.

Others may use `matches.Matches`, the `method` and `matcher` interfaces, the tables of `methods` and
`scores`, the exact search in `neighbours`, and robust `fitting` of the two-view `models`.
"""
