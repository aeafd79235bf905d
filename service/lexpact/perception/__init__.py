"""Turns what an object looks like into a vector."""
