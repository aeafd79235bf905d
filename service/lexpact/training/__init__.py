"""Builds the priors that sessions start from."""
