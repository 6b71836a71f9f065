"""Tests GPU memory subsystems under limits and injected failures."""

__version__ = "0.2.0"
