"""Turns text into tokens and sub-phrases."""
