"""Runs inside the user's Python program, to learn what its tensors are and who keeps them.

hooks.py loads each file by itself, under the same rules as its own: any CPython from 3.9 on, and
nothing of ours to import.
"""
