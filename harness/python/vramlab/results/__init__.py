"""The types of results, and pure functions on them."""
