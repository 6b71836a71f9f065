"""The types of results, and pure functions on them.

A result is a JSON object, from which every report is drawn. Each kind has a module here.

To add a field, put it in the `total=False` base of its type, since saved results lack it, and
describe it in docs/reference/formats.md. A test holds that page to these types.
"""
