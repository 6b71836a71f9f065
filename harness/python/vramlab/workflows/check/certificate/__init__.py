"""Certificates: what a whole check showed of one binary, in a form that others can run again."""
