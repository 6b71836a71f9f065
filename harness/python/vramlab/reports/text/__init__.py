"""A result as text for a terminal, and as JUnit's cases: one module for each kind."""
