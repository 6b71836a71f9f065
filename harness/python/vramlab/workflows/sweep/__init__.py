"""`vramlab sweep`: a clean run, then a trial for each call that can be failed."""
