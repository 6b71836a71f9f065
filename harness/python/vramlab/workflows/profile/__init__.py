"""`vramlab profile`: a run with the profiler's agent in each of its processes."""
