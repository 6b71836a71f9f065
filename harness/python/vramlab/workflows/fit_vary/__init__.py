"""`vramlab fit --vary`: the largest value of a setting with which a command fits."""
