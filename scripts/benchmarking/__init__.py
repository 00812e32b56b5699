"""The parts of `benchmark.py`. `compare_simplifiers.py` shares the peers and the judging."""
