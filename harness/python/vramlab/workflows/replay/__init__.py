"""`vramlab replay`: runs a trace through allocators."""
