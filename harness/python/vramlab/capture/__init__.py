"""Reads captures, and names the frames of their stacks."""
