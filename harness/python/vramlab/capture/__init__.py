"""Reads captures, and names the frames of their stacks."""

from vramlab.capture.reader import Capture

__all__ = ["Capture"]
