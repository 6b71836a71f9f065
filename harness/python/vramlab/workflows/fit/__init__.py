"""`vramlab fit`: the smallest limit from which on a command passes."""
