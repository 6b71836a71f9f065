"""Turns a failure into a short trace and a C file that reproduces it."""
