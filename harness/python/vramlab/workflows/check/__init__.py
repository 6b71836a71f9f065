"""`vramlab check`: the conformance suites, the search and certificates."""
