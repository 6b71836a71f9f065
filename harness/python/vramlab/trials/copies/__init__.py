"""Warm starts: a program is started once and stopped, and each trial is a copy of it.

harness/copier/ is the program's end of this.
"""


class UnsafeError(Exception):
    """Copies of this program might not behave as it does from a cold start. The text says why."""
