"""The trial log, the cache of weights, and the scheduling of work."""
