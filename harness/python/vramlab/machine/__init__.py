"""This machine's GPUs and libraries, and vramlab's native files."""
