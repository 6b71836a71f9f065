"""Turns a capture or a trace into the rows of a result."""
