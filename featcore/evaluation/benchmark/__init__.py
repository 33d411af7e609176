"""Benchmarks: methods and scores over a set of pairs."""
