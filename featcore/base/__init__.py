"""What every stage stands on, and what knows nothing of photos or matches.

Others may use `errors`, the types and helpers of `arrays`, self-describing `parameters`,
the stage `runner`, `threads` and `forks`, number `formats`, and the readers in `files` and
`delimited`. `allocator` changes the whole process, so only the command and the server use it.
"""
