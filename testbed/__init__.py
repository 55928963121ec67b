"""Real servers and clinrank processes on this machine, for the tests and the benchmarks."""
