"""One workflow for each command. Each returns a result."""
