"""The Benchmark page's sets and runs."""
