"""Benchmarks that judge the code graph's tools against each language's own toolchain."""
