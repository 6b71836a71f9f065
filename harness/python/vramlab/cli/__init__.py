"""Reads the command line, runs a workflow, and gives the exit code."""

from vramlab.cli.main import main

__all__ = ["main"]
