"""Runs one command in one session."""
