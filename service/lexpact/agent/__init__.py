"""Speaks, listens and learns for one partner. Does no I/O."""
