"""The `memory` of a result: what its pictures are drawn from, at a size that is bounded.

Each view is of one process and device, since each has an address space of its own.
"""
