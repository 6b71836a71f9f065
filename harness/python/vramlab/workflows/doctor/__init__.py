"""`vramlab doctor`: what works on this machine, and whether a program can be intercepted."""
