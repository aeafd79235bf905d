"""Schedules and admits work, and keeps the caches in step with the store."""
