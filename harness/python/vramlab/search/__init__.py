"""Random sequences of calls, and cutting a failure down to a short trace and a C file."""
