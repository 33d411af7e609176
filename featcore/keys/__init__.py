"""Answer keys: what says where a point of A really lies in B, in original pixels.

Others may use the `answer_key.AnswerKey` interface, its `verdicts`, `pairs.Pair`, and the ways to
get a key: `sources`, `files`, `clicked` and `estimation`. Each kind of key has one file, and no
module outside this package asks which kind it holds.
"""
