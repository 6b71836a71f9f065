"""Turns the name of an allocator or another subject into a library."""
